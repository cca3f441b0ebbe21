package client

import (
	"context"

	"github.com/gavel/gavel/pkg/ledger"
)

// Guard reports whether the caller behind ctx may reach a case. head is the case's latest record, or zero for a submission.
type Guard func(ctx context.Context, ref ledger.Ref, head ledger.Record) (bool, error)

// Guarded returns a client to which a case that guard refuses is ErrNotFound, in every read and act.
// It is for a server that acts for others, and no limit on the connection itself.
func (c *Client) Guarded(guard Guard) *Client {
	other := *c
	other.guard = guard
	return &other
}

func (c *Client) checkGuard(ctx context.Context, playbook, id string, head ledger.Record) error {
	if c.guard == nil {
		return nil
	}
	allowed, err := c.guard(ctx, ledger.Ref{Namespace: c.namespace, Playbook: playbook, ID: id}, head)
	if err == nil && !allowed {
		return ErrNotFound
	}
	return err
}
