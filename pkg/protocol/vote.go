package protocol

import (
	"fmt"
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// votesSpoiled counts the ballots that would not be released as a direct answer.
const votesSpoiled = "unsure or unfounded"

// voteFlow takes direct answers in parallel, and releases the one that is given most often.
func voteFlow() flow {
	vote := func(s *state) { s.queue(ballotSteps(s.book)) }
	return flow{
		start: vote, rewrite: vote,
		next: func(s *state, finished ledger.Step) {
			if finished == ledger.StepVote {
				s.ask(ledger.Converge, ledger.StepJoin)
				return
			}
			s.countBallots()
		},
		steps: func(book *playbook.Playbook) (most, usual []ledger.Task) {
			return audited(ballotSteps(book))
		},
		chart: func(book *playbook.Playbook) []edge {
			return append(chain(entry, fmt.Sprintf("blue: %d answers in parallel", book.Vote.Size), "converge: tally"), edge{"converge: tally", exit, "no tie"})
		},
	}
}

func ballotSteps(book *playbook.Playbook) []ledger.Task {
	return slices.Repeat(one(ledger.Blue, ledger.StepVote), book.Vote.Size)
}

// cast keeps each ballot at its seat, so that the order of arrival does not matter.
func (s *state) cast(seat int, ballot ledger.Proposal) {
	ballots := make([]ledger.Proposal, s.book.Vote.Size)
	copy(ballots, s.Ballots)
	ballots[seat] = ballot
	s.Ballots = ballots
}

// countBallots lets spoiled ballots stand against the leader as one more choice would.
func (s *state) countBallots() {
	votes, counts, lead := make([]string, len(s.Ballots)), map[string]int{}, -1
	for seat, ballot := range s.Ballots {
		if votes[seat] = choiceOf(ballot.Outcome, ballot.Outputs); len(s.faultsOf(ballot)) > 0 {
			votes[seat] = votesSpoiled
		}
		counts[votes[seat]]++
	}
	tied := false
	for seat, vote := range votes {
		switch {
		case vote == votesSpoiled:
		case lead < 0 || counts[vote] > counts[votes[lead]]:
			lead, tied = seat, false
		case vote != votes[lead] && counts[vote] == counts[votes[lead]]:
			tied = true
		}
	}
	noWinner := because(ledger.ReasonDivided, "the vote has no winner: %s", tally(votes))
	if lead < 0 || tied {
		s.release(ledger.Verdict{}, []reason{noWinner})
		return
	}
	verdict := verdictOf(s.Ballots[lead])
	verdict.Votes = &ledger.Votes{For: counts[votes[lead]], Of: len(votes)}
	faults := uncountable(verdict)
	if counts[votesSpoiled] >= verdict.Votes.For {
		faults = append(faults, noWinner)
	}
	s.release(verdict, faults)
}

// uncountable faults a count of answers that agree only because they have nothing to compare.
func uncountable(verdict ledger.Verdict) []reason {
	if verdict.Outcome != "" || len(verdict.Outputs) > 0 {
		return nil
	}
	return []reason{{ledger.ReasonDivided, "an open question has no outcomes to count"}}
}
