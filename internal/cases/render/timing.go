package render

import (
	"fmt"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

// timing gives a priority that is not ordinary, and the due time of a case that is open or was late.
func timing(t ledger.Timing, status ledger.Status) string {
	var priority, due string
	if t.Urgency() != ledger.Ordinary {
		priority = fmt.Sprint("priority ", t.Priority)
	}
	switch {
	case t.Due.IsZero():
	case status.Final():
		due = either(t.Overdue, "was overdue", "")
	default:
		due = either(time.Now().After(t.Due), "overdue since ", "due ") + clock(t.Due)
	}
	return joinSet(", ", priority, due)
}
