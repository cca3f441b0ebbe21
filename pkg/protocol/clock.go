package protocol

import (
	"time"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// countWork charges a time budget with the time that a record's step ran, and not with the wait before it.
// Parallel seats overlap, so none is charged for more than the time since the record before.
func countWork(book *playbook.Playbook, head ledger.Record, record *ledger.Record) {
	if book.Budget.Case.Time > 0 && !head.Ledger.Spent.Since.IsZero() {
		ran := max(0, min(time.Duration(record.Turn.TookMS)*time.Millisecond, record.At.Sub(head.At)))
		record.Ledger.Spent.Since = record.At.Add(-head.Worked() - ran)
	}
}

// hasWorked sets how much of its time budget a case has used at a record.
func hasWorked(record *ledger.Record, worked time.Duration) {
	if worked > 0 {
		record.Ledger.Spent.Since = record.At.Add(-worked)
	}
}
