package bus

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/pkg/ledger"
)

// Scrub overwrites and removes all that came before a case's tombstone, and its
// events. The outbox does so too, so a crash part-way leaves nothing behind.
func (b *Bus) Scrub(ctx context.Context, tombstone Entry) error {
	if tombstone.Ledger.Status != ledger.Erased {
		return mismatch{errors.New("only a case that has a tombstone can be scrubbed")}
	}
	if err := b.dropSeats(ctx, tombstone.Key); err != nil {
		return err
	}
	if err := b.scrubRecords(ctx, tombstone); err != nil {
		return err
	}
	// A restore comes to the files last. Its outbox scrubs every erased case again.
	if !b.layout.Restoring {
		if err := b.dropFiles(ctx, filesOf(tombstone.Key)); err != nil {
			return err
		}
	}
	// That leaves rejections and the events whose records have gone. The stream comes first, since events move from it to the database.
	err := b.each(ctx, eventsStream, "gavel.events."+eventTail("*", tombstone.Playbook, tombstone.Key, "*"), func(msg *Message) error {
		return b.buryUnlessErasure(ctx, archivedEvent(msg))
	})
	if err == nil {
		err = b.eachArchivedEvent(ctx, EventQuery{Key: tombstone.Key}, func(event ArchivedEvent) error { return b.buryUnlessErasure(ctx, event) })
	}
	if err != nil {
		return err
	}
	// This also refuses the case to an archiver that has read it and not yet stored it.
	return b.putCases(ctx, rowOf([]Entry{tombstone}))
}

func (b *Bus) buryUnlessErasure(ctx context.Context, event ArchivedEvent) error {
	if strings.HasPrefix(event.Tail, string(ledger.EventErased)+".") {
		return nil
	}
	return b.bury(ctx, event.Tail)
}

// dropSeats deletes them one by one, since a purge would leave a waiting seat in its queue's count for ever. A seat holds no text.
func (b *Bus) dropSeats(ctx context.Context, key string) error {
	log := b.logOf(key)
	return b.each(ctx, log, seatPrefix(key)+">", func(seat *Message) error { return b.broker.Remove(ctx, log, seat.Sequence, false) })
}

// scrubRecords goes from the newest to the oldest, so that the secret is there for as long as anything needs it.
func (b *Bus) scrubRecords(ctx context.Context, tombstone Entry) error {
	key := tombstone.Key
	if tombstone.Seq == shelvedSeq {
		return nil // It got there by a scrub that was complete.
	}
	defer b.openings.Remove(key)
	filters := []string{logSubject(key, tombstone.N, nextArchived, readByIndex)}
	for n := tombstone.N - 1; n >= 0; n-- {
		filters = append(filters, recordFilter(key, n))
	}
	for _, filter := range filters {
		msg, err := b.lastRaw(ctx, key, filter)
		if err == nil {
			err = b.scrubRecord(ctx, msg)
		}
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	// A leader that is behind finds nothing either. Only the tombstone's being first proves that the rest is gone.
	for {
		first, err := b.broker.Next(ctx, b.logOf(key), caseFilter(key), 1)
		if errors.Is(err, ErrNotFound) {
			if row, err := b.archivedCase(ctx, key); row.Erased || err != nil && !errors.Is(err, ErrNotFound) {
				return err
			}
			return ErrBehind
		}
		if err != nil || first.Sequence >= tombstone.Seq {
			return err
		}
		if err := b.scrubRecord(ctx, first); err != nil {
			return err
		}
	}
}

func (b *Bus) scrubRecord(ctx context.Context, msg *Message) error {
	at, err := parseAddress(msg.Subject)
	if err != nil {
		return err
	}
	entry, err := b.decode(ctx, msg)
	if err != nil && !errors.Is(err, errUnsealable) {
		return err
	}
	// A record is the only list of the events that the outbox may be about to publish.
	for _, record := range append(entry.archive, entry) {
		for _, event := range record.Events {
			if err := b.bury(ctx, eventTail(event, record.Playbook, record.Key, strconv.Itoa(record.N))); err != nil {
				return err
			}
		}
	}
	return b.broker.Remove(ctx, b.logOf(at.key), msg.Sequence, at.next == nextArchived || !isSealed(msg.Data))
}

// bury removes an event, and leaves a marker that fails the comparison of anyone
// who tries to publish it later. Subscribers to gavel.events.> do not see the marker.
func (b *Bus) bury(ctx context.Context, tail string) error {
	if err := b.publishOnce(ctx, eventsStream, erasedMarker(tail), eventFilter(tail), 0); err != nil {
		return err
	}
	event, err := b.broker.Last(ctx, eventsStream, eventFilter(tail))
	if errors.Is(err, ErrNotFound) {
		return ErrBehind
	}
	if err != nil {
		return err
	}
	if strings.HasPrefix(event.Subject, "gavel.events.") {
		if err := b.publishOnce(ctx, eventsStream, erasedMarker(tail), eventFilter(tail), event.Sequence); err != nil {
			return err
		}
	}
	// The database comes first, so that it refuses a copy that is on its way there, and a crash leaves the event to be found again.
	if err := b.putEvents(ctx, archivedEvent(erasedMarker(tail))); err != nil {
		return err
	}
	return b.each(ctx, eventsStream, "gavel.events."+tail, func(msg *Message) error {
		return b.broker.Remove(ctx, eventsStream, msg.Sequence, true)
	})
}

// EraseRejections removes the rejected events that match, and counts them. They
// belong to no stored case, yet hold an id and metadata.
func (b *Bus) EraseRejections(ctx context.Context, match func(body []byte) bool) (count int, err error) {
	// An event is in both places for a moment, and is put to match once.
	seen := map[string]bool{}
	consider := func(event ArchivedEvent) error {
		if seen[event.Tail] {
			return nil
		}
		if seen[event.Tail] = true; match != nil && !match(event.Data) {
			return nil
		}
		err := b.bury(ctx, event.Tail)
		if err == nil {
			count++
		}
		return err
	}
	err = b.each(ctx, eventsStream, "gavel.events."+string(ledger.EventRejected)+".>", func(msg *Message) error { return consider(archivedEvent(msg)) })
	if err == nil {
		err = b.eachArchivedEvent(ctx, EventQuery{Rejections: true}, consider)
	}
	return count, err
}

// eachMessage visits, in order, the messages that match filter, from a sequence on.
func eachMessage(ctx context.Context, stream jetstream.Stream, filter string, from uint64, visit func(*jetstream.RawStreamMsg) error) error {
	for {
		msg, err := stream.GetMsg(ctx, from, jetstream.WithGetMsgSubject(filter))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := visit(msg); err != nil {
			return err
		}
		from = msg.Sequence + 1
	}
}
