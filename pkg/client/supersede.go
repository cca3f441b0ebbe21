package client

import (
	"context"
	"errors"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/protocol"
)

// openSuccessor stores a case that supersedes a verdict, unless another does.
func (c *Client) openSuccessor(ctx context.Context, book *playbook.Playbook, first ledger.Record) error {
	// An id that is taken must not claim the verdict.
	if _, err := c.head(ctx, book.Name, first.ID); err == nil {
		return bus.ErrConflict
	} else if !errors.Is(err, ErrNotFound) {
		return err
	}
	id := first.Ledger.Supersedes
	superseded, err := c.head(ctx, book.Name, id)
	switch {
	case errors.Is(err, ErrNotFound) && c.namespace != ledger.Live:
		return c.write(ctx, first) // A trial of one case need not have the other.
	case errors.Is(err, ErrNotFound):
		return rejection{ledger.Invalid("supersedes", "supersedes names %q, and playbook %s has no such case", id, book.Name)}
	case err != nil:
		return err
	case superseded.Ledger.Status != ledger.Decided:
		return rejection{ledger.Invalid("supersedes", "supersedes names %q, which is %s: only a verdict can be superseded", id, superseded.Ledger.Status)}
	}
	f, err := c.forerunner(ctx, superseded)
	if err != nil {
		return err
	}
	if err := c.writeSuccessor(ctx, protocol.Succeed(book, first, f)); !errors.Is(err, bus.ErrSuperseded) {
		return err
	}
	switch successor, err := c.bus.SuccessorOf(ctx, superseded.Key); {
	case err != nil:
		return err
	case successor.Ledger.Status == ledger.Erased:
		return rejection{ledger.Invalid("supersedes", "supersedes names %q, which was superseded by a case that has been erased", id)}
	default:
		return rejection{ledger.Invalid("supersedes", "supersedes names %q, which %q has superseded already: name the latest verdict", id, successor.ID)}
	}
}
