package protocol

import (
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// directFlow is one answer, which a second reading must confirm.
func directFlow() flow {
	ask := askingAfresh(ledger.Blue, ledger.StepDirect)
	return flow{
		start: ask, rewrite: ask, confirmer: ledger.Blue,
		next: func(s *state, _ ledger.Step) { s.releaseProposal() },
		steps: func(*playbook.Playbook) (most, usual []ledger.Task) {
			return confirmed(ledger.Blue, ledger.StepDirect)
		},
		chart: func(*playbook.Playbook) []edge { return chain(entry, "blue: answer", exit) },
	}
}

// releaseProposal releases the answer that stands, unless it is at fault.
func (s *state) releaseProposal() { s.release(verdictOf(*s.Proposal), s.faultsOf(*s.Proposal)) }

func verdictOf(answer ledger.Proposal) ledger.Verdict {
	return ledger.Verdict{
		Outcome: answer.Outcome, Outputs: answer.Outputs, Decision: strings.Join(answer.Plan, " "),
		Summary: answer.Summary, Citations: grounds(answer.Citations), Assessment: answer.Assessment,
	}
}

func (s *state) faultsOf(answer ledger.Proposal) []reason {
	faults := append(s.citationFaults(answer.Citations), each(ledger.ReasonReleaseCheck, answer.Faults)...)
	if answer.Unsure {
		faults = append(faults, because(ledger.ReasonUnsure, "the direct answer is unsure"))
	}
	return faults
}
