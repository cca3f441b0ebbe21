package protocol

import (
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

// hasWorked sets how much of its time budget a case has used at a record.
func hasWorked(record *ledger.Record, worked time.Duration) {
	if worked > 0 {
		record.Ledger.Spent.Since = record.At.Add(-worked)
	}
}
