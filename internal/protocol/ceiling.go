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
	extract := onlyIf(len(book.Extract.Fields) > 0, ledger.Prefilter)
	if !prefilters(book) {
		usual = slices.Concat(extract, usual)
		return Paths{Most: slices.Concat(extract, most), High: usual, Low: usual}
	}
	rating := slices.Concat(extract, onlyIf(!book.Prefilter.RulesOnly, ledger.Prefilter))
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

// audited gives the paths of steps that end in a decision's text, and are taken again if the verdict check fails it.
func audited(book *playbook.Playbook, steps []ledger.Role) (most, usual []ledger.Role) {
	if !book.Release.VerdictCheck {
		return steps, steps
	}
	usual = slices.Concat(steps, times(1, ledger.Judge))
	return slices.Repeat(usual, 2), usual
}

func times(n int, role ledger.Role) []ledger.Role { return slices.Repeat([]ledger.Role{role}, n) }

func onlyIf(condition bool, role ledger.Role) []ledger.Role {
	if !condition {
		return nil
	}
	return times(1, role)
}
