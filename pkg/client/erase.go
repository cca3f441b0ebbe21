package client

import (
	"context"
	"errors"
	"slices"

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
// The cases that it opened go with it, and so do the copies that appeals, corrections and recalls have made of it.
// Its id stays taken, and its tombstone keeps the act. Erasing it again is no error.
func (c *Client) EraseAs(ctx context.Context, playbook, id string, act ledger.Act) error {
	if err := protocol.CheckErasure(act); err != nil {
		return rejection{err}
	}
	if c.namespace != ledger.Live {
		return c.eraseCopy(ctx, playbook, id)
	}
	// An appeal that read the case in time may store its copy later. So this looks again, once no more can come.
	for closed := map[string]bool{}; ; {
		var family []bus.Entry
		tombstones, err := persist(ctx, func() ([]bus.Entry, error) {
			k, err := c.custodyOf(ctx, playbook, id)
			if err == nil {
				family, err = c.withCopies(ctx, k, id)
			}
			if err != nil {
				return nil, err
			}
			return c.condemnAll(ctx, k, family, act)
		})
		if err != nil || !slices.ContainsFunc(family, func(member bus.Entry) bool { return !closed[member.Key] }) {
			return err
		}
		for _, tombstone := range tombstones {
			if err := c.finishErasure(ctx, tombstone); err != nil {
				return err
			}
		}
		for _, member := range family {
			if _, err := persist(ctx, func() (struct{}, error) {
				return struct{}{}, unless(c.bus.CloseSuccession(ctx, member), bus.ErrSuperseded)
			}); err != nil {
				return err
			}
			closed[member.Key] = true
		}
	}
}

// condemnAll returns a tombstone for each of the cases, which is its own or one that lets it go.
func (c *Client) condemnAll(ctx context.Context, k custody, cases []bus.Entry, act ledger.Act) (tombstones []bus.Entry, _ error) {
	var living []string
	for _, k.head = range cases {
		switch earlier, condemned := k.condemned(); {
		case k.head.Ledger.Status == ledger.Erased:
			tombstones = append(tombstones, k.head)
		case condemned:
			tombstones = append(tombstones, earlier)
		default:
			living = append(living, k.head.Key)
		}
	}
	if len(living) == 0 {
		return tombstones, nil
	}
	tombstone, err := c.condemn(ctx, k, living, act)
	return append(tombstones, tombstone), err
}

// withCopies returns the head of a case, then those of its copies and of theirs. A successor that someone submitted is no copy.
func (c *Client) withCopies(ctx context.Context, k custody, id string) ([]bus.Entry, error) {
	later, err := c.bus.Chain(ctx, k.head)
	if err != nil {
		return nil, err
	}
	hearings, err := c.hearingsOf(ctx, k.head.Playbook, firstID(k.head, id))
	family := []bus.Entry{k.head}
	has := func(key string) bool {
		return slices.ContainsFunc(family, func(e bus.Entry) bool { return e.Key == key })
	}
	for _, heir := range slices.Concat(later, hearings) {
		if !has(heir.Key) && (has(heir.Ledger.Retired) || ledger.IsCopyID(heir.ID) && has(heir.Superseded().Key())) {
			family = append(family, heir)
		}
	}
	return family, err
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
