package erasure

import (
	"context"
	"errors"

	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

// Held is a legal hold, with the playbook of its case.
type Held struct {
	Playbook string `json:"playbook"`
	ledger.LegalHold
}

// LegalHolds lists the holds that are in place, oldest first. An empty playbook means all.
func LegalHolds(ctx context.Context, c *client.Client, x *index.Index, playbook string) ([]Held, error) {
	holds := []Held{}
	for row, err := range x.List(ctx, index.Filter{Namespace: ledger.LegalHolds, Playbook: playbook, Statuses: []ledger.Status{ledger.Imposed}, OldestFirst: true}) {
		if err != nil {
			return nil, err
		}
		// The client has the last word, since the case may have moved to a team that is not the caller's.
		hold, err := underLegalHold(ctx, c, row.Playbook, row.LegalHold.ID)
		if err != nil {
			return nil, err
		}
		if hold != nil {
			holds = append(holds, Held{row.Playbook, *hold})
		}
	}
	return holds, nil
}

// underLegalHold returns the hold on the live case of an id, if there are both.
func underLegalHold(ctx context.Context, c *client.Client, playbook, id string) (*ledger.LegalHold, error) {
	keeping, err := c.Keeping(ctx, playbook, id)
	if errors.Is(err, client.ErrNotFound) {
		err = nil
	}
	return keeping.LegalHold, err
}

// withoutHeld takes out the cases that a legal hold keeps, with their copies in other namespaces.
func withoutHeld(ctx context.Context, c *client.Client, cases []Case, request Request) (free, kept []Case, err error) {
	for _, found := range cases {
		switch hold, err := underLegalHold(ctx, c, found.Playbook, found.ID); {
		case err != nil:
			return nil, nil, err
		case hold == nil:
			free = append(free, found)
		case len(request.Metadata) == 0:
			return nil, nil, client.HeldError{LegalHold: *hold}
		default:
			kept = append(kept, found)
		}
	}
	return free, kept, nil
}
