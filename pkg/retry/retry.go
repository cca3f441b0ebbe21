// Package retry repeats what may pass, with growing waits.
package retry

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// Policy says how long to go on. With neither For nor Tries, that is until the context ends.
type Policy struct {
	// The wait doubles from First to Longest, give or take the fraction Jitter.
	First, Longest time.Duration
	Jitter         float64
	For            time.Duration
	Tries          uint
	// Lasting reports whether another attempt would meet the same error.
	Lasting func(error) bool
	// Notify, if set, is told of each error that will be followed by another attempt.
	Notify backoff.Notify
}

// Value returns what the last attempt did. Its error is the context's too, if that cut the attempts short.
func Value[T any](ctx context.Context, p Policy, attempt func() (T, error)) (T, error) {
	waits := &backoff.ExponentialBackOff{InitialInterval: p.First, MaxInterval: p.Longest, Multiplier: 2, RandomizationFactor: p.Jitter}
	value, err := backoff.Retry(ctx, func() (T, error) {
		value, err := attempt()
		if err != nil && p.Lasting(err) {
			err = backoff.Permanent(err)
		}
		return value, err
	}, backoff.WithBackOff(waits), backoff.WithMaxElapsedTime(p.For), backoff.WithMaxTries(p.Tries), backoff.WithNotify(p.Notify))
	stopped := backoff.AsRetryError(err)
	switch {
	case stopped == nil:
		return value, nil
	case errors.Is(stopped.Cause, context.Cause(ctx)) && !errors.Is(stopped.LastErr, ctx.Err()):
		return value, fmt.Errorf("%w, after: %v", ctx.Err(), stopped.LastErr) //nolint:errorlint // It might have passed, so callers must not act on it.
	}
	return value, stopped.LastErr
}

// Do is Value for an attempt that returns only an error.
func Do(ctx context.Context, p Policy, attempt func() error) error {
	_, err := Value(ctx, p, func() (struct{}, error) { return struct{}{}, attempt() })
	return err
}
