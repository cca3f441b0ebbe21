package caseview

import "github.com/gavel/gavel/pkg/ledger"

// checkTiming notes in the gate's report where the facts give no priority, or no start for the deadline.
func (d View) checkTiming(report *ledger.GateReport) {
	if d.ledger.Parent != nil || d.ledger.Shadows != nil {
		return
	}
	if _, told := d.book.PriorityOf(d.Case, d.ledger.AsOf()); !told {
		report.Unchecked = append(report.Unchecked, "the facts give this case no priority from 1 to 9, so it is queued as an ordinary one")
	}
	if _, told := d.book.DueOf(d.Case, d.ledger); !told {
		report.Unchecked = append(report.Unchecked, "the facts give no "+d.book.Deadline.From+", so the deadline counts from the submission")
	}
}
