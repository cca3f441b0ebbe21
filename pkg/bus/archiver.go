package bus

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

var (
	// Cases finish in order of age, so only the oldest few need to be waited on.
	archiveQueue = Queue{Name: "archive", Filter: nextFilter(nextDone), maxPending: 256, yields: true}
	// Tombstones move to the database too, as do the cases that were folded before the store had one.
	tombstoneQueue = Queue{Name: "archive-erased", Filter: nextFilter(nextErased), maxPending: 256, yields: true}
	foldedQueue    = Queue{Name: "archive-folded", Filter: nextFilter(nextArchived), maxPending: 256, yields: true}
)

func (b *Bus) archiveQueues() []Queue {
	if b.shelf.own == nil {
		return []Queue{archiveQueue}
	}
	return []Queue{archiveQueue, tombstoneQueue, foldedQueue}
}

// ServeArchive archives finished and erased cases once they are as old as after, until ctx ends. In a store with a database,
// it leaves that to the processes that have it. It takes the outbox's effects, since the outbox may not have come to a case's last record.
func (b *Bus) ServeArchive(ctx context.Context, shift Shift, after time.Duration, effects ...Effect) {
	if b.shelf.own == nil && b.shelf.inUse.Load() {
		return
	}
	// A wait is kept by the server, so a long one would outlast a change of the setting.
	const longestWait = 10 * time.Minute
	var loops sync.WaitGroup
	for _, q := range b.archiveQueues() {
		loops.Go(func() {
			b.serveEntries(ctx, q, shift, func(work context.Context, entry Entry) error {
				// A short wait is spent in hand, since handing a message back costs a cluster more than its delivery did.
				if wait := after - b.Now().Sub(entry.At); wait > 0 && !entry.Archived() && (wait > progressEvery || Sleep(ctx, wait) != nil) {
					return Later{min(wait, longestWait)}
				}
				return b.retire(work, entry, effects)
			})
		})
	}
	loops.Wait()
}

func (b *Bus) retire(ctx context.Context, entry Entry, effects []Effect) error {
	switch {
	case entry.Archived():
		return b.archive(ctx, entry)
	case entry.Ledger.Status == ledger.Erased:
		// The scrub puts the tombstone in the database.
		if err := b.carryOut(ctx, entry, effects); err != nil {
			return err
		}
		return b.vacate(ctx, entry.Key, entry.Seq)
	}
	if err := cause(ctx, entry, effects); err != nil {
		return err
	}
	err := b.archive(ctx, entry)
	if errors.Is(err, ErrTooLarge) {
		b.log.Warn().Str("case", entry.Key).Msg("too large to archive as one message; it stays in the log")
		return nil
	}
	return err
}
