package protocol

import (
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// selfcheckFlow is one answer, which its own model then reviews and gives again.
func selfcheckFlow() flow {
	review := asking(ledger.Blue, ledger.StepSelfcheck)
	return flow{
		start: asking(ledger.Blue, ledger.StepDirect), rewrite: review, confirmer: ledger.Blue,
		next: func(s *state, finished ledger.Step) {
			if finished == ledger.StepDirect {
				review(s)
				return
			}
			s.releaseProposal()
		},
		steps: func(*playbook.Playbook) (most, usual []ledger.Task) {
			most, usual = confirmed(ledger.Blue, ledger.StepSelfcheck)
			first := one(ledger.Blue, ledger.StepDirect)
			return slices.Concat(first, most), slices.Concat(first, usual)
		},
		chart: func(*playbook.Playbook) []edge { return chain(entry, "blue: answer", "blue: review it", exit) },
	}
}
