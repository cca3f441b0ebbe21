package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// webhookPrefix starts the name of a receiver's consumer, and the key of its last failure.
	webhookPrefix = "webhook-"
	failureFormat = 1
)

// Webhook is how far one receiver has got in the event stream.
type Webhook struct {
	// Backlog counts events. Those that are taken are being sent, or wait for another attempt.
	Backlog
	Name string
	// OldestSeq is the first event that may be undelivered, or zero.
	OldestSeq uint64
	// Failure is the last one, and is forgotten after three days.
	Failure *WebhookFailure
}

// WebhookFailure is a delivery that failed. It outlives an erasure, so it must hold nothing of the case.
type WebhookFailure struct {
	At      time.Time `json:"at"`
	Seq     uint64    `json:"seq"`
	Attempt int       `json:"attempt"`
	Cause   string    `json:"cause"`
}

type storedFailure struct {
	Format int `json:"format"`
	WebhookFailure
}

// OpenWebhook makes the position of the receiver that sub.Durable names, or updates what it hears.
func (b *Bus) OpenWebhook(ctx context.Context, sub Subscription) error {
	if _, err := sub.filters(); err != nil {
		return err
	}
	ctx, sub.Durable = undated{ctx}, webhookPrefix+sub.Durable
	return persevere(ctx, func() error {
		// With many in flight, an event that is refused holds up no other.
		_, err := b.subscriber(ctx, &sub, manyPending)
		return err
	})
}

// ServeWebhook hands a receiver's events to send, in no set order, until ctx ends.
// Every process may serve the same receiver. An event comes again until send returns nil.
func (b *Bus) ServeWebhook(ctx context.Context, sub Subscription, shift Shift, send func(ctx context.Context, event Event, attempt int) error) {
	name := webhookPrefix + sub.Durable
	var replaying sync.WaitGroup
	defer replaying.Wait()
	replaying.Go(func() {
		attempts := map[uint64]int{}
		// The events from the database go one at a time, so one that is refused holds up the others from there.
		for ctx.Err() == nil {
			err := b.replayFor(undated{ctx}, name, sub, func(event Event) error {
				attempts = map[uint64]int{event.Seq: attempts[event.Seq] + 1}
				return send(shift.Work, event, attempts[event.Seq])
			})
			if err == nil || errors.Is(err, jetstream.ErrConsumerNotFound) {
				return
			}
			later, _ := errors.AsType[Later](err)
			_ = Sleep(ctx, max(later.Wait, time.Second)) // The loop's condition sees the context.
		}
	})
	b.broker.Consume(ctx, []string{eventsStream}, Queue{Name: name}, shift, func(msg *Message, delivery int) func(context.Context) error {
		return func(ctx context.Context) error { return send(ctx, eventOf(msg), delivery) }
	})
}

// NoteWebhookFailure keeps a receiver's last failure where every process can read it.
func (b *Bus) NoteWebhookFailure(ctx context.Context, name string, failure WebhookFailure) error {
	value, err := json.Marshal(storedFailure{failureFormat, failure})
	if err == nil {
		_, err = b.meters.Put(undated{ctx}, webhookPrefix+name, value)
	}
	return classify(err)
}

// Webhooks reports on every receiver that has a position, in order of name.
func (b *Bus) Webhooks(ctx context.Context) ([]Webhook, error) {
	ctx = undated{ctx}
	var webhooks []Webhook
	names := b.events.ConsumerNames(ctx)
	for consumer := range names.Name() {
		if name, ours := strings.CutPrefix(consumer, webhookPrefix); ours {
			webhooks = append(webhooks, Webhook{Name: name})
		}
	}
	if err := names.Err(); err != nil {
		return nil, err
	}
	slices.SortFunc(webhooks, func(a, b Webhook) int { return strings.Compare(a.Name, b.Name) })
	for i := range webhooks {
		if err := b.inspect(ctx, &webhooks[i]); err != nil {
			return nil, err
		}
	}
	return webhooks, nil
}

