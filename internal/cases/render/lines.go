package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

const shownReason = 100

// Heading goes above the lines of Row.
func Heading() string { return tableLine("CHANGED", "PLAYBOOK", "ID", "STATUS", "OUTCOME OR REASON") }

// Row describes a listed case in one line.
func Row(row index.Row) string {
	if row.Replaced {
		row.Outcome = joinSet(", ", row.Outcome, joinSet(" by ", "replaced", row.InForce))
	}
	detail := joinSet("; ", timing(row.Timing, row.Status), cmp.Or(row.Outcome, strings.Join(row.Reasons, "; ")))
	return tableLine(clock(row.At), row.Playbook, row.ID, string(row.Status), detail)
}

// Held describes a held case with every reason in full.
func Held(row index.Row) string {
	var p page
	p.line(0, "%s  playbook %s, held since %s", row.ID, row.Playbook, joinSet(", ", clock(row.At), timing(row.Timing, row.Status)))
	for _, reason := range row.Reasons {
		p.line(1, "- %s", reason)
	}
	return p.String()
}

// Event describes an event in one line.
func Event(event client.Event) (string, error) {
	var body struct {
		ledger.Result
		Reason string `json:"reason"`
	}
	if err := json.Unmarshal(event.Body, &body); err != nil {
		return "", fmt.Errorf("event %d is unreadable: %w", event.Seq, err)
	}
	detail := cmp.Or(choice(body.Outcome, body.Outputs), body.Reason, strings.Join(body.Reasons, "; "))
	switch event.Type {
	case ledger.EventOverdue:
		detail = "was due " + clock(body.Due)
	case ledger.EventErased:
		body.ID, detail = body.Erasure.Key, joinSet(": ", body.Erasure.By, body.Erasure.Reason)
	case ledger.EventRoutePaused, ledger.EventRouteResumed:
		var state ledger.RouteState
		_ = json.Unmarshal(event.Body, &state) // It has just been read once.
		detail = RouteState(state)
	}
	return column(fmt.Sprint(event.Seq), 6) + tableLine(clock(body.At), event.Playbook, body.ID, string(event.Type), detail), nil
}

// Columns have fixed widths, so that lines can be printed as they come.
func tableLine(at, playbook, id, status, detail string) string {
	line := column(at, len(time.DateTime)) + column(playbook, 10) + column(id, 16) + column(status, 12) + column(words.Clip(detail, shownReason), 0)
	return strings.TrimRight(line, " ") + "\n"
}

func clock(at time.Time) string { return at.Local().Format(time.DateTime) }
