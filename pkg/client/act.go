package client

import (
	"context"
	"errors"
	"slices"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/childcases"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

// act appends what next makes of the case's head, and starts again if a worker or another person came first.
func (c *Client) act(ctx context.Context, playbook, id string, next func(head bus.Entry) (ledger.Record, error)) (bus.Entry, error) {
	if ledger.IsSideNamespace(c.namespace) {
		return bus.Entry{}, errSideLog
	}
	return c.extend(ctx, playbook, id, next)
}

func (c *Client) extend(ctx context.Context, playbook, id string, next func(head bus.Entry) (ledger.Record, error)) (bus.Entry, error) {
	entry, err := c.bus.Extend(ctx, bus.Entry{Key: c.key(playbook, id)}, persistence, func(head bus.Entry) (ledger.Record, error) {
		if head.Seq == 0 {
			return ledger.Record{}, ErrNotFound
		}
		if err := c.checkGuard(ctx, playbook, id, head.Record); err != nil {
			return ledger.Record{}, err
		}
		return next(head)
	})
	return entry, unanswered(ctx, err)
}

func (c *Client) actAndReport(ctx context.Context, playbook, id string, next func(head bus.Entry) (ledger.Record, error)) (ledger.Result, error) {
	entry, err := c.act(ctx, playbook, id, next)
	if err != nil {
		return ledger.Result{}, err
	}
	// The outbox does this too, but none may be running, and a parent should be seen to go on.
	_ = childcases.Effects{Bus: c.bus, Playbooks: c.playbooks}.Follow(ctx, entry)
	result, err := c.result(ctx, entry, id)
	if err != nil {
		// The act stands. The case may have been erased since.
		return c.Get(ctx, playbook, id)
	}
	return result, nil
}

// Amend adds to a case that needs information, and sends it back to the gate.
func (c *Client) Amend(ctx context.Context, playbook, id string, amendment ledger.Amendment, act ledger.Act) (ledger.Result, error) {
	if len(amendment.Facts)+len(amendment.Evidence) == 0 {
		return ledger.Result{}, rejection{errors.New("the amendment has no facts and no evidence")}
	}
	if err := refuseUnsent(amendment.Evidence, nil); err != nil {
		return ledger.Result{}, err
	}
	return withRead(ctx, amendment.Evidence, func(read []ledger.Evidence) (ledger.Result, error) {
		amendment.Evidence = read
		return c.actAndReport(ctx, playbook, id, func(head bus.Entry) (ledger.Record, error) {
			body, err := c.bus.Body(ctx, head)
			if err != nil && head.Ledger.Status == ledger.NeedsInfo {
				return ledger.Record{}, err
			}
			return c.revise(ctx, head, protocol.Revision{Before: body, After: body.Amended(amendment), Act: act})
		})
	})
}

func (c *Client) revise(ctx context.Context, head bus.Entry, revision protocol.Revision) (ledger.Record, error) {
	book, err := c.playbooks.Version(ctx, head.PlaybookVersion)
	if err == nil {
		revision.Reviews, err = c.reviewsBelow(ctx, head)
	}
	if err != nil {
		return ledger.Record{}, err
	}
	record, err := protocol.Revise(book, head.Record, revision, c.bus.Now())
	if err == nil && revision.Resubmitted != "" {
		err = book.Admit(revision.After)
	}
	return record, unlessWrongStatus(err)
}

// reviewsBelow returns what reviewers have asked or decided in a case's children, and in theirs.
func (c *Client) reviewsBelow(ctx context.Context, parent bus.Entry) (reviews []ledger.Referral, err error) {
	for _, child := range parent.Ledger.Children {
		if child.Namespace == "" {
			continue
		}
		head, err := c.bus.Head(ctx, parent.In(child.Namespace).Key())
		if errors.Is(err, bus.ErrNotFound) {
			continue // It could not be opened.
		}
		if err != nil {
			return nil, err
		}
		below, err := c.reviewsBelow(ctx, head)
		if err != nil {
			return nil, err
		}
		reviews = slices.Concat(reviews, protocol.ReferralsOf(head.Record), below)
	}
	return reviews, nil
}

// Retry takes a failed case, or one that a budget holds, on from the step that stopped it.
func (c *Client) Retry(ctx context.Context, playbook, id string, act ledger.Act) (ledger.Result, error) {
	return c.actAndReport(ctx, playbook, id, func(head bus.Entry) (ledger.Record, error) {
		return protocol.Retry(head.Record, act, c.bus.Now())
	})
}

// Cancel ends a case that has no verdict yet.
func (c *Client) Cancel(ctx context.Context, playbook, id string, act ledger.Act) (ledger.Result, error) {
	return c.actAndReport(ctx, playbook, id, func(head bus.Entry) (ledger.Record, error) {
		return protocol.Cancel(head.Record, act, c.bus.Now())
	})
}
