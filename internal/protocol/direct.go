package protocol

import (
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

const routeDirect = "direct"

// directFlow is one answer, under the same citation checks as a ruling.
func directFlow() flow {
	ask := func(s *state) {
		s.Proposal = nil
		s.ask(ledger.Blue, ledger.StepDirect)
	}
	return flow{
		start: ask, rewrite: ask,
		next: func(s *state, _ ledger.Step) {
			answer := s.Proposal
			faults := s.citationFaults(answer.Citations)
			if answer.Unsure {
				faults = append(faults, "the direct answer is unsure")
			}
			s.release(ledger.Verdict{
				Outcome: answer.Outcome, Outputs: answer.Outputs, Decision: strings.Join(answer.Plan, " "),
				Summary: answer.Summary, Citations: grounds(answer.Citations),
			}, faults)
		},
		steps: func(book *playbook.Playbook) (most, usual []ledger.Task) {
			return audited(book, one(ledger.Blue, ledger.StepDirect))
		},
	}
}
