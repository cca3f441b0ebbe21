package client

import (
	"context"

	"github.com/gavel/gavel/pkg/ledger"
)

// Offer is one attempt at Submit, for a queue that does its own retrying. Given invalid, it rejects the case for
// that reason. A rejection is returned only once its event is published, and offers that share an attempt share one event.
func (c *Client) Offer(ctx context.Context, submitted ledger.Case, invalid error, attempt string) (Receipt, error) {
	return c.submit(ctx, submitted, invalid, attempt)
}
