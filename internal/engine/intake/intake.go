// Package intake turns what producers publish to gavel.submit into cases, or into rejections.
package intake

import (
	"cmp"
	"context"
	"errors"

	"github.com/gavel/gavel/internal/engine/inorder"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

// Serve runs until ctx ends. A case that names no playbook gets fallback or, if that is empty, the only one stored.
func Serve(ctx context.Context, b *bus.Bus, shift bus.Shift, fallback string) {
	c := client.New(b)
	var line inorder.Line
	b.ServeIntake(ctx, shift, func(submission bus.Submission) func(context.Context) error {
		submitted, invalid := ledger.ParseCase(submission.Data)
		invalid = cmp.Or(invalid, client.CheckSubmitter(submission.By))
		var work func()
		// Of two contents under one id, the first must win.
		inTurn := line.Join(submitted.ID, func() { work() })
		return func(ctx context.Context) (err error) {
			work = func() { err = takeIn(ctx, c.As(submission.By), submitted, invalid, fallback, submission.Attempt) }
			if inTurn(); errors.Is(err, client.ErrRejected) {
				return nil
			}
			return err
		}
	})
}

func takeIn(ctx context.Context, c *client.Client, submitted ledger.Case, invalid error, fallback, attempt string) (err error) {
	defer func() {
		if recover() != nil {
			_, err = c.Offer(ctx, submitted, errors.New("internal error: the case could not be opened"), attempt)
		}
	}()
	if invalid != nil {
		submitted.Playbook = cmp.Or(submitted.Playbook, fallback)
	} else if submitted.Playbook, err = c.PlaybookFor(ctx, submitted, fallback); err != nil {
		return err
	}
	_, err = c.Offer(ctx, submitted, invalid, attempt)
	return err
}
