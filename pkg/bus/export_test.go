package bus

import (
	"context"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

const BytesToFinish = bytesToFinish

func (b *Bus) Probe(ctx context.Context, key string) (uint64, error) { return b.probe(ctx, key) }

func (b *Bus) Feed(ctx context.Context, inlet string) error {
	return b.feed(ctx, inlet, []byte("chunk"))
}

func (b *Bus) Archive(ctx context.Context, finished Entry) error { return b.archive(ctx, finished) }

// ArchiveAndCrash stores a case's archive and removes nothing.
func (b *Bus) ArchiveAndCrash(ctx context.Context, history []Entry) error {
	head := history[len(history)-1]
	_, err := b.appendRaw(ctx, head.Key, head.Seq, archiveOf(history))
	return err
}

// PublishEvents is what the outbox does with a record that it has already read.
func (b *Bus) PublishEvents(ctx context.Context, entry Entry) error {
	return b.publishEvents(ctx, entry)
}

// QueueSeat is likewise what the outbox does with a record that it has already read.
func (b *Bus) QueueSeat(ctx context.Context, key string, task ledger.Task) error {
	return b.queueSeat(ctx, key, "kettle", task, ledger.Ordinary)
}

const LaneWidth = laneWidth

func (b *Bus) Sent() uint64 { return b.conn.Stats().OutMsgs }

// PutFileAndCrash stores a file, and no record that holds it.
func (b *Bus) PutFileAndCrash(ctx context.Context, key string, item ledger.Evidence) error {
	_, err := b.putFiles(ctx, key, []ledger.Evidence{item}, ledger.Evidence.Attached)
	return err
}

func (b *Bus) DropUnclaimed(ctx context.Context, slot string) error {
	return b.dropUnclaimed(ctx, slot)
}

// NowOn is Now on a machine that has another clock.
func (b *Bus) NowOn(local func() time.Time) func() time.Time {
	var c clock
	return func() time.Time { return c.now(local, b.serverTime) }
}

// Shelve is the archiver's second half, for a case that it has already read.
func (b *Bus) Shelve(ctx context.Context, history []Entry) error {
	return b.shelve(ctx, history[len(history)-1], history)
}

// ShelveAndCrash stores a case in the database and removes nothing.
func (b *Bus) ShelveAndCrash(ctx context.Context, history []Entry) error {
	return b.putCases(ctx, rowOf(history))
}

// Stray stores a record 0 as a writer would that then died.
func (b *Bus) Stray(ctx context.Context, first ledger.Record) error {
	data, err := first.Encode()
	if err != nil {
		return err
	}
	msg, _ := b.seal(ctx, first.Key(), first, data, nil)
	_, err = b.appendRaw(ctx, first.Key(), 0, msg)
	return err
}

// Trim moves all the events that it can but the last.
func (b *Bus) Trim(ctx context.Context) error {
	t := trimmer{Bus: b, window: Window{Age: 1}, lease: b.Lease("event window")}
	defer t.lease.Release(ctx)
	return t.trim(ctx)
}

// ForgetAtOnce lets even the newest events leave the stream.
func (b *Bus) ForgetAtOnce() { b.stay = 0 }

// SpendOverwrites leaves no time for overwriting.
func (b *Bus) SpendOverwrites() { b.overwritePaidAt.Store(time.Now().Add(time.Hour).UnixNano()) }

func (b *Bus) NoteTrouble() { b.recovery.noteTrouble() }
