package protocol

import (
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// debateFlow has blue draft, red attack and blue revise until converge stops
// them. Then the facts are checked and the judge rules.
func debateFlow() flow {
	return flow{
		start:   func(s *state) { s.ask(ledger.Blue, ledger.StepDraft, 1) },
		next:    nextInDebate,
		rewrite: (*state).askJudges,
		steps: func(book *playbook.Playbook) (most, usual []ledger.Role) {
			round := roundSteps(book, len(book.RedPool))
			mostClosing, usualClosing := closingSteps(book)
			return slices.Concat(slices.Repeat(round, book.Debate.Rounds), mostClosing),
				slices.Concat(slices.Repeat(round, min(2, book.Debate.Rounds)), usualClosing)
		},
	}
}

func roundSteps(book *playbook.Playbook, personas int) []ledger.Role {
	return slices.Concat(times(1, ledger.Blue), times(max(1, personas), ledger.Red), onlyIf(book.Debate.JudgeRounds, ledger.Judge))
}

func nextInDebate(s *state, finished ledger.Step) {
	switch finished {
	case ledger.StepDraft, ledger.StepRevise:
		s.askRed()
	case ledger.StepAttack:
		if s.mergeAttacks(s.book.Debate.Quota); s.book.Debate.JudgeRounds {
			s.ask(ledger.Judge, ledger.StepScore, 1)
			return
		}
		s.ask(ledger.Converge, ledger.StepConverge, 1)
	case ledger.StepScore:
		s.ask(ledger.Converge, ledger.StepConverge, 1)
	case ledger.StepConverge:
		if s.Stop = s.stop(); s.Stop == nil {
			s.ask(ledger.Blue, ledger.StepRevise, 1)
			return
		}
		s.emit(ledger.EventStop)
		s.checkFacts()
	default:
		nextInClosing(s, finished)
	}
}

func (s *state) askRed() {
	if len(s.Gate.Personas) == 0 {
		s.ask(ledger.Red, ledger.StepAttack, 1)
	}
	for seat, persona := range s.Gate.Personas {
		s.queue(ledger.Task{Role: ledger.Red, Step: ledger.StepAttack, Seat: seat, As: persona})
	}
}
