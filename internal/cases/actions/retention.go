package actions

import (
	"context"

	"github.com/gavel/gavel/internal/cases/erasure"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

// Keeping says how long a case is kept.
func (c *Service) Keeping(ctx context.Context, ref ledger.Ref) (client.Keeping, error) {
	return c.client.In(ref.Namespace).Keeping(ctx, ref.Playbook, ref.ID)
}

// PlaceLegalHold keeps a case and its chain of successors from being erased.
func (c *Service) PlaceLegalHold(ctx context.Context, ref ledger.Ref, act ledger.Act) (client.Keeping, error) {
	return c.client.In(ref.Namespace).PlaceLegalHold(ctx, ref.Playbook, ref.ID, act)
}

// LiftLegalHold ends the hold on a case's chain.
func (c *Service) LiftLegalHold(ctx context.Context, ref ledger.Ref, act ledger.Act) (client.Keeping, error) {
	return c.client.In(ref.Namespace).LiftLegalHold(ctx, ref.Playbook, ref.ID, act)
}

// LegalHolds lists the holds on the caller's cases. An empty playbook means all.
func (c *Service) LegalHolds(ctx context.Context, playbook string) ([]erasure.Held, error) {
	if _, err := c.namedOrAll(ctx, playbook); err != nil {
		return nil, err
	}
	x, err := c.Index(ctx)
	if err != nil {
		return nil, err
	}
	return erasure.LegalHolds(ctx, c.client, x, playbook)
}
