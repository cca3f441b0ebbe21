package caseview

import (
	"cmp"
	"slices"
	"time"

	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/rules"
)

// Trial is what the rules make of facts and findings that someone supposes.
type Trial struct {
	// Application has under Missing what the gate finds wrong with the facts that were given.
	ledger.Application
	rules.Explanation
	// Lacks lists what the gate would ask for besides, in a real case.
	Lacks []string
}

// Try applies a playbook's rules, which it must have. A finding without an answer is unproven.
// An error is a *ledger.FieldError for facts.PATH or findings.NAME.
func Try(book *playbook.Playbook, body ledger.Case, answers map[string]string, at time.Time) (Trial, error) {
	checker := book.Checker()
	for _, path := range checker.Declared() {
		field, _ := checker.Field(path)
		if given := gate.Given(body, path); given != nil {
			if _, err := checker.Language().Parse(field, given); err != nil {
				return Trial{}, ledger.Invalid("facts."+path, "%s: %w", path, err)
			}
		}
	}
	d := Of(book, body, ledger.Ledger{Submitted: at})
	report := checker.Check(d.Case, at)
	d.ledger.Gate = &report
	c, found := d.Ruled(), rules.Findings{}
	for _, name := range c.Findings() {
		answer, err := c.Reviewed(name, cmp.Or(answers[name], ledger.Unproven), "")
		if err != nil {
			return Trial{}, ledger.Invalid("findings."+name, "%w", err)
		}
		found[name] = answer
	}
	var t Trial
	for _, problem := range report.Problems {
		if slices.ContainsFunc(problem.Fields, func(path string) bool { return gate.Given(d.Case, path) != nil }) || len(problem.Fields) == 0 {
			t.Missing = append(t.Missing, problem)
		} else {
			t.Lacks = append(t.Lacks, problem.Fields...)
		}
	}
	if t.Missing != nil {
		return t, nil
	}
	if t.Application = c.Apply(ledger.Inquiry{Findings: found}, false); t.Verdict != nil && t.Hold == nil {
		limits, _ := book.Release.Limits(*t.Verdict, d.Case, at)
		t.Hold, t.Explanation = append(d.Breaches(*t.Verdict), limits...), c.Explain(found, *t.Verdict)
	}
	return t, nil
}
