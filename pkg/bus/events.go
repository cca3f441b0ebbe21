package bus

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/retry"
)

// noPlaybook stands in the subject of a rejection that names no usable playbook.
const noPlaybook = "_"

// eventFilter matches an event and the marker of its erasure, so that either one makes it write-once.
func eventFilter(tail string) string { return "gavel.*." + tail }

func erasedMarker(tail string) *Message { return &Message{Subject: "gavel.erased." + tail} }

// publishOnce stores msg unless something past a sequence matches filter.
func (b *Bus) publishOnce(ctx context.Context, stream string, msg *Message, filter string, after uint64) error {
	// A write in flight may yet fail, so it does not count until it is stored.
	inFlight := retry.Policy{First: time.Millisecond, Longest: time.Second, For: time.Second, Lasting: func(err error) bool { return !errors.Is(err, ErrConflict) }}
	return retry.Do(ctx, inFlight, func() error {
		_, err := b.broker.Append(ctx, stream, msg, filter, after)
		if _, stored := errors.AsType[Moved](err); stored {
			return nil
		}
		return err
	})
}

func (b *Bus) publishEvent(ctx context.Context, event ledger.EventType, ref ledger.Ref, key, last string, at time.Time, body []byte) error {
	tail := eventTail(event, ref.Playbook, key, last)
	if left, err := b.hasLeft(ctx, key, tail, at); left || err != nil {
		return err
	}
	msg := &Message{Subject: "gavel.events." + tail, Data: body, Header: nats.Header{
		"ce-specversion":     {"1.0"},
		"ce-id":              {string(event) + "-" + key + "-" + last},
		"ce-type":            {"gavel." + string(event)},
		"ce-source":          {"/gavel/" + ref.Playbook},
		"ce-time":            {at.Format(time.RFC3339Nano)},
		"ce-datacontenttype": {"application/json"},
	}}
	if ref.ID != "" {
		msg.Header.Set("ce-subject", url.PathEscape(ref.ID))
	}
	return b.publishOnce(ctx, eventsStream, msg, eventFilter(tail), 0)
}

// publishEvents publishes a record's events. Repeating it changes nothing.
func (b *Bus) publishEvents(ctx context.Context, entry Entry) error {
	if len(entry.Events) == 0 {
		return nil
	}
	c, err := b.storedBody(ctx, entry)
	if err != nil && entry.Ledger.Status != ledger.Erased {
		return err
	}
	for _, event := range entry.Events {
		body, err := entry.EventBody(event, c.Metadata)
		if err != nil {
			return err
		}
		if err := b.publishEvent(ctx, event, entry.Ref, entry.Key, strconv.Itoa(entry.N), entry.At, body); err != nil {
			return err
		}
	}
	return nil
}

// Published returns the body of one of a record's events, as subscribers got it.
func (b *Bus) Published(ctx context.Context, entry Entry, event ledger.EventType) ([]byte, error) {
	tail := eventTail(event, entry.Playbook, entry.Key, strconv.Itoa(entry.N))
	msg, err := b.broker.Last(ctx, eventsStream, "gavel.events."+tail)
	if err == nil {
		return msg.Data, nil
	}
	if !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	stored, err := b.archivedEvent(ctx, entry.Key, tail)
	if err == nil && stored.Data == nil {
		err = ErrNotFound
	}
	return stored.Data, err
}

// Reject publishes the event for a submission that was not accepted, once for each attempt.
func (b *Bus) Reject(ctx context.Context, rejection ledger.Result, attempt string) error {
	if !words.IsSubjectToken(rejection.Playbook) {
		rejection.Playbook = noPlaybook
	}
	body, err := json.Marshal(rejection)
	if err != nil {
		return err
	}
	ref := ledger.Ref{Namespace: ledger.Live, Playbook: rejection.Playbook, ID: rejection.ID}
	return b.publishEvent(ctx, ledger.EventRejected, ref, ref.Key(), ledger.Hash([]byte(attempt))[:16], rejection.At, body)
}

// Settled signals, with no guarantee, that a case may have stopped running. Call stop when done.
func (b *Bus) Settled(key string) (signal <-chan struct{}, stop func(), err error) {
	settled := make(chan struct{}, 1)
	stop, err = b.broker.Listen(settledSubject(key), func() {
		select {
		case settled <- struct{}{}:
		default:
		}
	})
	return settled, stop, err
}