func (b *Bus) inspect(ctx context.Context, w *Webhook) error {
	info, err := b.webhookInfo(ctx, w.Name)
	if err != nil {
		return err
	}
	w.Backlog = Backlog{
		Queue: info.Name, Taken: info.NumAckPending, Paused: info.Paused, Pulls: info.NumWaiting,
		Waiting: int(info.NumPending), //nolint:gosec // a count of messages
	}
	if w.Waiting+w.Taken > 0 {
		if w.OldestSeq, w.Oldest, err = b.oldestEvent(ctx, info); err != nil {
			return err
		}
	}
	value, _, err := b.readFromLeader(ctx, metersBucket, info.Name)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	// One from before the position was made is that of an earlier receiver of this name.
	var stored storedFailure
	if json.Unmarshal(value, &stored) == nil && stored.Format == failureFormat && !stored.At.Before(info.Created) {
		w.Failure = &stored.WebhookFailure
	}
	return nil
}

// oldestEvent finds the first event that a consumer wants past all that it has finished with.
func (b *Bus) oldestEvent(ctx context.Context, info *jetstream.ConsumerInfo) (seq uint64, at time.Time, err error) {
	from := firstUnfinished(info)
	for _, filter := range info.Config.FilterSubjects {
		msg, err := b.events.GetMsg(ctx, from, jetstream.WithGetMsgSubject(filter))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			continue
		}
		if err != nil {
			return 0, at, err
		}
		if seq == 0 || msg.Sequence < seq {
			seq, at = msg.Sequence, msg.Time
		}
	}
	return seq, at, nil
}

func (b *Bus) webhookInfo(ctx context.Context, name string) (*jetstream.ConsumerInfo, error) {
	consumer, err := b.events.Consumer(ctx, webhookPrefix+name)
	if errors.Is(err, jetstream.ErrConsumerNotFound) || errors.Is(err, jetstream.ErrInvalidConsumerName) {
		return nil, fmt.Errorf("the receiver %.70q was %w: `gavel webhooks` lists them", name, ErrNotFound)
	}
	if err != nil {
		return nil, err
	}
	return consumer.CachedInfo(), nil
}

// SetWebhookPaused stops or restarts the sending to a receiver, in every process. Its events wait.
func (b *Bus) SetWebhookPaused(ctx context.Context, name string, paused bool) error {
	ctx = undated{ctx}
	info, err := b.webhookInfo(ctx, name)
	switch {
	case err != nil:
	case paused:
		_, err = b.events.PauseConsumer(ctx, info.Name, time.Now().AddDate(100, 0, 0))
	default:
		_, err = b.events.ResumeConsumer(ctx, info.Name)
	}
	return err
}

// MoveWebhook makes a receiver's next event the one at seq, and gives up on any before it.
func (b *Bus) MoveWebhook(ctx context.Context, name string, seq uint64) error {
	ctx = undated{ctx}
	info, err := b.webhookInfo(ctx, name)
	if err != nil {
		return err
	}
	ends, err := b.archiveEnds(ctx)
	if err != nil {
		return err
	}
	stream, err := b.streamInfo(ctx, eventsStream)
	switch {
	case err != nil:
	case seq < info.Config.OptStartSeq:
		err = fmt.Errorf("%s began at event %d: for earlier ones, remove it and start it again with `from`", name, info.Config.OptStartSeq)
	case seq <= ends.Event:
		err = fmt.Errorf("the events up to %d have moved to the archive: for those, remove %s and start it again with `from`", ends.Event, name)
	case seq > stream.State.LastSeq+1:
		// The events up to there would be skipped before they had happened.
		err = fmt.Errorf("there is no event %d: the next will be %d", seq, stream.State.LastSeq+1)
	default:
		_, err = b.events.ResetConsumerToSequence(ctx, info.Name, seq)
	}
	return err
}

// RemoveWebhook forgets a receiver's position, and so its backlog.
func (b *Bus) RemoveWebhook(ctx context.Context, name string) error {
	ctx = undated{ctx}
	info, err := b.webhookInfo(ctx, name)
	if err != nil {
		return err
	}
	return b.events.DeleteConsumer(ctx, info.Name)
}
