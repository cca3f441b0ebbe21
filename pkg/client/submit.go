package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/protocol"
)

// Receipt says that a case is stored.
type Receipt struct {
	ID       string `json:"id"`
	Playbook string `json:"playbook"`
	// Existing is true when the same case had been submitted before.
	Existing bool `json:"existing"`
	// Amended is true when the submission corrected a case that was blocked.
	Amended bool          `json:"amended,omitempty"`
	Status  ledger.Status `json:"status"`
	// Forecast is set only by a DryRun.
	Forecast *Forecast `json:"forecast,omitempty"`
}

// Submit stores a case and queues it at the gate. Submitting the same case again changes nothing.
// Other content under the id of a blocked case amends it, and under any other is a conflict.
func (c *Client) Submit(ctx context.Context, submitted ledger.Case) (Receipt, error) {
	if err := CheckSubmitter(c.submitter); err != nil {
		return Receipt{}, rejection{err}
	}
	if err := c.checkGuard(ctx, submitted.Playbook, submitted.ID, ledger.Record{}); err != nil {
		return Receipt{}, err
	}
	attempt := rand.Text()
	return persist(ctx, func() (Receipt, error) { return c.Offer(ctx, submitted, nil, attempt) })
}

// PlaybookFor returns the playbook that a case names. For one that names none it is fallback,
// unless a copy of the case has been given another by a process with another fallback.
func (c *Client) PlaybookFor(ctx context.Context, submitted ledger.Case, fallback string) (string, error) {
	if submitted.Playbook != "" {
		return submitted.Playbook, nil
	}
	names, err := c.playbooks.Names(ctx)
	fingerprint, invalid := submitted.Fingerprint()
	if err != nil || invalid != nil || len(names) < 2 && c.namespace != ledger.Live {
		return fallback, err
	}
	if len(names) == 1 {
		fallback = cmp.Or(fallback, names[0])
	}
	for _, name := range names {
		head, err := c.head(ctx, name, submitted.ID)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return "", err
		}
		if head.Ledger.WasSubmitted(fingerprint) {
			return name, nil
		}
	}
	if c.unwritten != nil {
		return fallback, nil
	}
	// The meter settles a race between two copies. It may then expire, since the log has the answer.
	// A store with one playbook needs it too: it can gain another before this copy is stored.
	chosen, meter := fallback, "v1 playbook "+fingerprint
	if c.namespace != ledger.Live {
		meter += " in " + c.namespace
	}
	err = c.bus.UpdateMeter(ctx, meter, func(earlier []byte) ([]byte, error) {
		if chosen = cmp.Or(string(earlier), fallback); !slices.Contains(names, chosen) {
			return earlier, nil
		}
		return []byte(chosen), nil
	})
	return chosen, err
}

// Offer is one attempt at Submit, for a queue that does its own retrying. Given invalid, it rejects the case for
// that reason. A rejection is returned only once its event is published, and offers that share an attempt share one event.
func (c *Client) Offer(ctx context.Context, submitted ledger.Case, invalid error, attempt string) (Receipt, error) {
	receipt, err := Receipt{ID: submitted.ID, Playbook: submitted.Playbook}, error(rejection{invalid})
	if invalid == nil {
		receipt, err = c.admit(ctx, submitted)
	}
	if !errors.Is(err, ErrRejected) || c.namespace != ledger.Live || c.unwritten != nil {
		return receipt, err
	}
	submitted.Playbook = receipt.Playbook
	if errors.Is(err, ledger.ErrIDErased) {
		submitted.Metadata = nil // A late copy of the submission must not bring it back.
	}
	if failure := c.bus.Reject(ctx, ledger.Rejection(submitted, err, c.bus.Now().UTC()), attempt); failure != nil {
		return receipt, failure
	}
	return receipt, err
}

func (c *Client) admit(ctx context.Context, submitted ledger.Case) (Receipt, error) {
	receipt := Receipt{ID: submitted.ID, Playbook: submitted.Playbook, Status: ledger.Rejected}
	book, err := c.bookFor(ctx, submitted.Playbook)
	if _, unknown := errors.AsType[playbooks.Unknown](err); unknown {
		return receipt, rejection{err}
	}
	if err != nil {
		return receipt, err
	}
	receipt.Playbook = book.Name
	if stored, err := c.checkFiles(ctx, book.Name, submitted); err != nil || stored != "" {
		receipt.Existing, receipt.Status = err == nil, cmp.Or(stored, receipt.Status)
		return receipt, err
	}
	_, err = withRead(ctx, submitted.Evidence, func(read []ledger.Evidence) (_ struct{}, err error) {
		submitted.Evidence = read
		receipt, err = c.store(ctx, book, submitted)
		return struct{}{}, err
	})
	return receipt, err
}

// store opens a case whose files have been read, or else finds what its id has been used for.
func (c *Client) store(ctx context.Context, book *playbook.Playbook, submitted ledger.Case) (receipt Receipt, err error) {
	receipt = Receipt{ID: submitted.ID, Playbook: book.Name, Status: ledger.Rejected}
	if err = c.open(ctx, book, submitted); err == nil {
		receipt.Status = ledger.Running
		return receipt, nil
	}

	// Whatever stopped a new case, one that is already stored stands.
	head, headErr := c.head(ctx, book.Name, submitted.ID)
	if errors.Is(headErr, ErrNotFound) {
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
		return receipt, conflict(ledger.ErrIDErased)
	case head.Ledger.WasSubmitted(fingerprint):
		receipt.Existing, receipt.Status = true, head.Ledger.Status
		return receipt, nil
	case head.Ledger.Status != ledger.NeedsInfo || head.Ledger.Parent != nil || head.Ledger.Supersedes != submitted.Supersedes:
		return receipt, conflict(ledger.IDTaken(head.Record))
	}
	if err := c.resubmit(ctx, head, submitted, fingerprint); err != nil {
		return receipt, err
	}
	receipt.Amended, receipt.Status = true, ledger.Running
	return receipt, nil
}

func (c *Client) open(ctx context.Context, book *playbook.Playbook, submitted ledger.Case) error {
	first, err := protocol.Open(book, c.namespace, submitted, c.bus.Now())
	switch first = protocol.SubmittedBy(first, c.submitter); {
	case err != nil:
		return rejection{err}
	case submitted.Supersedes != "":
		err = c.openSuccessor(ctx, book, first)
	default:
		err = c.write(ctx, first)
	}
	if errors.Is(err, bus.ErrUnchecked) {
		c.unchecked.Add(first.Key(), first.Ledger.Fingerprint)
		return nil
	}
	return unlessTooLarge(err)
}

func unlessTooLarge(err error) error {
	if _, changed := errors.AsType[ledger.FileError](err); changed || errors.Is(err, bus.ErrTooLarge) {
		return rejection{err}
	}
	return err
}

func conflict(cause error) error {
	return rejection{fmt.Errorf("%w: %w", ErrConflict, &ledger.FieldError{Field: "id", Err: cause})}
}
