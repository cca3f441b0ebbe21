package protocol

import (
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// reviewFlow has a producer make an artefact, critics attack it, and an arbiter accept it or send it back.
func reviewFlow() flow {
	return flow{start: asking(ledger.Blue, ledger.StepProduce), next: nextInReview, rewrite: sendBack, steps: reviewSteps, chart: reviewChart}
}

// sendBack gives an accepted artefact that failed a check one more round.
func sendBack(s *state) {
	s.Arbitration = &ledger.Arbitration{Answer: ledger.Revise, Reason: "It failed a check before release."}
	s.ask(ledger.Blue, ledger.StepProduce)
}

func nextInReview(s *state, finished ledger.Step) {
	switch finished {
	case ledger.StepProduce:
		// An artefact's own reservations are its content.
		s.Proposal.Disclaimer = false
		s.queue(redSteps(ledger.StepCritique, s.Gate.Personas))
	case ledger.StepCritique:
		s.mergeAttacks()
		s.ask(ledger.Judge, ledger.StepArbitrate)
	case ledger.StepArbitrate:
		s.ask(ledger.Converge, ledger.StepConverge)
	default:
		s.followArbiter()
	}
}

func (s *state) followArbiter() {
	stop := s.figures()
	switch {
	case s.Arbitration.Answer == ledger.Accept:
		stop.Signal = "accepted"
	case s.Round >= s.book.Review.Rounds:
		stop.Signal = "round_cap"
	case !s.affords(len(reviewRound(s.Gate.Personas))):
		stop.Signal = "budget"
	default:
		if s.Arbitration.Answer == ledger.Reject {
			// The same flaw in a new artefact is no repeat.
			s.Proposal, s.Change, s.Issues = nil, nil, nil
		}
		s.ask(ledger.Blue, ledger.StepProduce)
		return
	}
	if s.Stop == nil {
		s.emit(ledger.EventStop)
	}
	stop.Reason, s.Stop = stop.Signal, &stop

	verdict, faults := verdictOf(*s.Proposal), s.faultsOf(*s.Proposal)
	if score := s.Arbitration.Score; score > 0 {
		verdict.Scores, verdict.Total = map[string]int{"arbiter": score}, float64(score)
	}
	if s.Arbitration.Answer != ledger.Accept {
		faults = append([]reason{because(ledger.ReasonNotAccepted, "the arbiter's answer in round %d, the last (%s), was %s: %s", s.Round, stop.Signal, s.Arbitration.Answer, s.Arbitration.Reason)}, faults...)
	}
	for _, issue := range s.Issues {
		if issue.Standing() && issue.Severity == ledger.High {
			s.Flags = appendNew(s.Flags, "a critic's severe "+issue.ID+" stands: "+issue.Claim)
		}
	}
	s.release(verdict, faults)
}

func reviewRound(personas []string) []ledger.Task {
	return slices.Concat(one(ledger.Blue, ledger.StepProduce), redSteps(ledger.StepCritique, personas), one(ledger.Judge, ledger.StepArbitrate))
}

func reviewSteps(book *playbook.Playbook) (most, usual []ledger.Task) {
	all, untagged := personasOf(book)
	last, _ := audited(reviewRound(all))
	return slices.Concat(slices.Repeat(reviewRound(all), book.Review.Rounds-1), last), slices.Concat(
		slices.Repeat(reviewRound(untagged), min(2, book.Review.Rounds)), onlyIf(len(book.Outcomes)+len(book.Comparable()) > 0, ledger.Judge, ledger.StepAudit))
}

func reviewChart(book *playbook.Playbook) []edge {
	const produce, arbiter = "blue: produce", "judge: arbiter"
	return append(chain(entry, produce, redNode("critique", book), arbiter),
		edge{arbiter, produce, "revise or reject, " + atMost(book.Review.Rounds)}, edge{arbiter, exit, "accept"})
}
