package protocol

import (
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// Paths lists, by role, the model steps that a case can take between a
// submission or amendment and its result.
type Paths struct {
	// Most is the longest path. No replies can make a case take more steps.
	Most []ledger.Role
	// High and Low are the usual paths of a high-risk case and a low-risk one.
	High, Low []ledger.Role
}

// PathsOf returns the paths through a playbook.
func PathsOf(book *playbook.Playbook) Paths {
	most, usual := flowNamed(book.Protocol).steps(book)
	if !prefilters(book) {
		return Paths{Most: most, High: usual, Low: usual}
	}
	var rating []ledger.Role
	if !book.Prefilter.RulesOnly {
		rating = []ledger.Role{ledger.Prefilter}
	}
	lowMost, lowUsual := flowNamed(book.Prefilter.LowRoute).steps(book)
	return Paths{
		Most: slices.Concat(rating, lowMost, most),
		High: slices.Concat(rating, usual),
		Low:  slices.Concat(rating, lowUsual),
	}
}

// prefilters reports whether a case's risk can change its route.
func prefilters(book *playbook.Playbook) bool {
	return book.Prefilter.Enabled && book.Prefilter.LowRoute != book.Protocol
}

// Uses reports whether any path asks a role's model.
func (p Paths) Uses(role ledger.Role) bool { return slices.Contains(p.Most, role) }
