package protocol

import (
	"fmt"
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// panelFlow has reviewers give free opinions in parallel, and one model sum them up.
func panelFlow() flow {
	summarize := askingAfresh(ledger.Judge, ledger.StepSummarize)
	reviewers := func(book *playbook.Playbook) []ledger.Task {
		return slices.Repeat(one(ledger.Red, ledger.StepOpine), book.Panel.Size)
	}
	return flow{
		start: func(s *state) { s.queue(reviewers(s.book)) }, rewrite: summarize, confirmer: ledger.Judge,
		next: func(s *state, finished ledger.Step) {
			if finished == ledger.StepOpine {
				summarize(s)
				return
			}
			s.releaseProposal()
		},
		steps: func(book *playbook.Playbook) (most, usual []ledger.Task) {
			most, usual = confirmed(ledger.Judge, ledger.StepSummarize)
			return slices.Concat(reviewers(book), most), slices.Concat(reviewers(book), usual)
		},
		chart: func(book *playbook.Playbook) []edge {
			return chain(entry, fmt.Sprintf("red: %d opinions in parallel", book.Panel.Size), "judge: sum up", exit)
		},
	}
}
