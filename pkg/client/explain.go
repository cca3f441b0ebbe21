package client

import (
	"context"

	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/rules"
)

// Explain gives, from a case's Records, the working of its verdict or leaning and what would change it.
// It is nil unless rules gave that.
func (c *Client) Explain(ctx context.Context, records []ledger.Record) (*rules.Explanation, error) {
	head := records[len(records)-1]
	if head.Ledger.Verdict == nil || head.Ledger.Verdict.Rule == nil {
		return nil, nil
	}
	book, err := c.playbooks.Version(ctx, head.PlaybookVersion)
	if err != nil {
		return nil, err
	}
	return caseview.Of(book, *records[head.Ledger.Body].Case, head.Ledger).Explain(), nil
}
