package actions

import (
	"context"
	"net/http"
	"time"

	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

// What one process serves at once.
const (
	MaxWaits   = 1000
	MaxStreams = 100
	MaxUploads = 4
	maxExports = 8
)

// slots bounds something that callers hold for a while. One too many is refused, not queued.
type slots struct {
	taken chan struct{}
	what  string
}

func newSlots(count int, what string) slots { return slots{make(chan struct{}, count), what} }

func (s slots) take() (release func(), err error) {
	select {
	case s.taken <- struct{}{}:
		return func() { <-s.taken }, nil
	default:
		return nil, refuse(http.StatusTooManyRequests, "", "this process is at its limit of %d %s", cap(s.taken), s.what)
	}
}

// within returns a context that ends after d, when the process drains, or when the caller's rights end or change.
func (c *Service) within(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	ctx, leave := CallerOf(ctx).While(ctx)
	ctx, cancel := context.WithTimeout(ctx, d)
	stop := context.AfterFunc(c.draining, cancel)
	return ctx, func() { stop(); cancel(); leave() }
}

// Wait is one request's leave to wait for cases. Take it before acting, so that a refusal changes nothing.
type Wait struct {
	service *Service
	longest time.Duration
	// End must be called once.
	End func()
}

// Wait gives leave to wait for up to d, which may be zero.
func (c *Service) Wait(d time.Duration) (wait Wait, err error) {
	wait = Wait{service: c, longest: d, End: func() {}}
	if d > 0 {
		wait.End, err = c.waits.take()
	}
	return wait, err
}

// Result returns a case once it stops running, or as it stands when the wait is over.
func (w Wait) Result(ctx context.Context, ref ledger.Ref) (ledger.Result, error) {
	cases := w.service.client.In(ref.Namespace)
	if w.longest > 0 {
		waiting, cancel := w.service.within(ctx, w.longest)
		defer cancel()
		if result, err := cases.Await(waiting, ref.Playbook, ref.ID); err == nil || waiting.Err() == nil {
			return result, err
		}
	}
	return cases.Get(ctx, ref.Playbook, ref.ID)
}

// Batch adds to each row the result that its case reaches within the wait.
func (w Wait) Batch(ctx context.Context, batch *Batch) error {
	if w.longest == 0 {
		return nil
	}
	deadline := time.Now().Add(w.longest)
	for i := range batch.Rows {
		row := &batch.Rows[i]
		if row.Status == ledger.Rejected {
			continue
		}
		w.longest = time.Until(deadline)
		result, err := w.Result(ctx, row.Ref())
		if err != nil {
			return err
		}
		row.Status, row.Result = result.Status, &result
	}
	return nil
}

// Stream is one subscriber's place in the events.
type Stream struct {
	service *Service
	places  places
	// After is the sequence that the stream starts behind.
	After uint64
	// End must be called once.
	End func()
}

// Stream starts behind the event whose Place is after or, if that is empty, behind the newest.
func (c *Service) Stream(ctx context.Context, after string) (stream Stream, err error) {
	stream = Stream{service: c, places: c.placesFor(ctx)}
	if stream.After, err = c.bus.LastEvent(ctx); err == nil && after != "" {
		stream.After, err = stream.places.read(after, stream.After)
	}
	if err == nil {
		stream.End, err = c.streams.take()
	}
	return stream, err
}

// Place is the id by which the subscriber knows the event with a sequence.
func (s Stream) Place(seq uint64) string { return s.places.write(seq) }

// Events delivers the caller's events in order for up to d. The channel closes at the end, or on a fault of the store.
func (s Stream) Events(ctx context.Context, sub client.Subscription, d time.Duration) <-chan client.Event {
	events := make(chan client.Event)
	sub.From = s.After + 1
	go func() {
		defer close(events)
		ctx, cancel := s.service.within(ctx, d)
		defer cancel()
		err := s.service.client.Subscribe(ctx, sub, func(event client.Event) error {
			if allowed, err := s.service.mayHear(ctx, event); !allowed {
				return err
			}
			select {
			case events <- event:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
		if ctx.Err() == nil {
			s.service.opts.Log.Warn().Err(err).Msg("an event stream ended early")
		}
	}()
	return events
}
