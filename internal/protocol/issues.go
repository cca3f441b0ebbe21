package protocol

import (
	"cmp"
	"fmt"
	"slices"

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
	s.Proposal = &proposal
}

func (s *state) issue(id string) *ledger.Issue {
	if i := slices.IndexFunc(s.Issues, func(issue ledger.Issue) bool { return issue.ID == id }); i >= 0 {
		return &s.Issues[i]
	}
	return nil
}

// attack applies red's reviews, and admits its objections under the quota.
func (s *state) attack(attack ledger.Attack) {
	s.Round++
	for i := range s.Issues {
		issue := &s.Issues[i]
		if issue.Status != ledger.IssueAdopted && issue.Status != ledger.IssueRejected {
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

	objections := slices.Clone(attack.Objections)
	slices.SortStableFunc(objections, func(a, b ledger.Objection) int { return cmp.Compare(weight(b.Severity), weight(a.Severity)) })
	admitted := 0
	for _, objection := range objections {
		drop := ledger.Drop{Claim: objection.Claim, Repeats: s.repeated(objection)}
		switch {
		case objection.Target == "":
			drop.Reason = "untargeted"
		case drop.Repeats != "":
			drop.Reason = "repeat"
		case admitted == s.book.Debate.Quota:
			drop.Reason = "quota"
		default:
			admitted++
			s.Issues = append(s.Issues, ledger.Issue{
				ID: fmt.Sprintf("issue:%d", len(s.Issues)+1), Objection: objection, Round: s.Round, Status: ledger.IssueOpen,
			})
			continue
		}
		s.record.Dropped = append(s.record.Dropped, drop)
	}
}

func weight(severity ledger.Level) int {
	return slices.Index([]ledger.Level{ledger.Low, ledger.Medium, ledger.High}, severity)
}
