package bus

import (
	"context"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

// shelvedSeq is the sequence of a head that was read from the database: later than any record's, and never a write's.
const shelvedSeq = unknownSeq - 1

func rowOf(history []Entry) ArchivedCase {
	head := history[len(history)-1]
	return ArchivedCase{Key: head.Key, Erased: head.Ledger.Status == ledger.Erased, Data: pack(history)}
}

func (c ArchivedCase) head() (Entry, error) {
	head, err := unpack(c.Key, shelvedSeq, c.Data)
	if err != nil {
		return Entry{}, mismatch{err}
	}
	if c.Erased {
		head.archive = nil
	}
	return head, nil
}

func (b *Bus) shelvedHead(ctx context.Context, key string) (Entry, error) {
	row, err := b.archivedCase(ctx, key)
	if err != nil {
		return Entry{}, err
	}
	return row.head()
}

// shelve moves a case to the database, from the log or from its archive there. Its events have been published.
func (b *Bus) shelve(ctx context.Context, head Entry, history []Entry) error {
	if err := b.putCases(ctx, rowOf(history)); err != nil {
		return err
	}
	return b.vacate(ctx, head.Key, head.Seq)
}

// vacate removes a case that is in the database from the log, up to a sequence. A tombstone that came later stays.
func (b *Bus) vacate(ctx context.Context, key string, through uint64) error {
	defer b.openings.Remove(key)
	// A stale worker may have answered a seat that came after the last record.
	if err := b.dropSeats(ctx, key); err != nil {
		return err
	}
	log := b.logOf(key)
	_, err := b.overwriting(ctx, func() error {
		return b.each(ctx, log, caseFilter(key), func(msg *Message) error {
			if at, _ := parseAddress(msg.Subject); msg.Sequence > through || at.next == nextErased || at.next != nextArchived && isSealed(msg.Data) {
				return nil
			}
			return b.broker.Remove(ctx, log, msg.Sequence, true)
		})
	})
	if err != nil {
		return err
	}
	return b.broker.Purge(ctx, log, caseFilter(key), through)
}

// NATS leaves a removed message's bytes on disk until it compacts their block, where a later erase cannot reach
// them. Overwriting one rewrites up to 8 MB and stalls its stream, so a process gives that a fixed share of its time.
const (
	overwriteShare = 50
	overwriteBurst = 2 * time.Second
)

// overwriting runs work, unless that share is spent.
func (b *Bus) overwriting(ctx context.Context, work func() error) (ran bool, err error) {
	spent := func() bool { return time.Until(time.Unix(0, b.overwritePaidAt.Load())) > overwriteShare*overwriteBurst }
	if spent() {
		return false, nil
	}
	leave, err := b.overwriters.enter(ctx, 0, 1)
	if err != nil {
		return false, err
	}
	defer leave()
	if spent() {
		return false, nil
	}
	began := time.Now()
	err = work()
	b.overwritePaidAt.Store(max(b.overwritePaidAt.Load(), began.UnixNano()) + overwriteShare*min(time.Since(began), overwriteBurst/4).Nanoseconds())
	return true, err
}
