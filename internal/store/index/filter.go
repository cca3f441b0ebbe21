package index

import (
	"math"
	"strings"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

// Filter picks cases. A zero field picks all, and the others must all match.
type Filter struct {
	// Namespace is ledger.Live for real cases.
	Namespace                   string
	Playbook, Team, ID, Outcome string
	// Children adds the cases that those in Namespace have opened.
	Children bool
	// Statuses matches a case in any of them.
	Statuses []ledger.Status
	// Metadata maps dotted paths to values. A list matches by any item, and a number or a boolean by its text.
	Metadata map[string]string
	// Facts is like Metadata, and matches a fact as it was written or as the gate read it, in any case of letters.
	Facts map[string]string
	// IDContains is part of an id, with A to Z in either case.
	IDContains string
	// Keys, unless nil, has the only cases that can match.
	Keys []string
	// Rule is the number of the rule that gave the verdict.
	Rule int
	// Cites is a source among a decided case's verified citations, such as
	// policy:3.2. A source that was split is found by any of its #n passages.
	// A clause also finds each verdict in which a person cited none.
	Cites string
	// Version is a playbook's, and Supersedes the id of another case.
	Version, Supersedes string
	// Reason is text that one of the reasons holds, letter for letter.
	Reason    string
	Retryable bool
	// Current leaves out a case that another, not since cancelled, supersedes.
	Current bool
	// InForce picks the verdicts that no later one has replaced.
	InForce bool
	// Overdue picks the unfinished cases that are past their deadline, and Unannounced those whose overdue event is still to come.
	Overdue, Unannounced bool
	// Since and Before bound Row.At. Since is inclusive.
	Since, Before time.Time
	Limit         int
	OldestFirst   bool
	// UrgentFirst orders by priority, then by due time, then by age.
	UrgentFirst bool
}

// tests is the filter's share of Index.condition, which is what a query uses.
func (f Filter) tests(now func() time.Time) (string, []any) {
	tests := []string{"true"}
	var args []any
	require := func(test string, values ...any) { tests, args = append(tests, test), append(args, values...) }
	requireTerm := func(kind int, t term) {
		require("cases.id IN (SELECT id FROM terms WHERE term = ? AND kind = ?)", t[:], kind)
	}

	for _, field := range []struct{ test, value string }{
		{"playbook = ?", f.Playbook}, {"team = ?", f.Team}, {"case_id = ?", f.ID}, {"outcome = ?", f.Outcome},
		{"summary ->> 'playbook_version' = ?", f.Version}, {"supersedes != '' AND supersedes = ?", f.Supersedes},
		{"EXISTS (SELECT 1 FROM json_each(summary, '$.reasons') WHERE instr(value, ?))", f.Reason},
	} {
		if field.value != "" {
			require(field.test, field.value)
		}
	}
	if f.Namespace != "" && f.Children {
		require("(namespace = ? OR instr(namespace, ?) = 1)", f.Namespace, f.Namespace+"/")
	} else if f.Namespace != "" {
		require("namespace = ?", f.Namespace)
	}
	if len(f.Statuses) > 0 {
		statuses := make([]any, len(f.Statuses))
		for i, status := range f.Statuses {
			statuses[i] = string(status)
		}
		require("status IN (?"+strings.Repeat(", ?", len(statuses)-1)+")", statuses...)
	}
	for path, value := range f.Metadata {
		requireTerm(metadataKind, metadataTerm(path, value))
	}
	if cited := citationTerm(f.Cites); strings.HasPrefix(f.Cites, clausePrefix) {
		require("cases.id IN (SELECT id FROM terms WHERE term IN (?, ?) AND kind = ?)", cited[:], anyClause[:], citationKind)
	} else if f.Cites != "" {
		requireTerm(citationKind, cited)
	}
	if f.Overdue {
		require("due < ? AND status NOT IN (?, ?)", now().UnixNano(), string(ledger.Decided), string(ledger.Cancelled))
	}
	if f.Unannounced {
		require("unannounced")
	}
	f.narrow(require)
	if f.Retryable {
		require("retryable")
	}
	if f.Current {
		require(`cases.key NOT IN (SELECT key FROM retired) AND NOT EXISTS (SELECT 1 FROM cases AS heir WHERE heir.supersedes != '' AND heir.supersedes = cases.case_id
			AND heir.playbook = cases.playbook AND heir.namespace = cases.namespace AND heir.status != ?)`, string(ledger.Cancelled))
	}
	if f.InForce {
		require("status = ? AND NOT "+isReplaced, string(ledger.Decided))
	}
	if !f.Since.IsZero() {
		require("at >= ?", nanoseconds(f.Since))
	}
	if !f.Before.IsZero() {
		require("at < ?", nanoseconds(f.Before))
	}
	return strings.Join(tests, " AND "), args
}

// nanoseconds is UnixNano, except that a bound such as the year 9999 does not wrap round.
func nanoseconds(t time.Time) int64 {
	switch {
	case t.After(time.Unix(0, math.MaxInt64)):
		return math.MaxInt64
	case t.Before(time.Unix(0, math.MinInt64)):
		return math.MinInt64
	}
	return t.UnixNano()
}
