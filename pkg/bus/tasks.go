package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

func roleQueue(role ledger.Role) Queue {
	return Queue{Name: string(role), Filter: nextFilter(string(role)), token: string(role), maxPending: manyPending}
}

func (b *Bus) logStreams() []string {
	names := make([]string, b.layout.Streams)
	for i := range names {
		names[i] = logStreamName(i)
	}
	return names
}

func (b *Bus) createQueues(ctx context.Context) error {
	priorities, err := b.priorities(ctx)
	if err != nil {
		return err
	}
	for _, stream := range b.logs {
		if err := ensureConsumer(ctx, stream, archiveQueue); err != nil {
			return err
		}
		for _, q := range workQueues() {
			if err := ensureAt(ctx, stream, q, priorities...); err != nil {
				return err
			}
		}
	}
	return nil
}

// seatTask queues the second and later tasks of a record.
type seatTask struct {
	Format int         `json:"format"`
	Task   ledger.Task `json:"task"`
}

func (b *Bus) queueSeat(ctx context.Context, key string, task ledger.Task, priority int) error {
	body, _ := json.Marshal(seatTask{ledger.Format, task}) // Numbers and strings.
	subject := seatSubject(key, task, priority)
	return b.publishOnce(ctx, b.logOf(key), &Message{Subject: subject, Data: body}, subject, 0)
}

// Delivery is a task, with the record that queued it.
type Delivery struct {
	Task ledger.Task
	From Entry
	// seq is that of the message, which for a seat is not the record.
	seq uint64
}

// ServeRole hands a role's tasks to handle until ctx ends. A task comes again
// until handle returns nil, and may come again after that.
func (b *Bus) ServeRole(ctx context.Context, role ledger.Role, shift Shift, handle func(context.Context, Delivery) error) {
	b.broker.Consume(ctx, b.logStreams(), roleQueue(role), shift, func(msg *Message, _ int) func(context.Context) error {
		return func(ctx context.Context) error {
			delivery, err := b.readDelivery(ctx, msg)
			switch {
			case err != nil:
			case delivery.From.Seq == 0:
				// A slow outbox queued this seat after its case was archived.
				err = b.dropSeats(ctx, delivery.From.Key)
			default:
				err = handle(ctx, delivery)
			}
			return b.unlessErased(ctx, msg, err)
		}
	})
}

func (b *Bus) readDelivery(ctx context.Context, msg *Message) (Delivery, error) {
	at, err := parseAddress(msg.Subject)
	if err != nil {
		return Delivery{}, err
	}
	if at.seat {
		var seat seatTask
		if err := json.Unmarshal(msg.Data, &seat); err != nil {
			return Delivery{}, err
		}
		if seat.Format > ledger.Format {
			return Delivery{}, fmt.Errorf("the task has format %d and this Gavel reads up to %d: upgrade Gavel", seat.Format, ledger.Format)
		}
		from, err := b.Record(ctx, at.key, seat.Task.Queued)
		return Delivery{Task: seat.Task, From: from, seq: msg.Sequence}, err
	}
	from, err := b.decode(ctx, msg)
	if err != nil {
		return Delivery{}, err
	}
	if len(from.Queued()) == 0 {
		return Delivery{}, fmt.Errorf("record %d is addressed to %s but queues no task", from.N, at.next)
	}
	return Delivery{Task: from.Queued()[0], From: from, seq: msg.Sequence}, nil
}

// unlessErased forgives a missing record only when the case's tombstone explains
// it. Otherwise the leader may just be behind, and the message must come again.
func (b *Bus) unlessErased(ctx context.Context, msg *Message, err error) error {
	if !errors.Is(err, ErrNotFound) {
		return err
	}
	if at, parseErr := parseAddress(msg.Subject); parseErr == nil {
		if head, headErr := b.Head(ctx, at.key); headErr == nil && head.Ledger.Status == ledger.Erased {
			// A slow outbox may have queued some after the scrub.
			return b.dropSeats(ctx, at.key)
		}
	}
	return err
}

// serveEntries hands the log's records that match a queue to handle.
func (b *Bus) serveEntries(ctx context.Context, q Queue, shift Shift, handle func(context.Context, Entry) error) {
	b.broker.Consume(ctx, b.logStreams(), q, shift, func(msg *Message, _ int) func(context.Context) error {
		return func(ctx context.Context) error {
			entry, err := b.decode(ctx, msg)
			if err == nil {
				err = handle(ctx, entry)
			}
			return b.unlessErased(ctx, msg, err)
		}
	})
}

// Effect is something more that a record causes. It may be done more than once for one record.
type Effect func(context.Context, Entry) error

func cause(ctx context.Context, entry Entry, effects []Effect) error {
	for _, effect := range effects {
		if err := effect(ctx, entry); err != nil {
			return err
		}
	}
	return nil
}

// ServeOutbox carries out what records cause elsewhere, until ctx ends. Every
// effect is write-once, so a crash before the acknowledgement repeats none.
func (b *Bus) ServeOutbox(ctx context.Context, shift Shift, effects ...Effect) {
	b.serveEntries(ctx, outboxQueue, shift, func(ctx context.Context, entry Entry) error {
		for i, task := range entry.Queued() {
			if i == 0 {
				continue
			}
			if err := b.queueSeat(ctx, entry.Key, task, entry.Ledger.Urgency()); err != nil {
				return err
			}
		}
		if err := b.publishEvents(ctx, entry); err != nil {
			return err
		}
		if entry.Ledger.Status == ledger.Erased {
			if err := b.Scrub(ctx, entry); err != nil {
				return err
			}
		}
		if entry.Ledger.Status != ledger.Running {
			b.broker.Signal(settledSubject(entry.Key)) // Whoever waits also polls.
		}
		return cause(ctx, entry, effects)
	})
}

// ServeArchive archives decided and cancelled cases once they are as old as after, until ctx ends.
// It takes the outbox's effects, since the outbox may not have come to a case's last record.
func (b *Bus) ServeArchive(ctx context.Context, shift Shift, after time.Duration, effects ...Effect) {
	// A wait is kept by the server, so a long one would outlast a change of the setting.
	const longestWait = 10 * time.Minute
	b.serveEntries(ctx, archiveQueue, shift, func(ctx context.Context, entry Entry) error {
		if wait := after - b.Now().Sub(entry.At); wait > 0 {
			return Later{min(wait, longestWait)}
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
	})
}
