package worker

import (
	"context"
	"time"
)

// stopwatch times one step against the case's time budget. It leaves out
// the wait for a rate limit, a call that met an outage, and the wait after that.
type stopwatch struct {
	used, left time.Duration
	// lap is when the present stretch began, and is zero while the step waits.
	lap time.Time
	// alarm is nil where there is no time budget.
	alarm *time.Timer
}

// start returns a context that ends when the limit, of which some is worked off, is reached. A limit of zero is none.
func (s *stopwatch) start(ctx context.Context, limit, worked time.Duration) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	s.left, s.lap = limit-worked, time.Now()
	if limit > 0 {
		spent := func() { cancel(overBudget("the case's time budget of " + limit.String() + " is spent")) }
		if s.alarm = time.AfterFunc(s.left, spent); s.left <= 0 {
			spent()
		}
	}
	return ctx, func() {
		s.pause()
		cancel(nil)
	}
}

func (s *stopwatch) resume() {
	if s.lap = time.Now(); s.alarm != nil {
		s.alarm.Reset(s.left - s.used)
	}
}

// pause counts the present stretch, and stops the clock.
func (s *stopwatch) pause() {
	if !s.lap.IsZero() {
		s.used += time.Since(s.lap)
	}
	s.forget()
}

// forget stops the clock without counting the present stretch.
func (s *stopwatch) forget() {
	if s.lap = (time.Time{}); s.alarm != nil {
		s.alarm.Stop()
	}
}
