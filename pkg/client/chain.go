package client

import (
	"context"
	"errors"
	"slices"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

// chainOf returns the heads of a case, of those that it supersedes and of those that supersede it, the earliest first.
// A cancelled successor is no part of its chain. An erased one is there as its tombstone.
func (c *Client) chainOf(ctx context.Context, head bus.Entry) ([]bus.Entry, error) {
	cases := []bus.Entry{head}
	// Early releases stored any supersedes, even one that makes a loop. A trial in another namespace need not have its forerunner.
	for c.namespace == ledger.Live && cases[0].Ledger.Supersedes != "" {
		earlier, err := c.bus.Head(ctx, cases[0].Superseded().Key())
		if errors.Is(err, bus.ErrNotFound) || err == nil && slices.ContainsFunc(cases, func(e bus.Entry) bool { return e.Key == earlier.Key }) {
			break
		}
		if err != nil {
			return nil, err
		}
		cases = slices.Insert(cases, 0, earlier)
	}
	if head.Ledger.Status == ledger.Cancelled && len(cases) > 1 {
		cases = cases[:len(cases)-1]
	}
	for {
		last := cases[len(cases)-1]
		if last.Ledger.Parent != nil || last.Ledger.Status != ledger.Decided && last.Ledger.Status != ledger.Erased {
			return cases, nil
		}
		successor, err := c.bus.SuccessorOf(ctx, last.Key)
		if errors.Is(err, bus.ErrNotFound) || err == nil && slices.ContainsFunc(cases, func(e bus.Entry) bool { return e.Key == successor.Key }) {
			return cases, nil
		}
		if err != nil {
			return nil, err
		}
		cases = append(cases, successor)
	}
}

// place says in a result what has superseded its case, and which verdict of its chain is in force.
func (c *Client) place(ctx context.Context, head bus.Entry, result *ledger.Result) error {
	if head.Ledger.Status == ledger.Erased {
		return nil
	}
	head.Key = head.Ref.Key()
	cases, err := c.chainOf(ctx, head)
	if err != nil || len(cases) == 1 && cases[0].Key == head.Key {
		return err
	}
	for i, member := range cases {
		if i > 0 && cases[i-1].Key == head.Key {
			result.SupersededBy = member.ID
		}
		switch v := member.Ledger.Verdict; member.Ledger.Status {
		case ledger.Decided:
			// Beyond an erased case, the chain may be another team's.
			if err := c.checkGuard(ctx, member.Playbook, member.ID, member.Record); err == nil {
				result.InForce = &ledger.InForce{ID: member.ID, Outcome: v.Outcome, Outputs: v.Outputs}
			} else if !errors.Is(err, ErrNotFound) {
				return err
			}
		case ledger.Erased:
			result.InForce = nil
		}
	}
	if result.InForce == nil && head.Ledger.Status == ledger.Decided {
		result.Flags = append(slices.Clip(result.Flags), ledger.SuccessorErased)
	}
	return nil
}
