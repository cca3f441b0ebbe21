package protocol

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// Lint lists what is valid in a playbook and yet cannot be what its author meant.
func Lint(book *playbook.Playbook) (warnings []string) {
	if book.Draft {
		warnings = append(warnings, "it is a draft, and holds every verdict until draft: true is removed")
	}
	paths := PathsOf(book)
	takes := func(wanted func(ledger.Task) bool) bool { return slices.ContainsFunc(paths.Most, wanted) }
	idle := func(key string, set, used bool) {
		if set && !used {
			warnings = append(warnings, key+" has no effect under protocol "+book.Protocol)
		}
	}
	for _, name := range playbook.Protocols() {
		idle(strings.Replace(name, routePipeline, "stages", 1), book.Configures(name), book.Uses(name))
	}
	idle("jury", len(book.Jury.Models) > 0, takes(func(t ledger.Task) bool { return t.Role == ledger.Judge && t.As != "" }))
	idle("red_pool", len(book.RedPool) > 0, takes(func(t ledger.Task) bool { return t.Role == ledger.Red && t.As != "" }))
	idle("tools", len(book.Tools) > 0, slices.ContainsFunc([]string{"debate", "crossfire", "react", "split", routePipeline}, book.Uses))
	if book.Protocol == playbook.ByRules {
		return append(warnings, book.Program().Lint()...)
	}
	if limit := book.Budget.Case.Calls; limit > 0 && limit < len(paths.High) {
		warnings = append(warnings, fmt.Sprintf("budget.case.calls is %d, and the usual case takes %d", limit, len(paths.High)))
	}
	if book.Uses("ensemble") && book.Ensemble.Size%2 == 0 || book.Uses("vote") && book.Vote.Size%2 == 0 {
		warnings = append(warnings, "an even size invites ties, which are held")
	}
	return warnings
}
