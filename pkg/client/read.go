package client

import (
	"context"
	"errors"
	"time"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

func (c *Client) head(ctx context.Context, playbook, id string) (bus.Entry, error) {
	head, err := c.bus.Head(ctx, c.key(playbook, id))
	if errors.Is(err, bus.ErrNotFound) {
		err = ErrNotFound
	}
	if err == nil {
		err = c.checkGuard(ctx, playbook, id, head.Record)
	}
	if err != nil {
		return bus.Entry{}, err
	}
	return head, nil
}

func (c *Client) result(ctx context.Context, head bus.Entry, id string) (ledger.Result, error) {
	var body ledger.Case
	var err error
	if head.Ledger.Status != ledger.Erased {
		body, err = c.bus.Body(ctx, head)
	}
	result := head.Result(body.Metadata)
	result.ID = id
	return result, err
}

// current is result with the case's place in its chain, which a verdict that was given a moment ago does not need.
func (c *Client) current(ctx context.Context, head bus.Entry, id string) (ledger.Result, error) {
	result, err := c.result(ctx, head, id)
	if err == nil {
		err = c.place(ctx, head, &result)
	}
	return result, err
}

// ResultOf returns what Get would for the case whose Records these are.
func (c *Client) ResultOf(ctx context.Context, records []ledger.Record, id string) (ledger.Result, error) {
	head := bus.Entry{Record: records[len(records)-1]}
	head.Case = records[head.Ledger.Body].Case
	return persist(ctx, func() (ledger.Result, error) { return c.current(ctx, head, id) })
}

// Get returns a case as it stands now.
func (c *Client) Get(ctx context.Context, playbook, id string) (ledger.Result, error) {
	return persist(ctx, func() (ledger.Result, error) {
		head, err := c.head(ctx, playbook, id)
		if err != nil {
			return ledger.Result{}, err
		}
		return c.current(ctx, head, id)
	})
}

// Await returns a case once it is no longer running: it is finished, or it waits for a person.
func (c *Client) Await(ctx context.Context, playbook, id string) (ledger.Result, error) {
	settled, stop, err := c.bus.Settled(c.key(playbook, id))
	if err != nil {
		return ledger.Result{}, err
	}
	defer stop()
	read := c.current
	// The signal can be lost while the connection is down, so there is a slow poll too.
	for poll := 2 * time.Second; ; poll = min(2*poll, 20*time.Second) {
		head, err := persist(ctx, func() (bus.Entry, error) { return c.head(ctx, playbook, id) })
		if errors.Is(err, bus.ErrArchiveDown) && ctx.Err() == nil && c.unchecked.Contains(c.key(playbook, id)) {
			continue
		}
		if err != nil {
			return ledger.Result{}, err
		}
		if sent, unchecked := c.unchecked.Get(head.Key); unchecked && c.unchecked.Remove(head.Key) && !head.Ledger.WasSubmitted(sent) {
			// The id turned out to be taken, and that case's verdict is not this one's.
			return ledger.Result{}, conflict(ledger.IDTaken(head.Record))
		}
		if head.Ledger.Status == ledger.Running {
			read = c.result
		} else if result, err := read(ctx, head, id); err == nil {
			return result, nil
		}
		select {
		case <-settled:
		case <-time.After(poll):
		case <-ctx.Done():
			return ledger.Result{}, ctx.Err()
		}
	}
}

// Records returns a case's whole log, in order.
func (c *Client) Records(ctx context.Context, playbook, id string) ([]ledger.Record, error) {
	history, err := persist(ctx, func() ([]bus.Entry, error) {
		head, err := c.head(ctx, playbook, id)
		if err != nil {
			return nil, err
		}
		return c.bus.History(ctx, head)
	})
	records := make([]ledger.Record, len(history))
	for i, entry := range history {
		records[i] = entry.Record
	}
	return records, err
}

// Event is one published event. Its Body is a ledger.Stopped for a stop, and a ledger.Result otherwise.
type Event = bus.Event

// Subscription picks events, and says where to start.
type Subscription = bus.Subscription

// Subscribe calls handle for each event in order, until ctx ends or handle returns an error.
func (c *Client) Subscribe(ctx context.Context, sub Subscription, handle func(Event) error) error {
	return c.bus.Subscribe(ctx, sub, handle)
}
