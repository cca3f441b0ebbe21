package client

import (
	"context"
	"errors"
	"slices"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

// HeldError is the ErrWrongStatus of an act that a legal hold forbids.
type HeldError = protocol.HeldError

// custody is a live case with what decides whether it may be erased.
type custody struct {
	// first began the chain of successors that head is in.
	head, first bus.Entry
	// holds is the head of the chain's legal holds, and ended are the tombstones of its earlier logs.
	holds bus.Entry
	ended []bus.Entry
}

// condemned returns the tombstone that has let the case go, if one has.
func (k custody) condemned() (bus.Entry, bool) {
	if i := slices.IndexFunc(k.ended, func(e bus.Entry) bool { return slices.Contains(e.Ledger.Kin, k.head.Key) }); i >= 0 {
		return k.ended[i], true
	}
	return bus.Entry{}, false
}

func (c *Client) custodyOf(ctx context.Context, playbook, id string) (k custody, err error) {
	if c.namespace != ledger.Live {
		return k, rejection{errors.New("legal holds and retention are kept for live cases, and cover their children and copies")}
	}
	if k.head, err = c.head(ctx, playbook, id); err == nil {
		k.first, err = c.bus.First(ctx, k.head)
	}
	if err == nil {
		k.holds, k.ended, err = c.bus.LegalHolds(ctx, k.first)
	}
	return k, err
}

// refuseCondemned keeps a copy from being made of a case whose erasure was cut short, and waits for the outbox.
func (c *Client) refuseCondemned(ctx context.Context, head bus.Entry) error {
	if c.namespace != ledger.Live {
		return nil
	}
	k, err := c.custodyOf(ctx, head.Playbook, head.ID)
	if _, condemned := k.condemned(); condemned {
		return rejection{protocol.ErrErased}
	}
	return err
}

// PlaceLegalHold keeps a case, and every other in its chain of successors, from being erased. A chain has one hold at a time.
func (c *Client) PlaceLegalHold(ctx context.Context, playbook, id string, act ledger.Act) (Keeping, error) {
	return c.changeHold(ctx, playbook, id, ledger.StepPlace, act, func(holds ledger.Record) (ledger.Record, error) {
		return protocol.PlaceLegalHold(holds, id, act, c.bus.Now())
	})
}

// LiftLegalHold ends the hold on a case's chain. A case that is past its time is then erased by the next sweep.
func (c *Client) LiftLegalHold(ctx context.Context, playbook, id string, act ledger.Act) (Keeping, error) {
	return c.changeHold(ctx, playbook, id, ledger.StepLift, act, func(holds ledger.Record) (ledger.Record, error) {
		return protocol.LiftLegalHold(holds, act, c.bus.Now())
	})
}

func (c *Client) changeHold(ctx context.Context, playbook, id string, step ledger.Step, act ledger.Act, next func(ledger.Record) (ledger.Record, error)) (Keeping, error) {
	_, err := persist(ctx, func() (bus.Entry, error) {
		k, err := c.custodyOf(ctx, playbook, id)
		if err != nil {
			return bus.Entry{}, err
		}
		if _, condemned := k.condemned(); condemned || k.head.Ledger.Status == ledger.Erased {
			return bus.Entry{}, protocol.ErrErased
		}
		if last := k.holds.Turn; last.Task.Step == step && *last.Act == act {
			return k.holds, nil // It was sent twice, or its acknowledgement was lost.
		}
		if k.holds.Seq == 0 {
			k.holds.Ledger.Team = k.head.Ledger.Team
		}
		record, err := next(k.holds.Record)
		if err != nil {
			return bus.Entry{}, asRejection(err)
		}
		return c.bus.Append(ctx, k.holds.Key, k.holds.Seq, record)
	})
	if err != nil {
		return Keeping{}, err
	}
	return c.Keeping(ctx, playbook, id)
}
