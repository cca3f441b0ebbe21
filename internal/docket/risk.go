package docket

import (
	"cmp"
	"fmt"

	"github.com/gavel/gavel/pkg/ledger"
)

// Risk applies the playbook's conditions for high risk. One that cannot be evaluated holds.
func (d Docket) Risk() ledger.Risk {
	for _, rule := range d.book.Prefilter.High {
		switch holds, err := d.book.Checker().Holds(rule.When, d.Case, d.ledger.AsOf()); {
		case err != nil:
			return ledger.Risk{Level: ledger.High, Reason: d.Mask(fmt.Sprintf("the prefilter failed: the rule %q: %v", rule.When, err))}
		case holds:
			return ledger.Risk{Level: ledger.High, Reason: "rule: " + cmp.Or(rule.Reason, rule.When)}
		}
	}
	if d.ledger.Gate != nil && d.ledger.Gate.Jury {
		return ledger.Risk{Level: ledger.High, Reason: "the case calls for a jury"}
	}
	return ledger.Risk{Level: ledger.Low, Reason: "no rule raises the risk"}
}
