package bus

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/pkg/retry"
)

// replayKey, in a durable consumer's metadata, is the next event that it needs from the database. Those from its OptStartSeq on are the stream's.
const replayKey = "gavel.replay"

var outlastArchive = retry.Policy{First: pullRetry, Longest: archivePause, Lasting: func(err error) bool { return !errors.Is(err, ErrArchiveDown) }}

// replay hands over the database's events from sub.From until a sequence, and moves sub.From past each that is handled.
func (b *Bus) replay(ctx context.Context, sub *Subscription, until uint64, handle func(Event) error) error {
	for sub.From < until {
		page, err := retry.Value(ctx, outlastArchive, func() ([]ArchivedEvent, error) { return b.archivedEvents(ctx, EventQuery{From: sub.From}) })
		if len(page) == 0 {
			return err
		}
		for _, stored := range page {
			if stored.Seq >= until {
				return nil
			}
			if event := eventOf(stored.message()); stored.Key != "" && sub.wants(event.Type, event.Playbook) {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := handle(event); err != nil {
					return err
				}
			}
			sub.From = stored.Seq + 1
		}
	}
	return nil
}

// seam returns the first sequence, from one on, that a consumer which exists already is sure to find in the stream.
func (b *Bus) seam(ctx context.Context, from uint64) (uint64, error) {
	// A stream that reaches back to a recent event needs no database, which may be down.
	info, err := b.streamInfo(ctx, eventsStream)
	if err != nil || from > info.State.LastSeq {
		return from, err
	}
	if first, err := b.broker.Next(ctx, eventsStream, ">", from); err == nil && info.State.FirstSeq <= from && info.TimeStamp.Sub(first.Time) < b.recently() {
		return from, nil
	}
	ends, err := retry.Value(ctx, outlastArchive, func() (Ends, error) { return b.archiveEnds(ctx) })
	return max(from, ends.Event+1), err
}

// replayFor gives a durable consumer what it was promised from the database. Its position is saved each second, and at the end.
func (b *Bus) replayFor(ctx context.Context, name string, sub Subscription, handle func(Event) error) error {
	lease := b.Lease("replay " + name)
	defer lease.Release(ctx)
	for {
		consumer, err := b.events.Consumer(ctx, name)
		if err != nil {
			return err
		}
		config := consumer.CachedInfo().Config
		if sub.From, err = strconv.ParseUint(config.Metadata[replayKey], 10, 64); err != nil {
			return nil // It has nothing to replay.
		}
		if !lease.Held(ctx) {
			if err := Sleep(ctx, time.Second); err != nil {
				return err
			}
			continue
		}
		began, handled := time.Now(), false
		err = b.replay(ctx, &sub, config.OptStartSeq, func(event Event) error {
			if handled && time.Since(began) > time.Second {
				return errSavePosition
			}
			handled = true
			return handle(event)
		})
		if config.Metadata[replayKey] = strconv.FormatUint(sub.From, 10); err == nil {
			delete(config.Metadata, replayKey)
		}
		_, unsaved := b.events.UpdateConsumer(undated{context.WithoutCancel(ctx)}, config)
		if errors.Is(err, errSavePosition) {
			if err = unsaved; err == nil {
				continue
			}
		}
		return cmp.Or(err, unsaved)
	}
}

var errSavePosition = errors.New("time to save the position")

// createDurable makes a consumer that starts at the seam, and notes what it needs from before that.
func (b *Bus) createDurable(ctx context.Context, from uint64, config jetstream.ConsumerConfig) (consumer jetstream.Consumer, _ error) {
	for {
		seam, err := b.seam(ctx, from)
		switch {
		case err != nil:
			return nil, err
		case consumer == nil:
		case seam <= config.OptStartSeq:
			return consumer, nil
		default:
			// More events were on their way out before the consumer could hold them.
			if err := b.events.DeleteConsumer(ctx, config.Durable); err != nil {
				return nil, err
			}
		}
		if config.OptStartSeq = seam; seam > from {
			config.Metadata = map[string]string{replayKey: strconv.FormatUint(from, 10)}
		}
		if consumer, err = b.events.CreateOrUpdateConsumer(ctx, config); err != nil {
			return nil, err
		}
	}
}
