//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

// users submit with a plain NATS client, and act through Gavel's.
type users struct {
	js       jetstream.JetStream
	client   *client.Client
	progress *progress
	// calm fires after the last fault, and ends the wait for a moment that is far off.
	calm cue
	// active counts submissions and acts that have no definite answer yet.
	active sync.WaitGroup
}

// play submits a case and does to it what the plan says, all in the background.
func (u *users) play(ctx context.Context, t *trial) {
	u.progress.submitting(t.key)
	u.active.Go(func() {
		if t.secondCopy >= 0 && sleep(ctx, t.secondCopy) {
			u.submit(ctx, t)
		}
	})
	u.active.Go(func() { u.submitAgain(ctx, t) })
	u.active.Go(func() {
		u.submit(ctx, t)
		if t.amend {
			// Two people answer the same block.
			u.active.Go(func() { u.amend(ctx, t, "A-1") })
			u.active.Go(func() { u.amend(ctx, t, "A-2") })
		}
		u.active.Go(func() {
			if t.reach(ctx, t.cancel) && insist(ctx, func() error {
				_, err := u.client.Cancel(ctx, t.kind.name, t.id, ledger.Act{})
				return err
			}) {
				t.note(func(a *acknowledged) { a.cancelled = true })
			}
		})
		if t.reach(ctx, t.erase) {
			insist(ctx, func() error { return u.client.Erase(ctx, t.kind.name, t.id) })
		}
	})
}

// publish sets no message id, so only Gavel can tell that a copy is one.
func (u *users) publish(ctx context.Context, c ledger.Case) bool {
	body, _ := json.Marshal(c) // Strings and a number.
	return insist(ctx, func() error { _, err := u.js.Publish(ctx, "gavel.submit", body); return err })
}

func (u *users) submit(ctx context.Context, t *trial) {
	if u.publish(ctx, t.body()) {
		t.note(func(a *acknowledged) { a.submitted = true })
	}
}

// submitAgain reuses the id of a finished case.
func (u *users) submitAgain(ctx context.Context, t *trial) {
	if t.again == never || !await(ctx, t.finished.fired) {
		return
	}
	var due <-chan time.Time
	var removed <-chan struct{}
	switch t.again {
	case atArchiving:
		due = time.After(archiveAfter + time.Duration((t.jitter-0.2)*float64(250*time.Millisecond)))
	case atRemoval:
		removed = t.removed.fired
	default:
		due = time.After(time.Duration((0.1 + t.jitter) * float64(5*time.Minute)))
	}
	select {
	case <-due:
	case <-removed:
	case <-u.calm.fired:
	case <-ctx.Done():
	}
	body := t.body()
	if t.impostor {
		body = t.otherBody()
	}
	if u.publish(ctx, body) {
		t.note(func(a *acknowledged) { a.impostor, a.copied = t.impostor, !t.impostor })
	}
}

func (u *users) amend(ctx context.Context, t *trial, order string) {
	if t.reach(ctx, atParking) && insist(ctx, func() error {
		_, err := u.client.Amend(ctx, t.kind.name, t.id, ledger.Amendment{Facts: map[string]any{"order_id": order}}, ledger.Act{})
		return err
	}) {
		t.note(func(a *acknowledged) { a.amendments = append(a.amendments, order) })
	}
}

// insist repeats an act until it is done or the case's status refuses it, and reports whether it was done.
func insist(ctx context.Context, act func() error) bool {
	var refused bool
	err := retry(ctx, func() error {
		err := act()
		if refused = errors.Is(err, client.ErrWrongStatus); refused {
			return nil
		}
		return err
	})
	return err == nil && !refused
}

// reach waits for a moment in the case's life.
func (t *trial) reach(ctx context.Context, at moment) bool {
	within := func(from, to time.Duration) bool { return sleep(ctx, from+time.Duration(t.jitter*float64(to-from))) }
	switch at {
	case midway:
		return within(0, 8*modelDelay)
	case atVerdict:
		if t.kind == cheap {
			return within(0, 60*time.Millisecond)
		}
		// A case that stays blocked, or that another act ends, never makes its last call.
		var parked <-chan struct{}
		if !t.amend || t.cancel != never && t.erase != never {
			parked = t.parked.fired
		}
		select {
		case <-t.lastCall.fired:
		case <-parked:
		case <-ctx.Done():
		}
		return within(modelDelay-20*time.Millisecond, modelDelay+40*time.Millisecond)
	case atParking:
		return await(ctx, t.parked.fired)
	case atArchiving:
		return await(ctx, t.parked.fired) && within(archiveAfter-50*time.Millisecond, archiveAfter+150*time.Millisecond)
	}
	return false
}
