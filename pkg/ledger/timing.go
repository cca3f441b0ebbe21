package ledger

import (
	"cmp"
	"time"
)

// The priorities run from MostUrgent to LeastUrgent. A case whose playbook gives none is Ordinary.
const (
	MostUrgent  = 1
	Ordinary    = 5
	LeastUrgent = 9
)

// StepOverdue stores only that a case is past its deadline.
const StepOverdue Step = "overdue"

// Timing says how soon a case is wanted.
type Timing struct {
	// Priority is 0 where the playbook gives none.
	Priority int       `json:"priority,omitempty" jsonschema:"From 1, the most urgent, to 9. A case that has none counts as 5."`
	Due      time.Time `json:"due,omitzero" jsonschema:"When the case should be decided, by the playbook's deadline."`
	// Overdue is set by the record that publishes EventOverdue, and stays set.
	Overdue bool `json:"overdue,omitempty" jsonschema:"Set once the case has had its overdue event."`
}

// Urgency is the priority by which the case is queued.
func (t Timing) Urgency() int { return cmp.Or(t.Priority, Ordinary) }

// Late reports whether the case is unfinished past its deadline.
func (l Ledger) Late(now time.Time) bool {
	return !l.Due.IsZero() && now.After(l.Due) && !l.Status.Final()
}

// Overdue is the body of an overdue event.
type Overdue struct {
	ID              string    `json:"id"`
	Playbook        string    `json:"playbook"`
	PlaybookVersion string    `json:"playbook_version"`
	Team            string    `json:"team,omitempty"`
	Priority        int       `json:"priority,omitempty"`
	Due             time.Time `json:"due"`
	// CaseStatus is not called status, so that no subscriber takes this event for a verdict.
	CaseStatus Status         `json:"case_status" jsonschema:"Where the case stood when the event was stored. It may have just been finished, late."`
	Metadata   map[string]any `json:"metadata,omitempty"`
	At         time.Time      `json:"at"`
}

func (r Record) overdue(metadata map[string]any) Overdue {
	l := r.Ledger
	return Overdue{
		ID: r.ID, Playbook: r.Playbook, PlaybookVersion: r.PlaybookVersion, Team: l.Team,
		Priority: l.Priority, Due: l.Due, CaseStatus: l.Status, Metadata: metadata, At: r.At,
	}
}
