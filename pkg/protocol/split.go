package protocol

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// splitFlow hears the parts of a question apart, and has the judge rule on the whole from their verdicts.
func splitFlow() flow {
	return flow{
		start: func(s *state) {
			if len(s.book.Split.Questions) == 0 {
				s.ask(ledger.Prefilter, ledger.StepSplit)
				return
			}
			s.openParts(s.book.Split.Questions)
		},
		next: func(s *state, finished ledger.Step) {
			switch {
			case finished == ledger.StepSplit:
				questions := s.record.Turn.Questions
				s.openParts(questions[:min(len(questions), s.book.Split.Parts)])
			case finished != ledger.StepJoin:
				nextInClosing(s, finished)
			case !s.childrenRunning() && !s.heldByChildren(ledger.Verdict{}):
				s.adoptFlags()
				s.askJudges()
			}
		},
		rewrite: (*state).askJudges, steps: splitSteps, chart: splitChart,
	}
}

func (s *state) openParts(questions []string) {
	_, each := stepsOf(s.book.Part("split"))
	_, merge := audited(rulingSteps(s.book, s.Gate.Jury))
	parts := make([]planned, len(questions))
	for i, question := range questions {
		parts[i] = planned{ledger.Child{Name: fmt.Sprint("part-", i+1), Question: question}, len(each)}
	}
	s.open(parts, len(merge))
}

func splitSteps(book *playbook.Playbook) (most, usual []ledger.Task) {
	most, usual = stepsOf(book.Part("split"))
	parts := cmp.Or(len(book.Split.Questions), book.Split.Parts)
	split := onlyIf(len(book.Split.Questions) == 0, ledger.Prefilter, ledger.StepSplit)
	mostMerge, _ := audited(rulingSteps(book, true))
	_, usualMerge := audited(rulingSteps(book, book.Jury.When == ""))
	return slices.Concat(split, slices.Repeat(most, parts), rulingSteps(book, true), secondLookSteps(book), mostMerge),
		slices.Concat(split, slices.Repeat(usual, parts), usualMerge)
}

func splitChart(book *playbook.Playbook) (edges []edge) {
	const join = "converge: join"
	for i, question := range book.Split.Questions {
		edges = append(edges, chain(entry, fmt.Sprintf("part-%d: %s\n%s", i+1, book.Split.Protocol, question), join)...)
	}
	if edges == nil {
		edges = chain(entry, "prefilter: split", fmt.Sprintf("up to %d parts in parallel: %s", book.Split.Parts, book.Split.Protocol), join)
	}
	return append(edges, chain(join, judgeNode(book), exit)...)
}
