package bus

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

// closed stands in a succession for the successor of a case that is about to be erased.
const closed = "closed"

// First returns the head of the case that began a chain of successors, which may be a tombstone or the case itself.
//
// Early releases stored any supersedes. So a case that was never stored passes for erased, and a loop begins at its lowest key.
func (b *Bus) First(ctx context.Context, head Entry) (Entry, error) {
	for passed := []Entry{head}; ; passed = append(passed, head) {
		key := head.Ledger.Retired
		if head.Ledger.Supersedes != "" {
			key = head.Superseded().Key()
		}
		if key == "" {
			return head, nil
		}
		if i := slices.IndexFunc(passed, func(e Entry) bool { return e.Key == key }); i >= 0 {
			return slices.MinFunc(passed[i:], func(a, b Entry) int { return strings.Compare(a.Key, b.Key) }), nil
		}
		earlier, err := b.Head(ctx, key)
		if errors.Is(err, ErrNotFound) {
			head.Key, head.Ledger = key, ledger.Ledger{Status: ledger.Erased}
			return head, nil
		}
		if head = earlier; err != nil {
			return Entry{}, err
		}
	}
}

// Chain returns a head and then those of its successors, in order. Tombstones are among them, and cancelled cases are not.
func (b *Bus) Chain(ctx context.Context, head Entry) ([]Entry, error) {
	for chain := []Entry{head}; ; chain = append(chain, head) {
		var err error
		head, err = b.SuccessorOf(ctx, head.Key)
		if errors.Is(err, ErrNotFound) || head.Key == closed || slices.ContainsFunc(chain, func(e Entry) bool { return e.Key == head.Key }) {
			return chain, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// CloseSuccession keeps a verdict from getting a successor. It returns ErrSuperseded if it has one.
func (b *Bus) CloseSuccession(ctx context.Context, verdict Entry) error {
	return b.claimSuccession(ctx, verdict.Key, Entry{Record: verdict.Record, Key: closed})
}

// ReopenSuccession undoes CloseSuccession if the chain is under a legal hold. Whoever
// closes it has found no hold just before, and so either writes after this or fails to erase.
func (b *Bus) ReopenSuccession(ctx context.Context, key string, first Entry) error {
	s, revision, err := b.succession(ctx, key)
	if err != nil || s.Key != closed {
		return err
	}
	holds, _, err := b.LegalHolds(ctx, first)
	if err != nil || holds.Ledger.LegalHold == nil {
		return err
	}
	return b.point(ctx, key, "", revision)
}

// LegalHolds returns the head of the log of legal holds on the chain that begins with first, and the tombstones
// of its earlier logs, which list the cases that have been let go. A log with no record yet has a head whose Seq is 0.
func (b *Bus) LegalHolds(ctx context.Context, first Entry) (head Entry, ended []Entry, err error) {
	for {
		ref := ledger.LegalHoldRef(first.Playbook, first.Key, len(ended))
		switch head, err = b.Head(ctx, ref.Key()); {
		case errors.Is(err, ErrNotFound):
			return Entry{Key: ref.Key(), Record: ledger.Record{Ref: ref, PlaybookVersion: first.PlaybookVersion}}, ended, nil
		case err != nil || head.Ledger.Status != ledger.Erased:
			return head, ended, err
		}
		ended = append(ended, head)
	}
}
