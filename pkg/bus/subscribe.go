package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/retry"
)

// Event is one message of the event stream.
type Event struct {
	// ID and At are the CloudEvents id and time.
	ID       string
	At       time.Time
	Type     ledger.EventType
	Playbook string
	// Seq is the event's place in the stream.
	Seq  uint64
	Body []byte
}

// Subscription picks events.
type Subscription struct {
	// Types and Playbook narrow the events. Empty means all.
	Types    []ledger.EventType
	Playbook string
	// From is the first sequence wanted. Zero means events from now on.
	From uint64
	// Durable names a position that the server keeps. From applies only the first time.
	Durable string
}

func (s Subscription) filters() ([]string, error) {
	playbook, types := "*", s.Types
	if s.Playbook != "" {
		if playbook = s.Playbook; !words.IsSubjectToken(playbook) {
			return nil, errors.New("a playbook's name has only a-z, 0-9, _ and -")
		}
	}
	for _, event := range types {
		if !slices.Contains(ledger.EventTypes(), event) {
			return nil, fmt.Errorf("there is no event type %.50q: the types are %v", event, ledger.EventTypes())
		}
	}
	// The server refuses filters that overlap.
	if types = slices.Compact(slices.Sorted(slices.Values(types))); len(types) == 0 {
		types = []ledger.EventType{"*"}
	}
	filters := make([]string, len(types))
	for i, event := range types {
		filters[i] = "gavel.events." + string(event) + "." + playbook + ".>"
	}
	return filters, nil
}

// Subscribe calls handle for each event in order, until ctx ends or handle fails.
// A durable position moves only past events that were handled.
func (b *Bus) Subscribe(ctx context.Context, sub Subscription, handle func(Event) error) error {
	ctx = undated{ctx}
	if strings.HasPrefix(sub.Durable, webhookPrefix) {
		// Reading through a receiver's position would take its events from it.
		return fmt.Errorf("names that start with %s are kept for webhooks: choose another", webhookPrefix)
	}
	// One event at a time keeps the order when a durable subscriber restarts.
	var consumer jetstream.Consumer
	err := b.acrossReconnections(ctx, func() (err error) {
		consumer, err = b.subscriber(ctx, &sub, 1)
		return err
	})
	if err != nil {
		return err
	}
	if sub.Durable == "" {
		return b.follow(ctx, consumer, sub, handle)
	}
	if consumer.CachedInfo().Config.Metadata[replayKey] != "" {
		if err := b.replayFor(ctx, sub.Durable, sub, handle); err != nil {
			return err
		}
	}
	return followDurable(ctx, consumer, handle)
}

// follow reads through an ordered consumer. The client library replaces that after a fault, and the window may have moved on meanwhile.
func (b *Bus) follow(ctx context.Context, consumer jetstream.Consumer, sub Subscription, handle func(Event) error) error {
	messages, err := consumer.Messages(jetstream.PullMaxMessages(256), jetstream.PullExpiry(2*requestTimeout))
	if err != nil {
		return err
	}
	defer messages.Stop()
	catchUp := func() error {
		var until uint64
		if err := persevere(ctx, func() (err error) {
			until, err = b.seam(ctx, sub.From)
			return err
		}); err != nil {
			return err
		}
		return b.replay(ctx, &sub, until, handle)
	}
	for err = catchUp(); err == nil && ctx.Err() == nil; {
		var msg jetstream.Msg
		var meta *jetstream.MsgMetadata
		if msg, err = messages.Next(jetstream.NextContext(ctx)); err == nil {
			meta, err = msg.Metadata()
		}
		if err == nil && meta.Sequence.Consumer == 1 {
			err = catchUp()
		}
		switch {
		case errors.Is(err, jetstream.ErrNoHeartbeat):
			err = nil // The client keeps trying by itself.
		case err == nil && meta.Sequence.Stream >= sub.From:
			sub.From, err = meta.Sequence.Stream+1, deliver(msg, handle)
		}
	}
	return cmp.Or(err, ctx.Err())
}

// acrossReconnections repeats a step whose request went down with its connection, as when a data directory changes hands.
func (b *Bus) acrossReconnections(ctx context.Context, step func() error) error {
	var reconnections uint64
	answered := func(err error) bool {
		return !errors.Is(err, nats.ErrReconnectBufExceeded) && b.conn.Stats().Reconnects == reconnections
	}
	return retry.Do(ctx, retry.Policy{First: pullRetry, Longest: pullRetry, Lasting: answered}, func() error {
		reconnections = b.conn.Stats().Reconnects
		return step()
	})
}

// followDurable fetches nothing ahead: an event left in a buffer would hold up the subscriber's next run.
func followDurable(ctx context.Context, consumer jetstream.Consumer, handle func(Event) error) error {
	const expiry = 3 * time.Second
	for ctx.Err() == nil {
		pull, cancel := context.WithTimeout(ctx, expiry)
		msg, err := consumer.Next(jetstream.FetchContext(pull))
		cancel()
		if errors.Is(err, jetstream.ErrConsumerDeleted) || errors.Is(err, nats.ErrConnectionClosed) {
			return err
		}
		if err != nil {
			if !errors.Is(err, nats.ErrTimeout) && !errors.Is(err, context.DeadlineExceeded) {
				_ = Sleep(ctx, pullRetry) // The loop's condition sees the context.
			}
			continue
		}
		release := keep(msg)
		err = deliver(msg, handle)
		release()
		// A lost acknowledgement, of either kind, only causes a redelivery.
		if err != nil {
			_ = msg.Nak()
			return err
		}
		// It waits for the answer, since an embedded server may stop with this subscriber.
		brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		_ = msg.DoubleAck(brief)
		cancel()
	}
	return ctx.Err()
}

func deliver(sent jetstream.Msg, handle func(Event) error) error {
	msg, _, err := delivered(sent)
	if err != nil {
		return err
	}
	return handle(eventOf(msg))
}

func eventOf(msg *Message) Event {
	tokens := strings.Split(msg.Subject, ".")
	at, _ := time.Parse(time.RFC3339Nano, msg.Header.Get("ce-time")) // publishEvent wrote it.
	return Event{ID: msg.Header.Get("ce-id"), At: at, Type: ledger.EventType(tokens[2]), Playbook: tokens[3], Seq: msg.Sequence, Body: msg.Data}
}

func (b *Bus) subscriber(ctx context.Context, sub *Subscription, inFlight int) (jetstream.Consumer, error) {
	filters, err := sub.filters()
	if err != nil {
		return nil, err
	}
	if sub.From == 0 {
		// A fixed start survives a reconnection before the first event, which "from now" would not.
		info, err := b.streamInfo(ctx, eventsStream)
		if err != nil {
			return nil, err
		}
		sub.From = info.State.LastSeq + 1
	}
	if sub.Durable == "" {
		return b.events.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{
			FilterSubjects: filters, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: sub.From,
		})
	}
	if existing, err := b.events.Consumer(ctx, sub.Durable); err == nil {
		config := existing.CachedInfo().Config
		config.FilterSubject, config.FilterSubjects = "", filters
		return b.events.UpdateConsumer(ctx, config)
	} else if !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return nil, err
	}
	return b.createDurable(ctx, sub.From, jetstream.ConsumerConfig{
		Durable: sub.Durable, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, FilterSubjects: filters, MaxAckPending: inFlight, AckWait: ackWait,
	})
}
