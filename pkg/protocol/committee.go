package protocol

import (
	"maps"
	"math"
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// committeeFlow has an advocate and a skeptic make their points in parallel, rebut in parallel, and a chair decide.
func committeeFlow() flow {
	chair := askingAfresh(ledger.Judge, ledger.StepChair)
	return flow{
		start: func(s *state) { s.queue(bothSides(ledger.StepArgue)) }, rewrite: chair, confirmer: ledger.Judge,
		next: func(s *state, finished ledger.Step) {
			switch finished {
			case ledger.StepArgue:
				s.queue(bothSides(ledger.StepRebut))
			case ledger.StepRebut:
				chair(s)
			default:
				s.Proposal.Assessment = s.weighed(*s.Proposal.Assessment)
				s.releaseProposal()
			}
		},
		steps: func(*playbook.Playbook) (most, usual []ledger.Task) {
			most, usual = confirmed(ledger.Judge, ledger.StepChair)
			members := slices.Concat(bothSides(ledger.StepArgue), bothSides(ledger.StepRebut))
			return slices.Concat(members, most), slices.Concat(members, usual)
		},
		chart: func(*playbook.Playbook) []edge {
			const advocate, skeptic, remedies, doubts, chair = "blue: advocate", "red: skeptic", "blue: remedies", "red: feasibility", "judge: chair"
			return slices.Concat(chain(entry, advocate, doubts, chair, exit), chain(entry, skeptic, remedies, chair))
		},
	}
}

func bothSides(step ledger.Step) []ledger.Task {
	return slices.Concat(one(ledger.Blue, step), one(ledger.Red, step))
}

func (s *state) weighed(assessment ledger.Assessment) *ledger.Assessment {
	var sum, weights float64
	for _, criterion := range slices.Sorted(maps.Keys(s.book.Committee.Criteria)) {
		weight := s.book.Committee.Criteria[criterion]
		// As in total, the conversion forbids a fused multiply-add.
		sum, weights = sum+float64(weight*float64(assessment.Criteria[criterion].Value)), weights+weight
	}
	assessment.Score = int(math.Round(sum / weights))
	return &assessment
}
