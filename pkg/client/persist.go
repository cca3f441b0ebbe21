package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/retry"
)

// patience is how long a call outlasts trouble with NATS, such as an election.
const patience = 30 * time.Second

var persistence = retry.Policy{First: 5 * time.Millisecond, Longest: time.Second, For: patience, Lasting: lasting}

// persist repeats an attempt that is safe to repeat, for as long as its error may pass.
func persist[T any](ctx context.Context, attempt func() (T, error)) (T, error) {
	value, err := retry.Value(ctx, persistence, attempt)
	return value, unanswered(ctx, err)
}

// unanswered explains an error that outlasted the client's patience.
func unanswered(ctx context.Context, err error) error {
	if err == nil || lasting(err) || errors.Is(err, bus.ErrArchiveDown) || ctx.Err() != nil {
		return err
	}
	return fmt.Errorf("NATS did not answer for %s: %w", patience, err)
}

func lasting(err error) bool {
	for _, kind := range []error{ErrRejected, ErrNotFound, ErrWrongStatus} {
		if errors.Is(err, kind) {
			return true
		}
	}
	return bus.Lasting(err)
}
