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
	inLog := 0
	for _, entry := range history {
		if entry.Seq != 0 {
			inLog += 1 + len(entry.carried)
		}
	}
	if kept, _ := b.openings.Peek(head.Key); kept.secret == "" || inLog != len(history) {
		return b.vacate(ctx, head.Key, head.Seq)
	}
	// As is usual, each of its messages is in hand, so they need not be searched for.
	defer b.openings.Remove(head.Key)
	err := b.dropSeats(ctx, head.Key)
	for _, entry := range history {
		if err == nil && entry.Seq != 0 {
			err = b.discard(ctx, b.logOf(head.Key), entry.Seq, entry.N == 0)
		}
	}
	return err
}

// vacate removes a case that is in the database from the log, up to a sequence. A tombstone that came later stays.
// The head goes last, so a crash leaves the task on its queue. One purge would do, but it has every consumer count
// its backlog again, which walks the whole log.
func (b *Bus) vacate(ctx context.Context, key string, through uint64) error {
	defer b.openings.Remove(key)
	// A stale worker may have answered a seat that came after the last record.
	if err := b.dropSeats(ctx, key); err != nil {
		return err
	}
	log, last := b.logOf(key), uint64(0)
	err := b.each(ctx, log, caseFilter(key), func(msg *Message) error {
		if msg.Sequence > through {
			return nil
		}
		last = msg.Sequence
		at, _ := parseAddress(msg.Subject) // It fits the case's filter.
		return b.discard(ctx, log, last, at.next == nextArchived || at.next != nextErased && !isSealed(msg.Data))
	})
	if err != nil || last == through {
		return err
	}
	// Another process was quicker, or the leader is behind. No read can tell which.
	return b.broker.Purge(ctx, log, caseFilter(key), through)
}

// discard removes a message. One that is legible is overwritten too, if there is time for that.
func (b *Bus) discard(ctx context.Context, stream string, seq uint64, legible bool) error {
	if legible {
		if ran, err := b.overwriting(ctx, func() error { return b.broker.Remove(ctx, stream, seq, true) }); ran || err != nil {
			return err
		}
	}
	return b.broker.Remove(ctx, stream, seq, false)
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
