package protocol

import (
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// crossfireFlow has both sides open unseen by each other, and then trade turns that the judge scores. It closes as a debate does.
func crossfireFlow() flow {
	return flow{
		start: func(s *state) {
			if s.book.Crossfire.Restate {
				s.ask(ledger.Prefilter, ledger.StepRestate)
				return
			}
			nextInCrossfire(s, ledger.StepRestate)
		},
		next: nextInCrossfire, rewrite: (*state).askJudges, steps: crossfireSteps, chart: crossfireChart,
	}
}

func nextInCrossfire(s *state, finished ledger.Step) {
	switch finished {
	case ledger.StepRestate:
		s.queue(openingSteps(s.Gate.Personas))
	case ledger.StepOpen:
		s.admitAttacks()
		s.ask(ledger.Blue, ledger.StepExchange)
	case ledger.StepExchange:
		if s.record.Turn.Task.Role == ledger.Blue {
			s.queue(redSteps(ledger.StepExchange, s.Gate.Personas))
			return
		}
		s.mergeAttacks()
		s.ask(ledger.Judge, ledger.StepAppraise)
	case ledger.StepAppraise:
		s.ask(ledger.Converge, ledger.StepConverge)
	case ledger.StepConverge:
		s.convergeOr(exchangeSteps(s.Gate.Personas))
	default:
		nextInClosing(s, finished)
	}
}

func openingSteps(personas []string) []ledger.Task {
	return slices.Concat(one(ledger.Blue, ledger.StepOpen), redSteps(ledger.StepOpen, personas))
}

func exchangeSteps(personas []string) []ledger.Task {
	return slices.Concat(one(ledger.Blue, ledger.StepExchange), redSteps(ledger.StepExchange, personas), one(ledger.Judge, ledger.StepAppraise))
}

func crossfireSteps(book *playbook.Playbook) (most, usual []ledger.Task) {
	all, untagged := personasOf(book)
	restate := onlyIf(book.Crossfire.Restate, ledger.Prefilter, ledger.StepRestate)
	mostClosing, usualClosing := closingPaths(book)
	return slices.Concat(restate, openingSteps(all), slices.Repeat(exchangeSteps(all), book.Crossfire.Rounds), mostClosing),
		slices.Concat(restate, openingSteps(untagged), exchangeSteps(untagged), usualClosing)
}

func crossfireChart(book *playbook.Playbook) (edges []edge) {
	const reply, converge = "blue: reply", "converge"
	first := entry
	if book.Crossfire.Restate {
		first = "prefilter: restate"
		edges = chain(entry, first)
	}
	return slices.Concat(edges, chain(first, "blue: open", reply), chain(first, redNode("open", book), reply, redNode("reply", book), "judge: score the round", converge),
		[]edge{{converge, reply, atMost(book.Crossfire.Rounds)}}, closingChart(book, converge))
}
