package bus

import (
	"context"
	"errors"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/retry"
)

// ErrBehind means that a read missed a record that is known to be stored. It passes.
var ErrBehind = errors.New("the log's leader is behind")

// Extend appends what next makes of a case's head, and starts again if another writer came first or the
// store did not answer, for as long as patience allows. It stores one record at most, even if an acknowledgement is lost.
//
// head is the latest record that the caller has seen, or just the case's Key. For a case that is not
// stored, next gets an entry whose Seq is 0. With an error of next's, Extend returns the head that it refused.
func (b *Bus) Extend(ctx context.Context, head Entry, patience retry.Policy, next func(head Entry) (ledger.Record, error)) (Entry, error) {
	return b.ExtendBy(ctx, head, patience, func(head Entry) (Write, error) {
		record, err := next(head)
		return Write{Record: record}, err
	})
}

// ExtendBy is Extend for a message that may carry several records.
func (b *Bus) ExtendBy(ctx context.Context, head Entry, patience retry.Policy, next func(head Entry) (Write, error)) (Entry, error) {
	var unanswered []Entry
	// last is what the latest attempt came to.
	last, unread := &head, head.Seq == 0
	err := retry.Do(ctx, patience, func() error {
		if last = &head; unread {
			if err := b.Refresh(ctx, &head); err != nil && (head.Seq > 0 || !errors.Is(err, ErrNotFound)) {
				return err
			}
			if stored, err := b.storedOf(ctx, unanswered, head); !errors.Is(err, ErrNotFound) {
				last = &stored
				return err
			}
		}
		unread = true
		write, err := next(head)
		if err != nil {
			return err
		}
		sent, err := b.write(ctx, head.Key, head.Seq, write)
		if last = &sent; err != nil && !errors.Is(err, ErrConflict) {
			unanswered = append(unanswered, sent)
		}
		return err
	})
	return *last, err
}

// storedOf returns the one of some writes that is in the log up to head, or ErrNotFound.
func (b *Bus) storedOf(ctx context.Context, writes []Entry, head Entry) (Entry, error) {
	for _, sent := range writes {
		stored, err := head, error(nil)
		if sent.N < head.N {
			stored, err = b.recordUpTo(ctx, head, sent.N)
		}
		switch {
		case errors.Is(err, ErrNotFound) && head.Ledger.Status != ledger.Erased:
			return head, ErrBehind
		case err != nil || sent.Hash != "" && stored.Hash == sent.Hash:
			return stored, err
		}
	}
	return Entry{}, ErrNotFound
}
