package protocol

import (
	"slices"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

// replyHeadroom allows for a call being admitted at its token cap, not at its likely size.
const replyHeadroom = 2000

// stop returns why the debate ends here, or nil when it goes on.
func (s *state) stop() *ledger.Stop {
	stop := ledger.Stop{Rounds: s.Round, Issues: len(s.Issues), Change: s.Change, Totals: s.Totals}
	worthARound := false
	for _, issue := range s.Issues {
		if issue.Round == s.Round {
			stop.NewIssues++
			worthARound = worthARound || issue.Severity == ledger.High || s.newKindOfAttack(issue)
		}
		if issue.Standing() {
			stop.OpenIssues++
			if issue.Severity == ledger.High {
				stop.OpenSevere++
			}
		}
	}

	switch {
	case stop.NewIssues == 0:
		stop.Signal = "no_new_issues"
	case s.Round >= s.book.Debate.Rounds:
		stop.Signal = "round_cap"
	case s.Change != nil && s.Change.Share < s.book.Debate.MinChange && len(s.Change.Material) == 0:
		stop.Signal = "plan_stable"
	case s.plateaued():
		stop.Signal = "score_plateau"
	case !worthARound:
		stop.Signal = "minor_issues"
	case !s.affordsAnotherRound():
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

// affordsAnotherRound projects the calls to come from the average of those so far.
func (s *state) affordsAnotherRound() bool {
	// One more round, and a reserve for the facts and the judge.
	_, closing := closingSteps(s.book, s.Gate.Jury)
	callsToGoOn := len(roundSteps(s.book, s.Gate.Personas)) + len(closing)
	budget, spent := s.book.Budget.Case, s.Spent.Usage
	calls, tokens := spent.Calls-spent.Unanswered, spent.InputTokens+spent.OutputTokens
	if budget.Calls > 0 && calls+callsToGoOn > budget.Calls {
		return false
	}
	if calls == 0 || tokens == 0 {
		return true
	}
	projectedTokens := tokens + callsToGoOn*(tokens/calls+replyHeadroom)
	projectedCost := spent.Cost * float64(projectedTokens) / float64(tokens)
	var projectedTime time.Duration
	if !s.Spent.Since.IsZero() {
		projectedTime = s.record.At.Sub(s.Spent.Since) * time.Duration(calls+callsToGoOn) / time.Duration(calls)
	}
	return within(projectedTokens, budget.Tokens) && within(projectedCost, budget.Cost) && within(projectedTime, budget.Time)
}

func within[T int | float64 | time.Duration](amount, limit T) bool {
	return limit == 0 || amount <= limit
}
