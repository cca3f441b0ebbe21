package client

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

// Keeping says how long a case is kept.
type Keeping struct {
	Cases     []string          `json:"cases" doc:"The case and the rest of its chain of successors, which retention erases together."`
	Open      bool              `json:"open,omitempty" doc:"One of them is not finished, so their time has not begun."`
	Until     time.Time         `json:"until,omitzero" doc:"When their time is up. There is none while one is open, or without retention."`
	LegalHold *ledger.LegalHold `json:"legal_hold,omitempty"`

	// period is as the playbook writes it, and heads are those of Cases.
	period string
	heads  []bus.Entry
	// behind is how far this machine's clock is behind the store's.
	behind time.Duration
}

// Expired reports whether retention would erase the cases now.
func (k Keeping) Expired() bool {
	return k.LegalHold == nil && !k.Until.IsZero() && !k.Until.After(time.Now().Add(k.behind))
}

// Keeping says how long a live case is kept, under the retention of its playbook's active version.
func (c *Client) Keeping(ctx context.Context, playbook, id string) (Keeping, error) {
	return persist(ctx, func() (Keeping, error) {
		k, err := c.custodyOf(ctx, playbook, id)
		if err != nil {
			return Keeping{}, err
		}
		return c.keeping(ctx, k)
	})
}

func (c *Client) keeping(ctx context.Context, k custody) (Keeping, error) {
	book, err := c.playbooks.Active(ctx, k.head.Playbook)
	if err != nil {
		return Keeping{}, err
	}
	heads, err := c.bus.Chain(ctx, k.first)
	if err == nil && !slices.ContainsFunc(heads, func(head bus.Entry) bool { return head.Key == k.head.Key }) {
		heads, err = c.bus.Chain(ctx, k.head) // A cancelled successor has left its chain.
	}
	if err != nil {
		return Keeping{}, err
	}
	keeping := Keeping{Cases: []string{}, LegalHold: k.holds.Ledger.LegalHold, period: book.Retention.After, behind: time.Until(c.bus.Now())}
	var finished time.Time
	for _, head := range heads {
		if head.Ledger.Status == ledger.Erased {
			continue
		}
		keeping.Cases, keeping.heads = append(keeping.Cases, head.ID), append(keeping.heads, head)
		if keeping.Open = keeping.Open || !head.Ledger.Status.Final(); head.At.After(finished) {
			finished = head.At
		}
	}
	if period := book.Retention.Period(); period > 0 && !keeping.Open && !finished.IsZero() {
		keeping.Until = finished.Add(period)
	}
	return keeping, nil
}

// Expire erases a live case with its chain if their time is up, and returns their ids. Otherwise it returns none.
// Of this and a legal hold or an appeal at the same moment, only one succeeds.
func (c *Client) Expire(ctx context.Context, playbook, id string) (erased []string, err error) {
	tombstone, err := persist(ctx, func() (bus.Entry, error) {
		k, err := c.custodyOf(ctx, playbook, id)
		if err != nil {
			return bus.Entry{}, err
		}
		if earlier, condemned := k.condemned(); condemned {
			return earlier, nil
		}
		keeping, err := c.keeping(ctx, k)
		if erased = nil; err != nil || len(keeping.heads) == 0 {
			return bus.Entry{}, err
		}
		last := keeping.heads[len(keeping.heads)-1]
		if !keeping.Expired() {
			// A sweep that lost to a legal hold has taken its first step.
			return bus.Entry{}, c.bus.ReopenSuccession(ctx, last.Key, k.first)
		}
		// If this finds a successor, that is one which has been erased or has only just come.
		if err := c.bus.CloseSuccession(ctx, last); errors.Is(err, bus.ErrSuperseded) {
			chain, err := c.bus.Chain(ctx, last)
			if err != nil || len(chain) == 1 || slices.ContainsFunc(chain[1:], func(head bus.Entry) bool { return head.Ledger.Status != ledger.Erased }) {
				return bus.Entry{}, err
			}
		} else if err != nil {
			return bus.Entry{}, err
		}
		var keys []string
		for _, head := range keeping.heads {
			keys = append(keys, head.Key)
		}
		erased = keeping.Cases
		return c.condemn(ctx, k, keys, ledger.Act{By: "retention", Reason: "its time of " + keeping.period + " is up"})
	})
	if err != nil || tombstone.Seq == 0 {
		return nil, err
	}
	return erased, c.finishErasure(ctx, tombstone)
}
