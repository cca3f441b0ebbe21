package caseview

import (
	"maps"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// Blind returns the view of a decided case with nothing that a model or the rules made of it.
// What a model saw in a picture is left out too, as are facts that one extracted, and whatever may have been derived from those.
func Blind(book *playbook.Playbook, body ledger.Case, l ledger.Ledger) View {
	blind := ledger.Ledger{Submitted: l.Submitted, Dated: l.Dated, Replaced: l.Replaced}
	if l.Gate != nil {
		blind.Gate = &ledger.GateReport{Currency: l.Gate.Currency, Values: maps.Clone(l.Gate.Values)}
		for _, extract := range l.Extracts {
			delete(blind.Gate.Values, extract.Field)
			for _, derived := range l.Gate.Derived {
				delete(blind.Gate.Values, derived)
			}
		}
	}
	return Of(book, body, blind)
}

// Files lists the exhibits that are files, apart from masked ones.
func (d View) Files() (ids []string) {
	for _, item := range d.given.Evidence {
		if item.IsFile() && !d.masksExhibit(ledger.CurrentID(item.ID)) {
			ids = append(ids, item.ID)
		}
	}
	return ids
}
