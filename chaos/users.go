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
	js     jetstream.JetStream
	client *client.Client
	// active counts submissions and acts that have no definite answer yet.
	active sync.WaitGroup
}

// play submits a case twice and does to it what the plan says, all in the background.
func (u *users) play(ctx context.Context, t *trial) {
	u.active.Go(func() {
		if sleep(ctx, t.secondCopy) {
			u.submit(ctx, t)
		}
	})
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

// submit sets no message id, so only Gavel can tell that a copy is one.
func (u *users) submit(ctx context.Context, t *trial) {
	body, _ := json.Marshal(t.body()) // Strings and a number.
	if insist(ctx, func() error { _, err := u.js.Publish(ctx, "gavel.submit", body); return err }) {
		t.note(func(a *acknowledged) { a.submitted = true })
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
