package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

// Progress is how far a run has come.
type Progress struct {
	Read, Done, Calls int
	Elapsed           time.Duration
	Queues            []bus.Backlog
}

// Line is for a log. Its last part says which roles have work, which moves even while no case ends.
func (p Progress) Line() string {
	var at []string
	for _, queue := range p.Queues {
		if tasks := queue.Waiting + queue.Taken; tasks > 0 && isRole(queue.Queue) {
			at = append(at, fmt.Sprint(queue.Queue, " ", tasks))
		}
	}
	return joinSet("  ",
		fmt.Sprintf("%d of %s", p.Done, Count(p.Read, "case")), p.Elapsed.Truncate(time.Second).String(),
		either(p.Calls > 0, Count(p.Calls, "call"), ""), either(len(at) > 0, "at "+strings.Join(at, ", "), ""))
}

func isRole(queue string) bool { return slices.Contains(ledger.Roles(), ledger.Role(queue)) }

// Bar is Line behind a bar, cut to a width in terminal cells.
func (p Progress) Bar(width int) string {
	cells := min(20, width/5)
	full := cells * p.Done / max(1, p.Read)
	line := "[" + strings.Repeat("#", full) + strings.Repeat("-", cells-full) + "] " + p.Line()
	return line[:min(len(line), width)]
}
