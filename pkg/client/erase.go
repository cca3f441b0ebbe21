package client

import (
	"context"
	"errors"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/childcases"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
	"github.com/gavel/gavel/pkg/retry"
)

// Erase is EraseAs with no name and no reason.
func (c *Client) Erase(ctx context.Context, playbook, id string) error {
	return c.EraseAs(ctx, playbook, id, ledger.Act{})
}

// EraseAs removes a case, in any status, from the log, the archive and the events, unless it is under a legal hold.
// The cases that it opened go with it. Its id stays taken, and its tombstone keeps the act. Erasing it again is no error.
func (c *Client) EraseAs(ctx context.Context, playbook, id string, act ledger.Act) error {
	if err := protocol.CheckErasure(act); err != nil {
		return rejection{err}
	}
	if c.namespace != ledger.Live {
		return c.eraseCopy(ctx, playbook, id)
	}
	tombstone, err := persist(ctx, func() (bus.Entry, error) {
		k, err := c.custodyOf(ctx, playbook, id)
		switch {
		case err != nil:
			return bus.Entry{}, err
		case k.head.Ledger.Status == ledger.Erased:
			return k.head, nil
		}
		if earlier, condemned := k.condemned(); condemned {
			return earlier, nil
		}
		return c.condemn(ctx, k, []string{k.head.Key}, act)
	})
	if err != nil {
		return err
	}
	return c.finishErasure(ctx, tombstone)
}

// eraseCopy erases a case that is not live, and so has no legal hold of its own and no events.
func (c *Client) eraseCopy(ctx context.Context, playbook, id string) error {
	tombstone, err := c.act(ctx, playbook, id, func(head bus.Entry) (ledger.Record, error) {
		if head.Ledger.Status == ledger.Erased {
			return ledger.Record{}, ErrWrongStatus
		}
		if head.Ledger.Parent != nil {
			return ledger.Record{}, rejection{errors.New("a child case is erased with its parent, which holds its text too: erase that")}
		}
		return protocol.Erase(head.Record, c.bus.Now()), nil
	})
	if err != nil && !errors.Is(err, ErrWrongStatus) {
		return err
	}
	return c.finishErasure(ctx, tombstone)
}

// condemn is the moment of an erasure: it fails if a legal hold came first, and none can come after.
func (c *Client) condemn(ctx context.Context, k custody, keys []string, act ledger.Act) (bus.Entry, error) {
	record, err := protocol.Condemn(k.holds.Record, keys, act, c.bus.Now())
	if err != nil {
		return bus.Entry{}, err
	}
	return c.bus.Append(ctx, k.holds.Key, k.holds.Seq, record)
}

// finishErasure does at once what the outbox would, so that nothing is left when the caller hears.
func (c *Client) finishErasure(ctx context.Context, tombstone bus.Entry) error {
	return unanswered(ctx, retry.Do(ctx, persistence, func() error {
		return errors.Join(c.bus.Scrub(ctx, tombstone), childcases.Effects{Bus: c.bus}.Follow(ctx, tombstone))
	}))
}
