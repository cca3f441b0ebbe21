package client

import (
	"context"
	"errors"
	"time"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

// Review resolves a held case. Of two reviews at once, one is stored, and the
// other gets an ErrWrongStatus that names its reviewer.
func (c *Client) Review(ctx context.Context, playbook, id string, resolution ledger.Resolution) (ledger.Result, error) {
	return c.actAndReport(ctx, playbook, id, func(head bus.Entry) (ledger.Record, error) {
		book, err := c.playbooks.Version(ctx, head.PlaybookVersion)
		if err != nil {
			return ledger.Record{}, err
		}
		body, err := c.bus.Body(ctx, head)
		if err != nil && head.Ledger.Status == ledger.NeedsReview {
			return ledger.Record{}, err
		}
		record, err := protocol.Review(book, head.Record, body, resolution, time.Now())
		if err != nil && !errors.Is(err, ErrWrongStatus) {
			err = rejection{err}
		}
		return record, err
	})
}
