package protocol

import (
	"fmt"
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// ensembleFlow hears the same case several times in parallel, and releases what more than half agree on.
func ensembleFlow() flow {
	return flow{
		start: func(s *state) {
			runs := make([]planned, s.book.Ensemble.Size)
			for i := range runs {
				runs[i] = planned{ledger.Child{Name: fmt.Sprint("run-", i+1)}, 1}
			}
			s.open(runs, 0)
		},
		next: func(s *state, _ ledger.Step) { s.joinRuns() },
		steps: func(book *playbook.Playbook) (most, usual []ledger.Task) {
			most, usual = stepsOf(book.Part("ensemble"))
			return slices.Repeat(most, book.Ensemble.Size), slices.Repeat(usual, book.Ensemble.Size)
		},
		chart: func(book *playbook.Playbook) (edges []edge) {
			for i := range book.Ensemble.Size {
				edges = append(edges, chain(entry, fmt.Sprintf("run-%d: %s", i+1, book.Ensemble.Protocol), "converge: tally")...)
			}
			return append(edges, edge{"converge: tally", exit, "majority"})
		},
	}
}

func (s *state) joinRuns() {
	if s.childrenRunning() {
		return
	}
	votes, counts := make([]string, len(s.Children)), map[string]int{}
	for i, run := range s.Children {
		if run.Status == ledger.Decided {
			votes[i] = choiceOf(run.Verdict.Outcome, run.Verdict.Outputs)
			counts[votes[i]]++
		}
	}
	var verdict ledger.Verdict
	faults := []reason{because(ledger.ReasonDivided, "the runs have no majority: %s", tally(votes))}
	if i := slices.IndexFunc(votes, func(vote string) bool { return 2*counts[vote] > len(votes) }); i >= 0 {
		verdict = *s.Children[i].Verdict
		verdict.Votes, faults = &ledger.Votes{For: counts[votes[i]], Of: len(votes)}, uncountable(verdict)
	}
	if !s.heldByChildren(verdict) {
		s.adoptFlags()
		s.release(verdict, faults)
	}
}
