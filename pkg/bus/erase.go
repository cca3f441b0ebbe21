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
	ctx = undated{ctx}
	if tombstone.Ledger.Status != ledger.Erased {
		return mismatch{errors.New("only a case that has a tombstone can be scrubbed")}
	}
	if err := b.dropSeats(ctx, tombstone.Key); err != nil {
		return err
	}
	if err := b.scrubRecords(ctx, tombstone); err != nil {
		return err
	}
	// That leaves rejections and, in a restored store, events whose records went while the backup ran.
	return eachMessage(ctx, b.events, "gavel.events."+eventTail("*", tombstone.Playbook, tombstone.Key, "*"), 1, func(msg *jetstream.RawStreamMsg) error {
		return b.bury(ctx, strings.TrimPrefix(msg.Subject, "gavel.events."))
	})
}

// dropSeats deletes them one by one, since a purge would leave a waiting seat in its queue's count for ever. A seat holds no text.
func (b *Bus) dropSeats(ctx context.Context, key string) error {
	log := b.logOf(key)
	return eachMessage(ctx, log, seatPrefix(key)+">", 1, func(seat *jetstream.RawStreamMsg) error { return drop(ctx, log, seat.Sequence) })
}

// scrubRecords goes from the newest to the oldest, so that the secret is there for as long as anything needs it.
func (b *Bus) scrubRecords(ctx context.Context, tombstone Entry) error {
	key := tombstone.Key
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
		first, err := b.logOf(key).GetMsg(ctx, 1, jetstream.WithGetMsgSubject(caseFilter(key)))
		if err != nil || first.Sequence >= tombstone.Seq {
			return err
		}
		if err := b.scrubRecord(ctx, first); err != nil {
			return err
		}
	}
}

func (b *Bus) scrubRecord(ctx context.Context, msg *jetstream.RawStreamMsg) error {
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
	if at.next != nextArchived && isSealed(msg.Data) {
		return drop(ctx, b.logOf(at.key), msg.Sequence)
	}
	return shred(ctx, b.logOf(at.key), msg.Sequence)
}

// bury removes an event, and leaves a marker that fails the comparison of anyone
// who tries to publish it later. Subscribers to gavel.events.> do not see the marker.
func (b *Bus) bury(ctx context.Context, tail string) error {
	if err := b.publishOnce(ctx, erasedMarker(tail), eventFilter(tail)); err != nil {
		return err
	}
	event, err := b.events.GetLastMsgForSubject(ctx, eventFilter(tail))
	if err != nil {
		return err
	}
	if strings.HasPrefix(event.Subject, "gavel.events.") {
		if err := b.publishAfter(ctx, erasedMarker(tail), eventFilter(tail), event.Sequence); err != nil {
			return err
		}
	}
	return eachMessage(ctx, b.events, "gavel.events."+tail, 1, func(msg *jetstream.RawStreamMsg) error {
		return shred(ctx, b.events, msg.Sequence)
	})
}

// EraseRejections removes the rejected events that match, and counts them. They
// belong to no stored case, yet hold an id and metadata.
func (b *Bus) EraseRejections(ctx context.Context, match func(body []byte) bool) (count int, err error) {
	ctx = undated{ctx}
	err = eachMessage(ctx, b.events, "gavel.events."+string(ledger.EventRejected)+".>", 1, func(msg *jetstream.RawStreamMsg) error {
		if match != nil && !match(msg.Data) {
			return nil
		}
		err := b.bury(ctx, strings.TrimPrefix(msg.Subject, "gavel.events."))
		if err == nil {
			count++
		}
		return err
	})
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

// shred takes a message out of the stream's files. The server does so by
// rewriting a block of up to 8 MB, and stores nothing else in that stream meanwhile.
func shred(ctx context.Context, stream jetstream.Stream, seq uint64) error {
	return unlessGone(ctx, stream, seq, stream.SecureDeleteMsg(ctx, seq))
}

// drop deletes a message, and leaves its bytes until the server compacts their block.
func drop(ctx context.Context, stream jetstream.Stream, seq uint64) error {
	return unlessGone(ctx, stream, seq, stream.DeleteMsg(ctx, seq))
}

func unlessGone(ctx context.Context, stream jetstream.Stream, seq uint64, err error) error {
	if err != nil {
		if _, lookup := stream.GetMsg(ctx, seq); errors.Is(lookup, jetstream.ErrMsgNotFound) {
			return nil // Another process was quicker.
		}
	}
	return err
}
