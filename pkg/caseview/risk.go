package caseview

import (
	"cmp"

	"github.com/gavel/gavel/pkg/ledger"
)

// Risk applies the playbook's conditions for high risk. One that cannot be told holds.
func (d View) Risk() ledger.Risk {
	if parts := d.ledger.Unasked(); len(parts) > 0 {
		return ledger.Risk{Level: ledger.High, Reason: ledger.UnaskedNote(parts)}
	}
	var doubt error
	for _, rule := range d.book.Prefilter.High {
		holds, err := d.book.Checker().Holds(rule.When, d.Case, d.ledger.AsOf())
		if doubt = cmp.Or(doubt, err); holds {
			return ledger.Risk{Level: ledger.High, Reason: "rule: " + cmp.Or(rule.Reason, rule.When)}
		}
	}
	if doubt != nil {
		return ledger.Risk{Level: ledger.High, Reason: d.Mask("a rule may hold: " + doubt.Error())}
	}
	if d.ledger.Gate != nil && d.ledger.Gate.Jury {
		return ledger.Risk{Level: ledger.High, Reason: "the case calls for a jury"}
	}
	return ledger.Risk{Level: ledger.Low, Reason: "no rule raises the risk"}
}
