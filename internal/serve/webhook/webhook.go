// Package webhook sends events to the operator's receivers, signed to the Standard Webhooks specification.
//
// Each receiver has a consumer of its own on the event stream, and that is all of its state:
// an event is acknowledged once the receiver has taken it, and comes again until then.
package webhook

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/pkg/bus"
)

// pace spaces the attempts. Both waits start at first and double.
type pace struct {
	first time.Duration
	// longestRetry bounds the wait of one event, and longestRest that of a slot while the receiver is down.
	longestRetry, longestRest time.Duration
}

var usualPace = pace{first: 5 * time.Second, longestRetry: time.Hour, longestRest: time.Minute}

// wait is cut by up to a fifth, so that events that failed together do not return together.
func (p pace) wait(failures int, longest time.Duration) time.Duration {
	wait := min(p.first<<min(max(failures-1, 0), 20), longest)
	return wait - rand.N(wait/5+1) //nolint:gosec // jitter
}

// Options is what the receivers share.
type Options struct {
	// Drain is how long requests under way may take once sending stops.
	Drain time.Duration
	Log   zerolog.Logger
}

// Start returns once every receiver has its position, so that none misses a later event.
// It sends until ctx ends or stop is called. stop waits for the requests under way.
func Start(ctx context.Context, b *bus.Bus, receivers []Receiver, opts Options) (stop func(), err error) {
	return usualPace.start(ctx, b, receivers, opts)
}

func (p pace) start(ctx context.Context, b *bus.Bus, receivers []Receiver, opts Options) (stop func(), err error) {
	for _, r := range receivers {
		if err := b.OpenWebhook(ctx, r.wants); err != nil {
			return nil, fmt.Errorf("cannot start the webhook %s: %w", r.name, err)
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	work, abort := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(opts.Drain, abort) })
	var running sync.WaitGroup
	for _, r := range receivers {
		s := &sender{Receiver: r, pace: p, bus: b, client: r.newClient(), log: opts.Log.With().Str("webhook", r.name).Logger()}
		if r.inTheClear() {
			s.log.Warn().Msg("the URL is not https, so results cross the network unencrypted")
		}
		running.Go(func() { s.serve(ctx, work) })
	}
	return func() {
		cancel()
		running.Wait()
		abort()
	}, nil
}

// sender serves one receiver in one process.
type sender struct {
	Receiver
	pace   pace
	bus    *bus.Bus
	client *http.Client
	log    zerolog.Logger
	// overloads counts the signs of overload since the receiver last gave any other reply.
	overloads atomic.Int64
	// reported is the second in which a failure was last reported.
	reported atomic.Int64
}

func (s *sender) serve(ctx, work context.Context) {
	defer s.client.CloseIdleConnections()
	s.log.Info().Str("host", s.url.Host).Msg("sending webhooks")
	s.bus.ServeWebhook(ctx, s.wants, bus.Shift{Work: work, Slots: s.concurrency}, func(work context.Context, event bus.Event, attempt int) error {
		failed := s.post(work, s.client, event)
		if failed == nil || !failed.overloaded() {
			s.overloads.Store(0)
		}
		if failed == nil {
			// A crash here sends the event again, under the same webhook-id.
			return nil
		}
		if err := work.Err(); err != nil {
			return err
		}
		s.report(work, event, attempt, *failed)
		if failed.status == http.StatusGone {
			return s.retire(work)
		}
		due := time.Now().Add(max(s.pace.wait(attempt, s.pace.longestRetry), failed.retryAfter))
		if failed.overloaded() {
			s.rest(ctx, failed.retryAfter)
		}
		return bus.Later{Wait: time.Until(due)}
	})
}

// rest keeps a slot idle, so that a receiver that is down gets a few probes and not its whole backlog.
func (s *sender) rest(ctx context.Context, asked time.Duration) {
	rounds := (int(s.overloads.Add(1)) + s.concurrency - 1) / s.concurrency
	_ = bus.Sleep(ctx, max(s.pace.wait(rounds, s.pace.longestRest), min(asked, s.pace.longestRest))) // Stopping ends the rest.
}

// retire obeys 410 Gone, and keeps the events in case it was a mistake.
func (s *sender) retire(ctx context.Context) error {
	if err := s.bus.SetWebhookPaused(ctx, s.name, true); err != nil {
		return err
	}
	s.log.Error().Msgf("the receiver says that it is gone, so it is paused; `gavel webhooks resume %s` starts it again", s.name)
	return bus.Later{}
}

// report tells of one failure a second at most, since each report is a write to the store.
func (s *sender) report(ctx context.Context, event bus.Event, attempt int, failed failure) {
	now := time.Now().UTC()
	if s.reported.Swap(now.Unix()) == now.Unix() && failed.status != http.StatusGone {
		return
	}
	s.log.Warn().Uint64("seq", event.Seq).Int("attempt", attempt).Str("cause", failed.cause).Msg("the event was not taken, and will be sent again")
	if err := s.bus.NoteWebhookFailure(ctx, s.name, bus.WebhookFailure{At: now, Seq: event.Seq, Attempt: attempt, Cause: failed.cause}); err != nil {
		s.log.Warn().Err(err).Msg("the failure was not stored")
	}
}
