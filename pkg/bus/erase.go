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
	log := b.logOf(tombstone.Key)
	for seq := uint64(1); ; seq++ {
		msg, err := log.GetMsg(ctx, seq, jetstream.WithGetMsgSubject(caseFilter(tombstone.Key)))
		if err != nil {
			// Not even the tombstone was found, so the leader is behind.
			return err
		}
		if seq = msg.Sequence; seq >= tombstone.Seq {
			break
		}
		entry, err := decodeEntry(msg.Subject, seq, msg.Data)
		if err != nil {
			return err
		}
		// Events go before the record, which is the only list of them.
		for _, record := range append(entry.archive, entry) {
			for _, event := range record.Events {
				if err := b.bury(ctx, eventTail(event, record.Playbook, record.Key, strconv.Itoa(record.N))); err != nil {
					return err
				}
			}
		}
		if err := shred(ctx, log, seq); err != nil {
			return err
		}
	}
	if err := b.purgeSeats(ctx, tombstone.Key); err != nil {
		return err
	}
	_, err := b.shredEvents(ctx, "gavel.events."+eventTail(ledger.EventRejected, tombstone.Playbook, tombstone.Key, "*"), nil)
	return err
}

// bury removes an event, and leaves a marker that fails the comparison of anyone
// who tries to publish it later. Subscribers to gavel.events.> do not see the marker.
func (b *Bus) bury(ctx context.Context, tail string) error {
	if err := b.publishOnce(ctx, b.events, erasedMarker(tail), eventFilter(tail)); err != nil {
		return err
	}
	event, err := b.events.GetLastMsgForSubject(ctx, eventFilter(tail))
	if err != nil {
		return err
	}
	if strings.HasPrefix(event.Subject, "gavel.events.") {
		_, err := b.js.PublishMsg(ctx, erasedMarker(tail), jetstream.WithExpectLastSequenceForSubject(event.Sequence, eventFilter(tail)))
		if err != nil {
			return err
		}
	}
	_, err = b.shredEvents(ctx, "gavel.events."+tail, nil)
	return err
}

// EraseRejections removes the rejected events that match, and counts them. They
// belong to no stored case, yet hold an id and metadata.
func (b *Bus) EraseRejections(ctx context.Context, match func(body []byte) bool) (int, error) {
	return b.shredEvents(ctx, "gavel.events."+string(ledger.EventRejected)+".>", match)
}

func (b *Bus) shredEvents(ctx context.Context, filter string, match func(body []byte) bool) (count int, err error) {
	for seq := uint64(1); ; seq++ {
		msg, err := b.events.GetMsg(ctx, seq, jetstream.WithGetMsgSubject(filter))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return count, nil
		}
		if err != nil {
			return count, err
		}
		if seq = msg.Sequence; match != nil && !match(msg.Data) {
			continue
		}
		if err := shred(ctx, b.events, seq); err != nil {
			return count, err
		}
		count++
	}
}

// shred overwrites a message on disk, which a purge does not.
func shred(ctx context.Context, stream jetstream.Stream, seq uint64) error {
	err := stream.SecureDeleteMsg(ctx, seq)
	if err != nil {
		if _, lookup := stream.GetMsg(ctx, seq); errors.Is(lookup, jetstream.ErrMsgNotFound) {
			return nil // Another process was quicker.
		}
	}
	return err
}
