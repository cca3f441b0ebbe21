package protocol

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/words"
	"github.com/gavel/gavel/pkg/ledger"
)

// Two claims are one objection when they share this much of their wording.
// Less is enough when they are of one type and strike the same place.
const (
	repeatAnywhere     = 0.7
	repeatAtSameTarget = 0.3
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

// repeated returns the id of an issue, from any round, that already says this.
func (s *state) repeated(objection ledger.Objection) string {
	for _, issue := range s.Issues {
		if sameObjection(issue.Objection, objection) {
			return issue.ID
		}
	}
	return ""
}

func sameObjection(a, b ledger.Objection) bool {
	if words.Fold(a.Claim) == words.Fold(b.Claim) {
		return true
	}
	// The same sentence about another clause or amount is another objection.
	numbersA, numbersB := words.Numbers(a.Claim), words.Numbers(b.Claim)
	if len(numbersA) > 0 && len(numbersB) > 0 && !contains(numbersA, numbersB) && !contains(numbersB, numbersA) {
		return false
	}
	threshold := repeatAnywhere
	if a.Type == b.Type && sameTarget(a, b) {
		threshold = repeatAtSameTarget
	}
	return overlap(words.Terms(a.Claim), words.Terms(b.Claim)) >= threshold
}

func sameTarget(a, b ledger.Objection) bool {
	return a.Target == b.Target || a.TargetText != "" && strings.EqualFold(a.TargetText, b.TargetText)
}

func contains(all, some []string) bool {
	return !slices.ContainsFunc(some, func(item string) bool { return !slices.Contains(all, item) })
}

// overlap is the Dice coefficient of two sets of terms.
func overlap(a, b []string) float64 {
	a, b = appendNew(nil, a...), appendNew(nil, b...)
	if len(a)+len(b) == 0 {
		return 0
	}
	shared := len(a) + len(b) - len(appendNew(slices.Clone(a), b...))
	return 2 * float64(shared) / float64(len(a)+len(b))
}
