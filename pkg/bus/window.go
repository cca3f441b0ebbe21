package bus

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/pkg/ledger"
)

// Window is how much the event stream keeps. Older events move to the database, once every consumer has taken them.
type Window struct {
	// Age and Bytes each set no bound if zero.
	Age   time.Duration
	Bytes int64
}

const (
	// shortestStay lets whoever handles a recent event count on the stream alone.
	shortestStay = time.Minute
	trimEvery    = time.Second
	// A page of events is one transaction.
	pageEvents = 1000
	pageBytes  = 4 << 20
)

// recently is the age up to which an event is sure to be in the stream, with room for a slow caller.
func (b *Bus) recently() time.Duration { return b.stay / 4 }

func archivedEvent(msg *Message) ArchivedEvent {
	tokens := strings.Split(msg.Subject, ".")
	event := ArchivedEvent{Tail: strings.Join(tokens[2:], "."), Seq: msg.Sequence}
	if len(tokens) == 6 {
		event.Key, event.Rejection = tokens[4], tokens[2] == string(ledger.EventRejected)
	}
	if tokens[1] == "events" {
		event.Header, event.Data = msg.Header, msg.Data
	}
	return event
}

func (e ArchivedEvent) message() *Message {
	return &Message{Subject: "gavel.events." + e.Tail, Sequence: e.Seq, Header: e.Header, Data: e.Data}
}

// KeepWindow trims the event stream until ctx ends, if this process has the database. One process at a time does the work.
func (b *Bus) KeepWindow(ctx context.Context, window Window) {
	if b.shelf.own == nil || b.conn == nil || window.Age == 0 && window.Bytes == 0 {
		return
	}
	t := trimmer{Bus: b, window: window, lease: b.Lease("event window")}
	defer t.lease.Release(ctx)
	for Sleep(ctx, trimEvery) == nil {
		if err := t.trim(undated{ctx}); err != nil && ctx.Err() == nil {
			b.log.Debug().Err(err).Msg("cannot move old events to the archive")
		}
	}
}

type trimmer struct {
	*Bus
	window Window
	lease  *Lease
}

// trim copies, then asks the consumers, then removes. So a consumer that it misses was made after the copy, and finds all in the database.
func (t *trimmer) trim(ctx context.Context) error {
	for {
		info, err := t.streamInfo(ctx, eventsStream)
		if err != nil {
			return err
		}
		excess := int64(0)
		if size := int64(info.State.Bytes); t.window.Bytes > 0 && size > t.window.Bytes { //nolint:gosec // a size on disk
			excess = size - t.window.Bytes + t.window.Bytes/16
		}
		isDue := func(at time.Time) bool {
			age := info.TimeStamp.Sub(at)
			return age >= t.stay && (excess > 0 || t.window.Age > 0 && age > t.window.Age)
		}
		if info.State.Msgs < 2 || !isDue(info.State.FirstTime) || !t.lease.Held(ctx) {
			return nil
		}
		// The last event stays, since the first one's time says how far back the stream is whole.
		through, err := t.untaken(ctx, info.State.LastSeq)
		if err != nil {
			return err
		}
		var page []ArchivedEvent
		for from, size := info.State.FirstSeq, 0; len(page) < pageEvents && size < pageBytes; {
			msg, err := t.broker.Next(ctx, eventsStream, ">", from)
			if err != nil {
				return err
			}
			if msg.Sequence >= through || !isDue(msg.Time) {
				break
			}
			page, from, size = append(page, archivedEvent(msg)), msg.Sequence+1, size+len(msg.Data)
			excess -= int64(len(msg.Subject) + len(msg.Data))
		}
		if len(page) == 0 {
			return nil
		}
		if err := t.move(ctx, page); err != nil {
			return err
		}
	}
}

func (t *trimmer) move(ctx context.Context, page []ArchivedEvent) error {
	if err := t.putEvents(ctx, page...); err != nil {
		return err
	}
	last := page[len(page)-1].Seq
	if untaken, err := t.untaken(ctx, math.MaxUint64); err != nil || untaken <= last {
		return err
	}
	for _, event := range page {
		ran, err := t.overwriting(ctx, func() error { return t.broker.Remove(ctx, eventsStream, event.Seq, event.Data != nil) })
		if err != nil {
			return err
		}
		if !ran {
			return t.broker.Purge(ctx, eventsStream, "", last)
		}
	}
	return nil
}

// untaken returns the first sequence that some consumer has yet to finish with, if that is below a bound.
func (t *trimmer) untaken(ctx context.Context, bound uint64) (uint64, error) {
	// A cluster's list of consumers leaves out those that have no leader, and its list of their names does not.
	names := t.events.ConsumerNames(ctx)
	var failure error
	for name := range names.Name() {
		var info jetstream.ConsumerInfo
		err := t.call(ctx, requestTimeout, jetstream.DefaultAPIPrefix+"CONSUMER.INFO."+eventsStream+"."+name, nil, &info)
		if err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
			failure = err
		}
		if err == nil && info.NumPending+uint64(info.NumAckPending) > 0 { //nolint:gosec // a count of messages
			bound = min(bound, firstUnfinished(&info))
		}
	}
	return bound, cmp.Or(failure, names.Err())
}

func firstUnfinished(info *jetstream.ConsumerInfo) uint64 {
	from := max(info.AckFloor.Stream+1, info.Config.OptStartSeq)
	if info.NumAckPending == 0 {
		from = max(from, info.Delivered.Stream+1)
	}
	return from
}

// hasLeft reports whether an event, or the marker of its erasure, has moved to the database. at is its record's time.
func (b *Bus) hasLeft(ctx context.Context, key, tail string, at time.Time) (bool, error) {
	if b.Now().Sub(at).Abs() < b.recently() {
		return false, nil
	}
	_, err := b.archivedEvent(ctx, key, tail)
	if errors.Is(err, ErrArchiveDown) {
		// A case in flight must finish without the database. An event comes after its record, so it is still in a stream that goes back further.
		if first, unread := b.broker.Next(ctx, eventsStream, ">", 1); errors.Is(unread, ErrNotFound) || unread == nil && (first.Sequence == 1 || first.Time.Add(b.recently()).Before(at)) {
			return false, nil
		}
	}
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

func (b *Bus) archivedEvent(ctx context.Context, key, tail string) (ArchivedEvent, error) {
	events, err := b.archivedEvents(ctx, EventQuery{Key: key, Tail: tail})
	if len(events) == 0 {
		return ArchivedEvent{}, cmp.Or(err, ErrNotFound)
	}
	return events[0], nil
}
