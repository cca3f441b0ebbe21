package protocol

import (
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// judgeFlow is one ruling from the sources alone. It shows what the judge does with no debate.
func judgeFlow() flow {
	rule := func(s *state) {
		s.Rulings = nil
		s.ask(ledger.Judge, ledger.StepRule)
	}
	return flow{
		start: rule, rewrite: rule, confirmer: ledger.Judge,
		next: func(s *state, _ ledger.Step) {
			if o := s.opinionOf(s.Rulings[0], s.Rulings[0]); !s.lacks(o) {
				s.release(o.verdict, o.faults)
			}
		},
		steps: func(*playbook.Playbook) (most, usual []ledger.Task) {
			return confirmed(ledger.Judge, ledger.StepRule)
		},
		chart: func(*playbook.Playbook) []edge { return chain(entry, "judge: rule once", exit) },
	}
}
