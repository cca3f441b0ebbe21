package eval

import (
	"cmp"
	"context"
	"iter"

	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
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
func (l Log) Case() Case {
	return Case{Case: *l[l.Head().Ledger.Body].Case, AsOf: l.Head().Ledger.AsOf()}
}

// Carried returns the case with its findings, which stand unless their question has changed and are not argued again.
func (l Log) Carried() Case {
	c, head := l.Case(), l.Head().Ledger
	if head.Route == playbook.ByRules {
		c.Inquiry = ledger.Inquiry{Findings: map[string]ledger.Found{}, Searched: true}
		for name, f := range head.Findings {
			f.Carried = true
			c.Inquiry.Findings[name] = f
		}
	}
	return c
}

// Labelled returns the case with a reviewer's verdict as its expected, if a person decided it or answered a finding.
func (l Log) Labelled() (ledger.Case, bool) {
	head, c := l.Head().Ledger, l.Case().Case
	found := map[string]any{}
	for name, f := range head.Findings {
		if f.By == ledger.ByReview {
			found[name] = f.Answer
		}
	}
	if head.Resolution == nil && len(found) == 0 || head.Status != ledger.Decided {
		return c, false
	}
	c, whole := c.AsText()
	if !whole {
		return c, false
	}
	c.Expected = map[string]any{"decision": head.Verdict.Decision, "review": cmp.Or(head.Resolution, &ledger.Resolution{Action: ledger.Find}).Action}
	if len(found) > 0 {
		c.Expected["found"] = found
	}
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
