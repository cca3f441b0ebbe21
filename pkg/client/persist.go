package client

import (
	"context"
	"fmt"
	"time"

	"github.com/gavel/gavel/pkg/retry"
)

var persistence = retry.Policy{First: 5 * time.Millisecond, Longest: time.Second, For: patience, Lasting: lasting}

// unanswered explains an error that outlasted the client's patience.
func unanswered(ctx context.Context, err error) error {
	if err == nil || lasting(err) || ctx.Err() != nil {
		return err
	}
	return fmt.Errorf("NATS did not answer for %s: %w", patience, err)
}
