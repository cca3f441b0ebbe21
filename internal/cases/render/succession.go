package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

// Standing writes the outcome and outputs of a verdict in force.
func Standing(v ledger.InForce) string { return choice(v.Outcome, v.Outputs) }

// Change says what a verdict leaves a payer to settle.
func Change(r ledger.Result) string {
	if r.Reversal == nil {
		return signed(r.Change, r.Currency)
	}
	return joinSet(", and ", signed(r.Change, r.Currency), signed(r.Reversal.Change, r.Reversal.Currency))
}

func signed(amounts ledger.Amounts, currency string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		amount := amounts[name].String()
		parts = append(parts, joinSet(" ", name, either(amount == "0" || strings.HasPrefix(amount, "-"), "", "+")+amount, currency))
	}
	return strings.Join(parts, ", ")
}

// chain says where a case stands among its appeals, corrections and recalls.
func (p *page) chain(r ledger.Result) {
	if p.labelled(1, "Supersedes", r.Supersedes); r.Supersedes != "" {
		p.labelled(1, "Change", Change(r))
	}
	if r.Appeal != nil {
		p.line(1, "Appealed by %s: %s", r.Appeal.By, r.Appeal.Reason)
	}
	p.labelled(1, "Superseded by", r.SupersededBy)
	switch {
	case r.SupersededBy != "" && !r.Replaced():
		p.line(1, "In force until %s is decided", r.SupersededBy)
	case r.InForce != nil && r.InForce.ID != r.ID:
		p.line(1, "In force: %s", joinSet("  ", r.InForce.ID, Standing(*r.InForce)))
	}
}

func (p *page) approval(a *ledger.Approval) {
	if a != nil {
		p.line(1, "%s", joinSet(", by ", fmt.Sprintf("Approvals: %d of %d", len(a.By), a.Needed), strings.Join(a.By, " and ")))
	}
}

func (p *page) letter(text string) {
	if text == "" {
		return
	}
	p.gap()
	p.line(0, "The letter:")
	for line := range strings.SplitSeq(text, "\n") {
		p.line(1, "%s", strings.TrimSpace("| "+line))
	}
}
