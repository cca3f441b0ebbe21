package caseview

import (
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
)

// withEarlier takes a case's sources, adds the earlier values of facts that were changed
// unasked, and masks each earlier version as it would be if it were still the present one.
func (d View) withEarlier(own []evidence.Source) []evidence.Source {
	// Before the gate only extraction reads the case, and a fact must not be taken from text that was withdrawn.
	gated := d.ledger.Gate != nil
	own = slices.DeleteFunc(own, func(source evidence.Source) bool {
		id, isExhibit := strings.CutPrefix(source.ID, "evidence:")
		if i := strings.LastIndex(id, "#"); i >= 0 && ledger.CurrentID(id) == id {
			id = id[:i]
		}
		present := ledger.CurrentID(id)
		return isExhibit && present != id && (!gated || d.masksExhibit(present))
	})
	versions := map[string]int{}
	for _, replaced := range d.ledger.Replaced {
		if then, isFact := d.holding(replaced); isFact && gated && !replaced.Asked {
			versions[replaced.Part]++
			text := "[masked]"
			for _, shown := range then.Own() {
				if words.SameName(shown.ID, replaced.Part) {
					text = d.Mask(shown.Text)
				}
			}
			own = append(own, evidence.Source{ID: ledger.EarlierID(replaced.Part, versions[replaced.Part]), Text: text})
		}
	}
	for i := range own {
		own[i].Text = d.maskEarlier(own[i].Text)
	}
	return own
}

// maskEarlier blanks the values that masked facts used to have.
func (d View) maskEarlier(text string) string {
	if len(d.book.Mask) == 0 {
		return text
	}
	for _, replaced := range d.ledger.Replaced {
		if then, isFact := d.holding(replaced); isFact {
			text = then.Mask(text)
		}
	}
	return text
}

// holding returns the view of a case that has only a replaced fact.
func (d View) holding(replaced ledger.Replaced) (then View, isFact bool) {
	path, isFact := strings.CutPrefix(replaced.Part, "fact:")
	if !isFact {
		return then, false
	}
	then = Of(d.book, ledger.Case{}.Amended(ledger.Amendment{Facts: map[string]any{path: replaced.Was}}), ledger.Ledger{})
	// A mask finds the other written forms of an amount or a date by its normal one.
	report := d.book.Checker().Check(then.Case, d.ledger.AsOf())
	maps.DeleteFunc(report.Values, func(other string, _ any) bool { return slices.Contains(report.Defaulted, other) })
	then.ledger.Gate = &ledger.GateReport{Values: report.Values}
	return then, true
}

func (d View) masksExhibit(id string) bool {
	shown := Of(d.book, ledger.Case{Evidence: []ledger.Evidence{{ID: id, Text: "any"}}}, ledger.Ledger{}).Own()
	return !slices.ContainsFunc(shown, func(source evidence.Source) bool { return strings.HasPrefix(source.ID, "evidence:") })
}
