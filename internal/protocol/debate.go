package protocol

import (
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// orders is how many times a judge rules: once for each order of the statements.
const orders = 2

// debateFlow has blue draft, red attack and blue revise until converge stops
// them. Then the facts are checked and the judge rules.
func debateFlow() flow {
	return flow{
		start: func(s *state) { s.ask(ledger.Blue, ledger.StepDraft, 1) },
		next:  nextInDebate,
		steps: func(book *playbook.Playbook) (most, usual []ledger.Role) {
			round := []ledger.Role{ledger.Blue, ledger.Red}
			closing := []ledger.Role{ledger.Facts, ledger.Judge, ledger.Judge}
			most = slices.Concat(slices.Repeat(round, book.Debate.Rounds), closing, []ledger.Role{ledger.Facts})
			usual = slices.Concat(slices.Repeat(round, min(2, book.Debate.Rounds)), closing)
			return most, usual
		},
	}
}

func nextInDebate(s *state, finished ledger.Step) {
	switch finished {
	case ledger.StepDraft, ledger.StepRevise:
		s.ask(ledger.Red, ledger.StepAttack, 1)
	case ledger.StepAttack:
		s.ask(ledger.Converge, ledger.StepConverge, 1)
	case ledger.StepConverge:
		if s.Stop = s.stop(); s.Stop == nil {
			s.ask(ledger.Blue, ledger.StepRevise, 1)
			return
		}
		s.emit(ledger.EventStop)
		s.ask(ledger.Facts, ledger.StepCheck, 1)
	case ledger.StepCheck:
		// When sources were left out, what would settle a claim may be among them.
		if len(s.record.Turn.Shown) > 0 && slices.ContainsFunc(s.Checks, isUnchecked) {
			s.ask(ledger.Facts, ledger.StepLookup, 1)
			return
		}
		s.ask(ledger.Judge, ledger.StepRule, orders)
	case ledger.StepLookup:
		s.ask(ledger.Judge, ledger.StepRule, orders)
	default:
		s.weighRulings()
	}
}

func isUnchecked(check ledger.Check) bool { return check.Finding == ledger.Unchecked }
