package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/gavel/gavel/internal/inorder"
	"github.com/gavel/gavel/internal/library"
	"github.com/gavel/gavel/internal/protocol"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

var errErased = errors.New("the case with this id was erased, and its id cannot be used again")

// Receipt says that a case is stored.
type Receipt struct {
	ID       string `json:"id"`
	Playbook string `json:"playbook"`
	// Existing is true when the same case had been submitted before.
	Existing bool          `json:"existing"`
	Status   ledger.Status `json:"status"`
}

// Submit stores a case and queues it at the gate. Submitting the same case again changes nothing.
func (c *Client) Submit(ctx context.Context, submitted ledger.Case) (Receipt, error) {
	return persist(ctx, func() (Receipt, error) { return c.submit(ctx, submitted, nil, rand.Text()) })
}

// ServeIntake admits what producers publish to gavel.submit, until ctx ends.
// A case that names no playbook gets fallback or, if that is empty, the only one stored.
func (c *Client) ServeIntake(ctx context.Context, shift bus.Shift, fallback string) {
	var line inorder.Line
	c.bus.ServeIntake(ctx, shift, func(submission bus.Submission) func(context.Context) error {
		submitted, invalid := ledger.ParseCase(submission.Data)
		submitted.Playbook = cmp.Or(submitted.Playbook, fallback)
		var err error
		// Of two contents under one id, the first must win.
		admit := line.Join(submitted.ID, func() { _, err = c.submit(shift.Work, submitted, invalid, submission.Attempt) })
		return func(context.Context) error {
			if admit(); errors.Is(err, ErrRejected) {
				return nil
			}
			return err
		}
	})
}

// submit returns a rejection only once its event is published.
func (c *Client) submit(ctx context.Context, submitted ledger.Case, invalid error, attempt string) (Receipt, error) {
	receipt, err := Receipt{ID: submitted.ID, Playbook: submitted.Playbook}, error(rejection{invalid})
	if invalid == nil {
		receipt, err = c.admit(ctx, submitted)
	}
	if !errors.Is(err, ErrRejected) || c.namespace != ledger.Live {
		return receipt, err
	}
	submitted.Playbook = receipt.Playbook
	if errors.Is(err, errErased) {
		submitted.Metadata = nil // A late copy of the submission must not bring it back.
	}
	if failure := c.bus.Reject(ctx, ledger.Rejection(submitted, err, time.Now().UTC()), attempt); failure != nil {
		return receipt, failure
	}
	return receipt, err
}

func (c *Client) admit(ctx context.Context, submitted ledger.Case) (Receipt, error) {
	receipt := Receipt{ID: submitted.ID, Playbook: submitted.Playbook, Status: ledger.Rejected}
	book, err := c.library.Active(ctx, submitted.Playbook)
	if _, unknown := errors.AsType[library.Unknown](err); unknown {
		return receipt, rejection{err}
	}
	if err != nil {
		return receipt, err
	}
	receipt.Playbook = book.Name
	key := c.key(book.Name, submitted.ID)

	dated, err := c.dateOf(ctx, book.Name, submitted.Supersedes)
	if err != nil {
		return receipt, err
	}
	record, err := protocol.Open(book, c.namespace, submitted, time.Now())
	if record.Ledger.Dated = dated; err != nil {
		err = rejection{err}
	} else if err = c.bus.Open(ctx, key, record); err == nil {
		receipt.Status = ledger.Running
		return receipt, nil
	} else if errors.Is(err, bus.ErrTooLarge) {
		err = rejection{err}
	}

	// Whatever stopped a new case, one that is already stored stands.
	head, headErr := c.bus.Head(ctx, key)
	if errors.Is(headErr, bus.ErrNotFound) {
		return receipt, err
	}
	if headErr != nil {
		return receipt, headErr
	}
	fingerprint, err := submitted.Fingerprint()
	switch {
	case err != nil:
		return receipt, rejection{err}
	case head.Ledger.Status == ledger.Erased:
		return receipt, rejection{fmt.Errorf("%w: %w", ErrConflict, errErased)}
	case head.Ledger.Fingerprint != fingerprint:
		return receipt, rejection{fmt.Errorf("%w: playbook %s already has a case with this id and other content; "+
			"use a new id, or amend the case if it is blocked", ErrConflict, book.Name)}
	}
	receipt.Existing, receipt.Status = true, head.Ledger.Status
	return receipt, nil
}

// dateOf returns the time as of which a superseded case was heard, so that a recall runs out no deadline.
func (c *Client) dateOf(ctx context.Context, playbook, superseded string) (time.Time, error) {
	if superseded == "" {
		return time.Time{}, nil
	}
	head, err := c.head(ctx, playbook, superseded)
	if errors.Is(err, ErrNotFound) {
		return time.Time{}, nil // It may have been decided elsewhere.
	}
	return head.Ledger.AsOf(), err
}
