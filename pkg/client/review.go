package client

import (
	"cmp"
	"context"
	"reflect"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

// Review resolves a held case. Of two reviews at once, one is stored, and the
// other gets an ErrWrongStatus that names its reviewer.
// A verdict that needs more approvals stays held, and its result's Approval says how many.
func (c *Client) Review(ctx context.Context, playbook, id string, resolution ledger.Resolution) (ledger.Result, error) {
	var seen *ledger.Ledger
	return c.actAndReport(ctx, playbook, id, func(head bus.Entry) (ledger.Record, error) {
		if seen = cmp.Or(seen, &head.Ledger); resolution.Action == ledger.Uphold && head.Ledger.Status == ledger.NeedsReview && !reflect.DeepEqual(seen.Verdict, head.Ledger.Verdict) {
			return ledger.Record{}, wrongStatus("another verdict has just been proposed: read it before you uphold it")
		}
		book, err := c.playbooks.Version(ctx, head.PlaybookVersion)
		if err != nil {
			return ledger.Record{}, err
		}
		body, err := c.bus.Body(ctx, head)
		if err != nil && head.Ledger.Status == ledger.NeedsReview {
			return ledger.Record{}, err
		}
		record, err := protocol.Review(book, head.Record, body, resolution, c.bus.Now())
		return record, unlessWrongStatus(err)
	})
}
