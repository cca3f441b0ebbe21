package client

import (
	"context"
	"maps"
	"reflect"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

// resubmit amends a blocked case with its corrected submission.
func (c *Client) resubmit(ctx context.Context, head bus.Entry, submitted ledger.Case, fingerprint string) error {
	if err := submitted.Validate(); err != nil {
		return rejection{err}
	}
	history, err := c.bus.History(ctx, head)
	if err != nil {
		return err
	}
	body := *history[head.Ledger.Body].Case
	record, err := c.revise(ctx, head, protocol.Revision{
		Before: body, After: corrected(body, submitted, suppliedByHand(history)), Resubmitted: fingerprint, Act: ledger.Act{By: c.submitter, Reason: "submitted again, corrected"},
	})
	if err != nil {
		return err
	}
	if c.unwritten != nil {
		*c.unwritten = record
		return nil
	}
	_, err = c.bus.Append(ctx, head.Key, head.Seq, record)
	return unlessTooLarge(err)
}

// corrected is the submission, with what it leaves out of the case's exhibits, metadata and facts supplied by hand.
func corrected(body, submitted ledger.Case, byHand map[string]bool) ledger.Case {
	given, kept := submitted.Leaves(), body.Leaves()
	maps.DeleteFunc(kept, func(path string, _ any) bool { return !byHand[path] || given[path] != nil })
	metadata := map[string]any{}
	maps.Copy(metadata, body.Metadata)
	maps.Copy(metadata, submitted.Metadata)
	amendment := ledger.Amendment{Facts: kept, Evidence: submitted.Evidence}
	submitted.Playbook, submitted.Evidence, submitted.Metadata = body.Playbook, body.Evidence, metadata
	return submitted.Amended(amendment)
}

// suppliedByHand holds the paths of the facts that came by Amend, which a sheet knows nothing of.
func suppliedByHand(history []bus.Entry) map[string]bool {
	paths := map[string]bool{}
	var before map[string]any
	for _, entry := range history {
		if entry.Case == nil {
			continue
		}
		after := entry.Case.Leaves()
		for path, value := range after {
			if !reflect.DeepEqual(value, before[path]) {
				paths[path] = entry.N > 0 && entry.Resubmitted == ""
			}
		}
		before = after
	}
	return paths
}
