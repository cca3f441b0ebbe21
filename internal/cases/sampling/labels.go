package sampling

import (
	"context"
	"errors"

	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

// Labels yields each audited case, oldest answer first, with its auditor's answer as what is expected.
// It leaves out those that the auditor could not decide, and those with pictures. An empty playbook means all.
func (r Reader) Labels(ctx context.Context, playbook string, yield func(ledger.Case) error) error {
	filter := answered(playbook)
	filter.OldestFirst = true
	for row, err := range r.Index.List(ctx, filter) {
		if err != nil {
			return err
		}
		answer := row.Sample.Comparison.Answer
		if answer.Undecidable {
			continue
		}
		records, err := r.Client.Records(ctx, row.Playbook, row.Sample.Comparison.Released.ID)
		if errors.Is(err, client.ErrNotFound) || err == nil && records[0].Ledger.Status == ledger.Erased {
			continue // It has gone since it was listed.
		}
		if err != nil {
			return err
		}
		c, whole := records[records[len(records)-1].Ledger.Body].Case.AsText()
		if !whole {
			continue
		}
		c.Supersedes, c.Expected = "", map[string]any{}
		if answer.Outcome != "" {
			c.Expected["outcome"] = answer.Outcome
		}
		if len(answer.Outputs) > 0 {
			c.Expected["outputs"] = answer.Outputs
		}
		if err := yield(c); err != nil {
			return err
		}
	}
	return nil
}
