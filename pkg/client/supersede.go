package client

import (
	"context"
	"errors"
	"slices"
	"time"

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
		return c.bus.Open(ctx, first.Key(), first) // A trial of one case need not have the other.
	case errors.Is(err, ErrNotFound):
		return rejection{ledger.Invalid("supersedes", "supersedes names %q, and playbook %s has no such case", id, book.Name)}
	case err != nil:
		return err
	case superseded.Ledger.Status != ledger.Decided:
		return rejection{ledger.Invalid("supersedes", "supersedes names %q, which is %s: only a verdict can be superseded", id, superseded.Ledger.Status)}
	}
	reviews, err := c.reviewsBelow(ctx, superseded)
	if err != nil {
		return err
	}
	err = c.bus.OpenSuccessor(ctx, protocol.Succeed(book, first, superseded.Ledger, append(protocol.ReferralsOf(superseded.Record), reviews...)))
	if err != nil && !errors.Is(err, bus.ErrSuperseded) {
		return err
	}
	successor, unread := c.bus.SuccessorOf(ctx, superseded.Ref)
	switch {
	case err == nil && (unread != nil || successor.Key == first.Key()):
		return nil //nolint:nilerr // the case is stored, even if the claim cannot be read back
	case err == nil:
		// This process stalled between its claim and its write for so long that a rival took the claim over.
		return c.withdraw(ctx, first)
	case unread != nil:
		return unread
	case successor.Ledger.Status == ledger.Erased:
		return rejection{ledger.Invalid("supersedes", "supersedes names %q, which was superseded by a case that has been erased", id)}
	}
	return rejection{ledger.Invalid("supersedes", "supersedes names %q, which %q has superseded already: name the latest verdict", id, successor.ID)}
}

func (c *Client) withdraw(ctx context.Context, first ledger.Record) error {
	_, err := c.act(ctx, first.Playbook, first.ID, func(head bus.Entry) (ledger.Record, error) {
		return protocol.Cancel(head.Record, ledger.Act{Reason: "another case superseded " + first.Ledger.Supersedes + " first"}, time.Now())
	})
	if err != nil {
		return err
	}
	return bus.ErrConflict // The receipt then gives the stored status.
}

// nameSuccessor says in a verdict's result what has superseded it, if anything has.
func (c *Client) nameSuccessor(ctx context.Context, head ledger.Record, result *ledger.Result) error {
	if head.Ledger.Status != ledger.Decided || head.Ledger.Parent != nil {
		return nil
	}
	successor, err := c.bus.SuccessorOf(ctx, head.Ref)
	if errors.Is(err, bus.ErrNotFound) {
		return nil
	}
	if result.SupersededBy = successor.ID; successor.Ledger.Status == ledger.Erased {
		result.Flags = append(slices.Clip(result.Flags), "superseded by a case that has been erased")
	}
	return err
}
