package actions

import (
	"context"
	"errors"
	"net/http"

	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

// maxReasonBytes is the bound that a review has too.
const maxReasonBytes = 16 << 10

func checkAct(act ledger.Act) error {
	if len(act.Reason) > maxReasonBytes {
		return Invalid("reason", "the reason is over the limit of 16 KiB")
	}
	if act.By == "" {
		return nil
	}
	return checkName(act.By)
}

func checkName(name string) error {
	if err := ledger.CheckPerson(name); err != nil {
		return Invalid("by", err.Error())
	}
	return nil
}

// Amend adds to a case that needs information.
func (c *Service) Amend(ctx context.Context, ref ledger.Ref, amendment ledger.Amendment, act ledger.Act) (ledger.Result, error) {
	if err := checkAct(act); err != nil {
		return ledger.Result{}, err
	}
	return c.client.In(ref.Namespace).Amend(ctx, ref.Playbook, ref.ID, amendment, act)
}

// Cancel ends a case that has no verdict, unless someone else has claimed it.
func (c *Service) Cancel(ctx context.Context, ref ledger.Ref, act ledger.Act) (ledger.Result, error) {
	if err := checkAct(act); err != nil {
		return ledger.Result{}, err
	}
	return c.asReviewer(ctx, ref, act.By, func() (ledger.Result, error) {
		return c.client.In(ref.Namespace).Cancel(ctx, ref.Playbook, ref.ID, act)
	})
}

// Retry takes a case on from the step that it could not finish, unless someone else has claimed it.
func (c *Service) Retry(ctx context.Context, ref ledger.Ref, act ledger.Act) (ledger.Result, error) {
	if err := checkAct(act); err != nil {
		return ledger.Result{}, err
	}
	return c.asReviewer(ctx, ref, act.By, func() (ledger.Result, error) {
		return c.client.In(ref.Namespace).Retry(ctx, ref.Playbook, ref.ID, act)
	})
}

// Review resolves a held case, unless someone else has claimed it.
func (c *Service) Review(ctx context.Context, ref ledger.Ref, resolution ledger.Resolution) (ledger.Result, error) {
	if err := checkName(resolution.By); err != nil {
		return ledger.Result{}, err
	}
	return c.asReviewer(ctx, ref, resolution.By, func() (ledger.Result, error) {
		return c.client.In(ref.Namespace).Review(ctx, ref.Playbook, ref.ID, resolution)
	})
}

// asReviewer runs a reviewer's act, and ends their claim unless an answer has only led to the next question.
func (c *Service) asReviewer(ctx context.Context, ref ledger.Ref, by string, act func() (ledger.Result, error)) (ledger.Result, error) {
	if err := c.bus.RespectClaims(ctx, ref, by); err != nil {
		return ledger.Result{}, err
	}
	result, err := act()
	if err == nil && (result.Status != ledger.NeedsReview || result.Approval != nil && result.Approval.Has(by)) {
		_ = c.Release(ctx, ref, by) // Else it expires.
	} else if errors.Is(err, client.ErrWrongStatus) {
		if head, unread := c.Head(ctx, ref); unread == nil && Account(head) != "" && head.Ledger.Status != ledger.NeedsReview {
			err = refuse(http.StatusConflict, "", "%s; it is %s", Account(head), head.Ledger.Status)
		}
	}
	return result, err
}
