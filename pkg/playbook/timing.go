package playbook

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

// Deadline says by when a case should be decided.
type Deadline struct {
	// After is as it was written, such as 48h or 14d.
	After string `json:"after,omitempty"`
	// From names the date to count from. Empty means the submission.
	From string `json:"from,omitempty"`
}

var (
	inDays  = regexp.MustCompile(`^(\d{1,4})(?:d|days?)$`)
	inHours = regexp.MustCompile(`hours?$`)
	// lastDue is the latest time that JSON can hold. Some systems write that day for "never".
	lastDue = time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)
)

// allowed reads After as calendar days or as a duration. Both are 0 if it is neither.
func (d Deadline) allowed() (days int, span time.Duration) {
	text := strings.ToLower(strings.ReplaceAll(d.After, " ", ""))
	if match := inDays.FindStringSubmatch(text); match != nil {
		days, _ = strconv.Atoi(match[1]) // It is a few digits.
		return days, 0
	}
	span, _ = time.ParseDuration(inHours.ReplaceAllString(text, "h")) // An error gives 0.
	return 0, max(0, span)
}

func (s *source) compileTiming(p *Playbook) {
	if days, span := p.Deadline.allowed(); days == 0 && span == 0 && (s.has("deadline") || p.Deadline != Deadline{}) {
		s.fail(keyPath{"deadline", "after"}, "give the time that a case may take, in whole days or as a duration, such as 14d, 48h or 1h30m")
	}
	if p.checker == nil {
		return
	}
	var err error
	if p.Priority != "" {
		p.priority, err = p.checker.CompilePriority(p.Priority)
		s.failAll(keyPath{"priority"}, err)
	}
	if p.Deadline.From != "" {
		p.deadlineFrom, err = p.checker.CompileDay(p.Deadline.From)
		s.failAll(keyPath{"deadline", "from"}, err)
	}
}

// PriorityOf is 0 if the playbook has no priorities. A case whose facts do not tell is ordinary.
func (p *Playbook) PriorityOf(c ledger.Case, asOf time.Time) (priority int, told bool) {
	if p.priority == nil {
		return 0, true
	}
	if priority, told = p.checker.Priority(p.priority, c, asOf); !told {
		return ledger.Ordinary, false
	}
	return priority, true
}

// DueOf is zero if the playbook has no deadline. A case whose facts do not tell the date counts from its submission.
// So does a successor, since its forerunner has used the time up.
func (p *Playbook) DueOf(c ledger.Case, l ledger.Ledger) (due time.Time, told bool) {
	if p.Deadline.After == "" {
		return time.Time{}, true
	}
	start, told := p.checker.Local(l.Submitted), true
	if p.deadlineFrom != nil && l.Supersedes == "" {
		var day time.Time
		if day, told = p.checker.DayStart(p.deadlineFrom, c, l.AsOf()); told {
			start = day
		}
	}
	days, span := p.Deadline.allowed()
	if days > 0 {
		start = start.AddDate(0, 0, days)
	}
	if due = start.Add(span).UTC(); due.After(lastDue) {
		due = lastDue
	}
	return due, told
}
