package protocol

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

// propose puts blue's proposal in the ledger and applies its answers.
func (s *state) propose(proposal ledger.Proposal) {
	if s.Proposal != nil {
		s.record.Diff, s.Change = compare(*s.Proposal, proposal)
	}
	changed := s.Change != nil && (s.Change.Share > 0 || len(s.Change.Material) > 0)
	for _, answer := range proposal.Answers {
		issue := s.issue(answer.Issue)
		if issue == nil || issue.Status != ledger.IssueOpen {
			continue
		}
		issue.Answer, issue.Review = &answer, ""
		switch {
		case !answer.Adopt:
			issue.Status = ledger.IssueRejected
		case changed:
			issue.Status = ledger.IssueAdopted
		}
	}
	proposal.Answers = nil
	proposal.Disclaimer = s.Proposal != nil && grownIntoDisclaimer(*s.Proposal, proposal)
	s.Proposal = &proposal
}

// grownIntoDisclaimer reports a plan that is mostly reservations, and has gained some under attack.
func grownIntoDisclaimer(before, after ledger.Proposal) bool {
	hedged := func(p ledger.Proposal) int {
		return len(slices.DeleteFunc(slices.Clone(p.Plan), func(sentence string) bool { return !words.Hedged(sentence) }))
	}
	return 2*hedged(after) > len(after.Plan) && (before.Disclaimer || hedged(after) > hedged(before))
}

func (s *state) issue(id string) *ledger.Issue {
	if i := slices.IndexFunc(s.Issues, func(issue ledger.Issue) bool { return issue.ID == id }); i >= 0 {
		return &s.Issues[i]
	}
	return nil
}

// mergeAttacks ends a round.
func (s *state) mergeAttacks() {
	s.Round++
	s.admitAttacks()
}

// admitAttacks applies each persona's reviews, and admits their objections under one quota.
func (s *state) admitAttacks() {
	quota := s.bounds().Quota
	// The order of arrival must not matter.
	slices.SortFunc(s.Attacks, func(a, b ledger.Attack) int { return cmp.Compare(a.Persona, b.Persona) })
	type candidate struct {
		ledger.Issue
		// rank is its place among its own persona's, so that equals take turns.
		rank int
	}
	var candidates []candidate
	for _, attack := range s.Attacks {
		s.applyReviews(attack)
		for rank, objection := range attack.Objections {
			candidates = append(candidates, candidate{ledger.Issue{Objection: objection, Persona: attack.Persona}, rank})
		}
	}
	s.Attacks = nil
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Or(weight(b.Severity)-weight(a.Severity), a.rank-b.rank) })

	for _, c := range candidates {
		drop := ledger.Drop{Claim: c.Claim, Repeats: s.repeated(c.Objection)}
		switch {
		case c.Target == "":
			drop.Reason = "untargeted"
		case drop.Repeats != "":
			drop.Reason = "repeat"
		case quota == 0:
			drop.Reason = "quota"
		default:
			quota--
			c.ID, c.Round, c.Status = fmt.Sprintf("issue:%d", len(s.Issues)+1), s.Round, ledger.IssueOpen
			s.Issues = append(s.Issues, c.Issue)
			continue
		}
		s.record.Dropped = append(s.record.Dropped, drop)
	}
}

func (s *state) applyReviews(attack ledger.Attack) {
	for i := range s.Issues {
		issue := &s.Issues[i]
		if issue.Persona != attack.Persona || issue.Status != ledger.IssueAdopted && issue.Status != ledger.IssueRejected {
			continue
		}
		// An answer that red passes over in silence is not accepted.
		issue.Status = ledger.IssueOpen
		if r := slices.IndexFunc(attack.Reviews, func(review ledger.Review) bool { return review.Issue == issue.ID }); r >= 0 {
			issue.Review = attack.Reviews[r].Reason
			if attack.Reviews[r].Resolved {
				issue.Status = ledger.IssueResolved
			}
		}
	}
}

func weight(severity ledger.Level) int {
	return slices.Index([]ledger.Level{ledger.Low, ledger.Medium, ledger.High}, severity)
}
