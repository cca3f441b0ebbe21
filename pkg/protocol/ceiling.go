package protocol

import (
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// Paths lists the model steps that a case can take between a submission or amendment and its result.
type Paths struct {
	// Most is the longest path. No replies can make a case take more steps, though a long case adds sweeps.
	Most []ledger.Task
	// High and Low are the usual paths of a high-risk case and a low-risk one.
	High, Low []ledger.Task
}

// PathsOf returns the paths through a playbook.
func PathsOf(book *playbook.Playbook) Paths {
	most, usual := flowNamed(book.Protocol).steps(book)
	extract := onlyIf(len(book.Extract.Fields) > 0, ledger.Prefilter, ledger.StepExtract)
	if !prefilters(book) {
		usual = slices.Concat(extract, usual)
		return Paths{Most: slices.Concat(extract, most), High: usual, Low: usual}
	}
	rating := slices.Concat(extract, onlyIf(!book.Prefilter.RulesOnly, ledger.Prefilter, ledger.StepRisk))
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

// Speakers returns one task of each speaker whose model any case can ask.
func (p Paths) Speakers() (speakers []ledger.Task) {
	for _, task := range slices.Concat(p.Most, p.High, p.Low) {
		if !slices.ContainsFunc(speakers, func(other ledger.Task) bool { return other.Speaker() == task.Speaker() }) {
			speakers = append(speakers, task)
		}
	}
	return speakers
}

// audited gives the paths of steps that end in a verdict, and are taken again if it fails the verdict check.
func audited(steps []ledger.Task) (most, usual []ledger.Task) {
	usual = slices.Concat(steps, one(ledger.Judge, ledger.StepAudit))
	return slices.Repeat(usual, 2), usual
}

// confirmed is audited for a step whose one answer needs a second reading.
func confirmed(role ledger.Role, step ledger.Step) (most, usual []ledger.Task) {
	return audited(slices.Concat(one(role, step), one(role, ledger.StepConfirm)))
}

func one(role ledger.Role, step ledger.Step) []ledger.Task {
	return []ledger.Task{{Role: role, Step: step}}
}

func onlyIf(condition bool, role ledger.Role, step ledger.Step) []ledger.Task {
	if !condition {
		return nil
	}
	return one(role, step)
}
