package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gavel/gavel/pkg/ledger"
)

func roleQueue(role ledger.Role) Queue {
	return Queue{Name: string(role), Filter: nextFilter(string(role)), token: string(role), laned: true, maxPending: manyPending}
}

func (b *Bus) logStreams() []string {
	names := make([]string, b.layout.Streams)
	for i := range names {
		names[i] = logStreamName(i)
	}
	return names
}

func (b *Bus) createQueues(ctx context.Context) error {
	classes, err := b.classes(ctx)
	if err != nil {
		return err
	}
	for _, stream := range b.logs {
		for _, q := range b.archiveQueues() {
			if err := ensureConsumer(ctx, stream, q); err != nil {
				return err
			}
		}
		for _, q := range workQueues() {
			if err := ensureIn(ctx, stream, q, classes...); err != nil {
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

func (b *Bus) queueSeat(ctx context.Context, key, playbook string, task ledger.Task, priority int) error {
	lane, err := b.broker.OpenLane(ctx, playbook, priority)
	if err != nil {
		return err
	}
	body, _ := json.Marshal(seatTask{ledger.Format, task}) // Numbers and strings.
	subject := inLane(seatSubject(key, task, priority), lane)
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
			case delivery.From.Seq == 0 || delivery.From.Seq == shelvedSeq:
				// A slow outbox queued this seat after its case was archived, or the record was a stray.
				err = b.dropSeats(ctx, delivery.From.Key)
			default:
				err = handle(ctx, delivery)
			}
			return b.unlessGone(ctx, msg, err)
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
	if err == nil {
		from, err = b.vet(ctx, from)
	}
	if err != nil || from.Seq == shelvedSeq {
		return Delivery{From: from}, err
	}
	if len(from.Queued()) == 0 {
		return Delivery{}, fmt.Errorf("record %d is addressed to %s but queues no task", from.N, at.next)
	}
	return Delivery{Task: from.Queued()[0], From: from, seq: msg.Sequence}, nil
}

// unlessGone forgives a missing record only when the case's tombstone, or its place in the database,
// explains it. Otherwise the leader may just be behind, and the message must come again.
func (b *Bus) unlessGone(ctx context.Context, msg *Message, err error) error {
	if errors.Is(err, ErrArchiveDown) {
		return errors.Join(err, Later{archivePause}) // The log has been told once.
	}
	if !errors.Is(err, ErrNotFound) {
		return err
	}
	at, parseErr := parseAddress(msg.Subject)
	if parseErr != nil {
		return err
	}
	switch head, headErr := b.Head(ctx, at.key); {
	case headErr == nil && head.Seq == shelvedSeq && !at.seat && at.next != nextErased:
		return b.vacate(ctx, at.key, msg.Sequence)
	case headErr == nil && (head.Ledger.Status == ledger.Erased || head.Seq == shelvedSeq):
		// A slow outbox may have queued some after the scrub.
		return b.dropSeats(ctx, at.key)
	}
	return err
}

// serveEntries hands the log's records that match a queue to handle.
func (b *Bus) serveEntries(ctx context.Context, q Queue, shift Shift, handle func(context.Context, Entry) error) {
	b.broker.Consume(ctx, b.logStreams(), q, shift, func(msg *Message, _ int) func(context.Context) error {
		return func(ctx context.Context) error {
			entry, err := b.decode(ctx, msg)
			if err == nil {
				entry, err = b.vet(ctx, entry)
			}
			if err == nil && entry.Seq != shelvedSeq {
				err = handle(ctx, entry)
			}
			return b.unlessGone(ctx, msg, err)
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
	b.serveEntries(ctx, outboxQueue, shift, func(ctx context.Context, entry Entry) error { return b.carryOut(ctx, entry, effects) })
}

func (b *Bus) carryOut(ctx context.Context, entry Entry, effects []Effect) error {
	for i, task := range entry.Queued() {
		if i == 0 {
			continue
		}
		if err := b.queueSeat(ctx, entry.Key, entry.Playbook, task, entry.Ledger.Urgency()); err != nil {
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
}
