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
		start:   asking(ledger.Blue, ledger.StepDraft),
		next:    nextInDebate,
		rewrite: (*state).askJudges,
		steps:   debateSteps,
		chart:   debateChart,
	}
}

// personasOf lists the red pool, and those of it that a case with no tags meets.
func personasOf(book *playbook.Playbook) (all, untagged []string) {
	all = slices.Sorted(maps.Keys(book.RedPool))
	return all, slices.DeleteFunc(slices.Clone(all), func(name string) bool { return len(book.RedPool[name].Tags) > 0 })
}

func debateSteps(book *playbook.Playbook) (most, usual []ledger.Task) {
	all, untagged := personasOf(book)
	mostClosing, usualClosing := closingPaths(book)
	return slices.Concat(slices.Repeat(roundSteps(book, all), book.Debate.Rounds), mostClosing),
		slices.Concat(slices.Repeat(roundSteps(book, untagged), min(2, book.Debate.Rounds)), usualClosing)
}

func roundSteps(book *playbook.Playbook, personas []string) []ledger.Task {
	return slices.Concat(one(ledger.Blue, ledger.StepRevise), redSteps(ledger.StepAttack, personas), onlyIf(book.Debate.JudgeRounds, ledger.Judge, ledger.StepScore))
}

// redSteps has each persona take a step or, with none, red itself.
func redSteps(step ledger.Step, personas []string) []ledger.Task {
	tasks := onlyIf(len(personas) == 0, ledger.Red, step)
	for _, persona := range personas {
		tasks = append(tasks, ledger.Task{Role: ledger.Red, Step: step, As: persona})
	}
	return tasks
}

func nextInDebate(s *state, finished ledger.Step) {
	switch finished {
	case ledger.StepDraft, ledger.StepRevise:
		s.queue(redSteps(ledger.StepAttack, s.Gate.Personas))
	case ledger.StepAttack:
		if s.mergeAttacks(); s.book.Debate.JudgeRounds {
			s.ask(ledger.Judge, ledger.StepScore)
			return
		}
		s.ask(ledger.Converge, ledger.StepConverge)
	case ledger.StepScore:
		s.ask(ledger.Converge, ledger.StepConverge)
	case ledger.StepConverge:
		s.convergeOr(roundSteps(s.book, s.Gate.Personas))
	default:
		nextInClosing(s, finished)
	}
}

func debateChart(book *playbook.Playbook) []edge {
	attack := redNode("attack", book)
	return slices.Concat(chain(entry, "blue: draft", attack, "converge"), []edge{{"converge", "blue: revise", atMost(book.Debate.Rounds)}},
		chain("blue: revise", attack), closingChart(book, "converge"))
}
