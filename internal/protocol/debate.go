package protocol

import (
	"maps"
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// debateFlow has blue draft, red attack and blue revise until converge stops
// them. Then the facts are checked and the judge rules.
func debateFlow() flow {
	return flow{
		start:   func(s *state) { s.ask(ledger.Blue, ledger.StepDraft) },
		next:    nextInDebate,
		rewrite: (*state).askJudges,
		steps:   debateSteps,
	}
}

// debateSteps takes the usual case to have no tags and to meet no condition.
func debateSteps(book *playbook.Playbook) (most, usual []ledger.Task) {
	personas := slices.Sorted(maps.Keys(book.RedPool))
	untagged := slices.DeleteFunc(slices.Clone(personas), func(name string) bool { return len(book.RedPool[name].Tags) > 0 })
	mostClosing, _ := closingSteps(book, true)
	_, usualClosing := closingSteps(book, book.Jury.When == "")
	return slices.Concat(slices.Repeat(roundSteps(book, personas), book.Debate.Rounds), mostClosing),
		slices.Concat(slices.Repeat(roundSteps(book, untagged), min(2, book.Debate.Rounds)), usualClosing)
}

func roundSteps(book *playbook.Playbook, personas []string) []ledger.Task {
	return slices.Concat(one(ledger.Blue, ledger.StepRevise), attackSteps(personas), onlyIf(book.Debate.JudgeRounds, ledger.Judge, ledger.StepScore))
}

func attackSteps(personas []string) []ledger.Task {
	tasks := onlyIf(len(personas) == 0, ledger.Red, ledger.StepAttack)
	for _, persona := range personas {
		tasks = append(tasks, ledger.Task{Role: ledger.Red, Step: ledger.StepAttack, As: persona})
	}
	return tasks
}

func nextInDebate(s *state, finished ledger.Step) {
	switch finished {
	case ledger.StepDraft, ledger.StepRevise:
		s.queue(attackSteps(s.Gate.Personas))
	case ledger.StepAttack:
		if s.mergeAttacks(s.book.Debate.Quota); s.book.Debate.JudgeRounds {
			s.ask(ledger.Judge, ledger.StepScore)
			return
		}
		s.ask(ledger.Converge, ledger.StepConverge)
	case ledger.StepScore:
		s.ask(ledger.Converge, ledger.StepConverge)
	case ledger.StepConverge:
		if s.Stop = s.stop(); s.Stop == nil {
			s.ask(ledger.Blue, ledger.StepRevise)
			return
		}
		s.emit(ledger.EventStop)
		s.checkFacts()
	default:
		nextInClosing(s, finished)
	}
}
