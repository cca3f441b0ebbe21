package caseview

import (
	"maps"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/rules"
)

// Ruled returns the case under the playbook's rules, which it must have.
func (d View) Ruled() rules.Case { return d.book.Program().Case(d.Case, d.ledger.AsOf(), d.Own()) }

// Apply returns the turn in which the rules are applied to the findings so far.
func (d View) Apply() ledger.Turn {
	risk, c, inquiry := d.Risk(), d.Ruled(), d.ledger.Inquiry
	inquiry.Findings = c.Standing(inquiry.Findings, risk.Level == ledger.High)
	application := c.Apply(inquiry, risk.Level == ledger.High)
	if application.Verdict != nil && application.Hold == nil {
		application.Hold = d.Breaches(*application.Verdict)
	}
	for i, cause := range application.Hold {
		// A look-up that fails names its key.
		application.Hold[i] = d.Mask(cause)
	}
	if all := maps.Clone(inquiry.Findings); application.Climb == "" {
		// A finding that no exhibit could speak to is worth showing only if its silence counted.
		maps.DeleteFunc(inquiry.Findings, func(name string, f ledger.Found) bool { return f.Rung == "" && !c.Matters(all, name) })
	}
	if len(inquiry.Findings) == 0 {
		inquiry.Findings = nil
	}
	return ledger.Turn{Risk: &risk, Findings: inquiry.Findings, Application: &application}
}

// Explain says how the rules came to the case's verdict or leaning. It is nil if they did not.
func (d View) Explain() *rules.Explanation {
	if v := d.ledger.Verdict; v != nil && v.Rule != nil && d.book.Program() != nil {
		c := d.Ruled()
		return new(c.Explain(c.Standing(d.ledger.Findings, false), *v))
	}
	return nil
}
