package client

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/exhibit"
	"github.com/gavel/gavel/pkg/ledger"
)

// inHand bounds the bytes of the files that a process is reading and storing, however many cases it is given at once.
var inHand = semaphore.NewWeighted(ledger.MaxFileBytes)

// withRead calls use with the exhibits once their files have been read.
func withRead[T any](ctx context.Context, items []ledger.Evidence, use func([]ledger.Evidence) (T, error)) (none T, _ error) {
	if !slices.ContainsFunc(items, ledger.Evidence.IsFile) {
		return use(items)
	}
	// Even a small file may unpack to much, or need the PDF reader's memory.
	size := int64(ledger.MaxFileBytes / 8)
	for _, item := range items {
		size = min(size+int64(max(0, item.Original.Bytes)), ledger.MaxFileBytes)
	}
	if err := inHand.Acquire(ctx, size); err != nil {
		return none, err
	}
	defer inHand.Release(size)
	read, err := exhibit.Read(ctx, items)
	if _, refused := errors.AsType[ledger.FileError](err); refused {
		return none, rejection{&ledger.FieldError{Field: "evidence", Err: err}}
	} else if err != nil {
		return none, err
	}
	return use(read)
}

// refuseUnsent refuses an exhibit that speaks of a file which its submitter has not sent, unless it is one of those held.
func refuseUnsent(items, held []ledger.Evidence) error {
	for _, item := range items {
		if item.Original != (ledger.Original{}) && !item.Attached() &&
			!slices.ContainsFunc(held, func(own ledger.Evidence) bool { return own.Original == item.Original && own.Text == item.Text }) {
			return rejection{ledger.Invalid("evidence", "%w", ledger.FileError{Exhibit: item.ID, File: item.File, Err: ledger.ErrNotSent})}
		}
	}
	return nil
}

// checkFiles returns the status of a case with files that is stored already, so that they are not read again.
func (c *Client) checkFiles(ctx context.Context, playbook string, submitted ledger.Case) (stored ledger.Status, _ error) {
	if !slices.ContainsFunc(submitted.Evidence, ledger.Evidence.IsFile) {
		return "", nil
	}
	if err := c.checkCarried(ctx, playbook, submitted); err != nil {
		return "", err
	}
	fingerprint, invalid := submitted.Fingerprint()
	// Opening the case meets any trouble again.
	if head, err := c.head(ctx, playbook, submitted.ID); err == nil && invalid == nil && head.Ledger.WasSubmitted(fingerprint) {
		return head.Ledger.Status, nil
	}
	return "", nil
}

// checkCarried lets a case keep the files of the one that it supersedes, and of no other.
func (c *Client) checkCarried(ctx context.Context, playbook string, submitted ledger.Case) error {
	refusal := refuseUnsent(submitted.Evidence, nil)
	if refusal == nil || submitted.Supersedes == "" {
		return refusal
	}
	var body ledger.Case
	head, err := c.head(ctx, playbook, submitted.Supersedes)
	if err == nil {
		body, err = c.bus.Body(ctx, head)
	}
	if err != nil && !errors.Is(err, ErrNotFound) && !errors.Is(err, bus.ErrNotFound) {
		return err
	}
	return refuseUnsent(submitted.Evidence, body.Evidence)
}

// File returns one of a case's exhibits, with the bytes of the file that it was read from.
func (c *Client) File(ctx context.Context, playbook, id, exhibitID string) (item ledger.Evidence, data []byte, err error) {
	data, err = persist(ctx, func() ([]byte, error) {
		head, err := c.head(ctx, playbook, id)
		if err != nil {
			return nil, err
		}
		if head.Ledger.Status == ledger.Erased {
			return nil, ErrNotFound
		}
		body, err := c.bus.Body(ctx, head)
		if err != nil {
			return nil, err
		}
		var held bool
		if item, held = body.FileNamed(exhibitID); !held {
			return nil, ErrNoFile
		}
		return c.bus.File(ctx, item)
	})
	return item, data, err
}

// ErrNoFile means that a case has no such exhibit, or that it is not a file. It is an ErrNotFound.
var ErrNoFile error = noFile{}

type noFile struct{}

func (noFile) Error() string { return "the case has no file with this exhibit's id" }
func (noFile) Unwrap() error { return ErrNotFound }
