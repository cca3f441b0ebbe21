package protocol

import (
	"slices"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// replyHeadroom allows for a call being admitted at its token cap, not at its likely size.
const replyHeadroom = 2000

func (s *state) bounds() playbook.Debate { return s.book.Bounds(s.Route) }

// convergeOr ends the exchange and has the facts checked or the finding ruled on, or starts a round of these steps.
func (s *state) convergeOr(round []ledger.Task) {
	if s.Stop = s.stop(len(round)); s.Stop == nil {
		s.queue(round[:1])
		return
	}
	if s.emit(ledger.EventStop); s.Debating != "" {
		s.queue(benchSteps(s.book, s.Gate.Jury, ledger.StepFind))
		return
	}
	s.checkFacts()
}

func (s *state) figures() ledger.Stop {
	stop := ledger.Stop{Finding: s.Debating, Rounds: s.Round, Issues: len(s.Issues), Change: s.Change, Totals: s.Totals}
	for _, issue := range s.Issues {
		if issue.Round == s.Round {
			stop.NewIssues++
		}
		if issue.Standing() {
			stop.OpenIssues++
			if issue.Severity == ledger.High {
				stop.OpenSevere++
			}
		}
	}
	return stop
}

// stop returns why the debate ends here, or nil when it goes on to a round of so many calls.
func (s *state) stop(roundCalls int) *ledger.Stop {
	stop, bounds := s.figures(), s.bounds()
	worthARound := slices.ContainsFunc(s.Issues, func(issue ledger.Issue) bool {
		return issue.Round == s.Round && (issue.Severity == ledger.High || s.newKindOfAttack(issue))
	})
	_, reserve := closingSteps(s.book, s.Gate.Jury)

	switch {
	case stop.NewIssues == 0:
		stop.Signal = "no_new_issues"
	case s.Round >= bounds.Rounds:
		stop.Signal = "round_cap"
	case s.Change != nil && s.Change.Share < bounds.MinChange && len(s.Change.Material) == 0:
		stop.Signal = "plan_stable"
	case s.Proposal.Standing == ledger.PlanFinal && stop.OpenSevere == 0:
		stop.Signal = "plan_final"
	case s.plateaued():
		stop.Signal = "score_plateau"
	case !worthARound:
		stop.Signal = "minor_issues"
	case !s.affords(roundCalls + len(reserve)):
		stop.Signal = "budget"
	default:
		return nil
	}
	stop.Reason = stop.Signal
	if stop.OpenSevere > 0 {
		stop.Reason = "stalemate"
	}
	return &stop
}

func (s *state) newKindOfAttack(issue ledger.Issue) bool {
	return !slices.ContainsFunc(s.Issues, func(earlier ledger.Issue) bool {
		return earlier.Round < issue.Round && earlier.Type == issue.Type
	})
}

// affords projects the calls to come from the average of those so far.
func (s *state) affords(more int) bool {
	budget, spent := s.book.Budget.Case, s.Spent.Usage
	calls, tokens := spent.Answered(), spent.InputTokens+spent.OutputTokens
	projected := ledger.Usage{Calls: calls + more}
	var projectedTime time.Duration
	if calls > 0 && tokens > 0 {
		projected.InputTokens = tokens + more*(tokens/calls+replyHeadroom)
		projected.Cost = spent.Cost * float64(projected.InputTokens) / float64(tokens)
		if !s.Spent.Since.IsZero() {
			projectedTime = s.record.At.Sub(s.Spent.Since) * time.Duration(calls+more) / time.Duration(calls)
		}
	}
	return budget.Passed(projected, s.Share()) == "" && (budget.Time == 0 || projectedTime <= budget.Time)
}
