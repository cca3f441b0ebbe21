package eval

import (
	"cmp"
	"context"
	"iter"

	"github.com/gavel/gavel/internal/index"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

// Archive reads stored cases through an index that has caught up.
type Archive struct {
	Index  *index.Index
	Client *client.Client
}

// Log is a stored case's records.
type Log []ledger.Record

// Head is the case's last record.
func (l Log) Head() ledger.Record { return l[len(l)-1] }

// Case is the case as last amended, with the date that it was heard as of.
func (l Log) Case() Case { return Case{*l[l.Head().Ledger.Body].Case, l.Head().Ledger.AsOf()} }

// Labelled returns the case with a reviewer's verdict as its expected, if a person decided it.
func (l Log) Labelled() (ledger.Case, bool) {
	head, c := l.Head().Ledger, l.Case().Case
	if head.Resolution == nil || head.Status != ledger.Decided {
		return c, false
	}
	c.Expected = map[string]any{"decision": head.Verdict.Decision, "review": head.Resolution.Action}
	if head.Verdict.Outcome != "" {
		c.Expected["outcome"] = head.Verdict.Outcome
	}
	if len(head.Verdict.Outputs) > 0 {
		c.Expected["outputs"] = head.Verdict.Outputs
	}
	return c, true
}

// Logs yields the cases that match, but for any that has just been erased. An error ends it.
func (a Archive) Logs(ctx context.Context, filter index.Filter) iter.Seq2[Log, error] {
	return func(yield func(Log, error) bool) {
		for row, err := range a.Index.List(ctx, filter) {
			var log Log
			if err == nil {
				log, err = a.Client.In(cmp.Or(row.Namespace, ledger.Live)).Records(ctx, row.Playbook, row.ID)
			}
			if err == nil && log.Head().Ledger.Status == ledger.Erased {
				continue
			}
			if !yield(log, err) || err != nil {
				return
			}
		}
	}
}
