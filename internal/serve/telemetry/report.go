package telemetry

import (
	"strings"

	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/ledger"
)

// What became of one delivery of a task.
const (
	resultCommitted = "committed"
	// resultDeferred means that no model could be reached, and the task will come again.
	resultDeferred = "deferred"
	// resultRepeated means that calls were paid for and their answer was not stored.
	resultRepeated = "repeated"
	resultSkipped  = "skipped"
)

func resultOf(r worker.Report) string {
	switch {
	case r.Outage != nil:
		return resultDeferred
	case r.Committed:
		return resultCommitted
	case r.Usage.Answered() > 0:
		return resultRepeated
	default:
		return resultSkipped
	}
}

// settles is true of one report for each time that a case stops. The loser of a race sees the same status.
func settles(r worker.Report) bool { return r.Committed && r.Status != ledger.Running }

// printable guards names that come from outside: invalid UTF-8 panics as a label, and fails a whole batch of spans.
func printable(name string) string { return strings.ToValidUTF8(name, "\uFFFD") }

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
