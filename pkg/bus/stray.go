package bus

import (
	"context"
	"errors"
	"fmt"

	"github.com/gavel/gavel/pkg/ledger"
)

// Once a case has left the log, only the database keeps its id taken, and compare-and-set lets another first
// record in. That is a stray. Asking the database before the write would race with archiving, so whoever
// finds a first record at a case's head, or on a queue, asks after it, and before doing anything else.
// A record that follows another therefore needs no check, and a case in flight no database.

// ErrUnchecked means that a case is stored, and that the archive could not be asked whether its id is taken. It waits until then.
var ErrUnchecked = errors.New("the case is stored, and waits for the archive")

type placed struct {
	key string
	seq uint64
}

// displacedBy returns the case's head in the database, if the entry is a stray. Otherwise it returns ErrNotFound.
func (b *Bus) displacedBy(ctx context.Context, entry Entry) (Entry, error) {
	tombstone := entry.Ledger.Status == ledger.Erased
	if entry.N > 0 && !tombstone || entry.Archived() || b.vetted.Contains(placed{entry.Key, entry.Seq}) {
		return Entry{}, ErrNotFound
	}
	head, err := b.shelvedHead(ctx, entry.Key)
	switch {
	case errors.Is(err, ErrNotFound) && !tombstone:
		b.vetted.Add(placed{entry.Key, entry.Seq}, struct{}{})
	case err == nil && tombstone && (head.Hash == entry.Hash || entry.N > 0 && head.Archived()):
		// It is the tombstone that the database has, or is about to get.
		return Entry{}, ErrNotFound
	}
	return head, err
}

// vet returns an entry of the log or, having removed it as a stray, the case's real head.
func (b *Bus) vet(ctx context.Context, entry Entry) (Entry, error) {
	head, err := b.displacedBy(ctx, entry)
	switch {
	case errors.Is(err, ErrNotFound):
		return entry, nil
	case err != nil:
		return Entry{}, err
	}
	if entry.Namespace == ledger.Live && entry.Case != nil && !head.Ledger.WasSubmitted(entry.Ledger.Fingerprint) {
		if err := b.rejectStray(ctx, entry, head); err != nil {
			return Entry{}, err
		}
	}
	return head, b.dropStray(ctx, entry)
}

func (b *Bus) rejectStray(ctx context.Context, stray, head Entry) error {
	// An erased case's own first record can still be in a slow worker's hands.
	switch first, err := b.broker.Next(ctx, b.logOf(stray.Key), caseFilter(stray.Key), stray.Seq); {
	case errors.Is(err, ErrNotFound), err == nil && first.Sequence != stray.Seq:
		return nil
	case err != nil:
		return err
	}
	submitted := ledger.Case{ID: stray.ID, Playbook: stray.Playbook}
	if head.Ledger.Status != ledger.Erased {
		submitted.Metadata = stray.Case.Metadata
	}
	return b.Reject(ctx, ledger.Rejection(submitted, ledger.IDTaken(head.Record), b.Now().UTC()), fmt.Sprint("stray ", stray.Seq))
}

// dropStray leaves its files, which are unclaimed.
func (b *Bus) dropStray(ctx context.Context, stray Entry) error {
	defer b.openings.Remove(stray.Key)
	return b.broker.Remove(ctx, b.logOf(stray.Key), stray.Seq, true)
}

// confirm is for the writer of a first record, who hears of a stray as a conflict.
func (b *Bus) confirm(ctx context.Context, written Entry) error {
	switch _, err := b.displacedBy(ctx, written); {
	case errors.Is(err, ErrNotFound):
		return nil
	case err != nil:
		return fmt.Errorf("%w: %w", ErrUnchecked, err)
	}
	if err := b.dropStray(ctx, written); err != nil {
		return err
	}
	return ErrConflict
}
