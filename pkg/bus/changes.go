package bus

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/pkg/ledger"
)

// Change is a record at which a case opened, stopped running, was archived or was erased.
type Change struct {
	Entry
	// Stream numbers the log stream in which Entry.Seq counts, or is FromDatabase.
	Stream int
	// Body is set when the record carries the case, or is its archive.
	Body *ledger.Case
}

// FromDatabase is the Stream of a case's last change but for its erasure. The log may
// still bring earlier records of that case, or a stray, which must not undo it.
const FromDatabase = -1

// Changes calls handle, in order, for each change past the sequence that
// position holds for its stream, and returns once it has caught up.
func (b *Bus) Changes(ctx context.Context, position map[int]uint64, handle func(Change) error) error {
	ctx = undated{ctx}
	for i := range b.logs {
		if err := b.changesOf(ctx, i, position[i], handle); err != nil {
			return err
		}
	}
	// This comes last, to have whatever left the log before it was read.
	return b.eachArchivedCase(ctx, position[FromDatabase], func(row ArchivedCase) error {
		head, err := row.head()
		if err != nil {
			return err
		}
		head.Seq = row.Seq
		return handle(changeOf(head, FromDatabase))
	})
}

func changeOf(entry Entry, stream int) Change {
	change := Change{Entry: entry, Stream: stream, Body: entry.Case}
	if entry.Archived() {
		change.Body = entry.archive[entry.Ledger.Body].Case
	}
	return change
}

func (b *Bus) changesOf(ctx context.Context, stream int, after uint64, handle func(Change) error) error {
	info, err := b.streamInfo(ctx, logStreamName(stream))
	if err != nil || info.State.LastSeq <= after {
		return err
	}
	consumer, err := b.logs[stream].CreateConsumer(ctx, jetstream.ConsumerConfig{
		FilterSubjects: indexFilters(),
		DeliverPolicy:  jetstream.DeliverByStartSequencePolicy, OptStartSeq: after + 1,
		AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: time.Minute,
	})
	if err != nil {
		return err
	}
	defer func() { _ = b.logs[stream].DeleteConsumer(ctx, consumer.CachedInfo().Name) }() // Else it expires.

	for delivered := uint64(0); ; {
		batch, err := consumer.FetchNoWait(256)
		if err != nil {
			return err
		}
		before := delivered
		for msg := range batch.Messages() {
			meta, err := msg.Metadata()
			if err != nil {
				return err
			}
			if delivered++; meta.Sequence.Consumer != delivered {
				return errInterrupted
			}
			if err := b.report(ctx, stream, msg, handle); err != nil {
				return err
			}
			if meta.NumPending == 0 || meta.Sequence.Stream >= info.State.LastSeq {
				return nil
			}
		}
		if delivered > before {
			continue
		}
		// An empty batch is the end only if the server agrees that nothing was sent or is left.
		state, err := consumer.Info(ctx)
		switch {
		case err != nil:
			return err
		case state.Delivered.Consumer != delivered:
			return errInterrupted
		case state.NumPending == 0:
			return nil
		}
	}
}

var errInterrupted = errors.New("the connection was interrupted while the log was read: try again")

func (b *Bus) report(ctx context.Context, stream int, sent jetstream.Msg, handle func(Change) error) error {
	msg, _, err := delivered(sent)
	if err != nil {
		return err
	}
	entry, err := b.decode(ctx, msg)
	if err != nil {
		return b.unlessGone(ctx, msg, err)
	}
	return handle(changeOf(entry, stream))
}
