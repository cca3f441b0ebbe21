package protocol

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
)

// release decides the case when no check found a fault. Otherwise a case on the
// low-risk route moves up, and any other is held.
func (s *state) release(verdict ledger.Verdict, faults []string) {
	switch {
	case len(faults) == 0:
		s.Verdict = &verdict
		s.settle(ledger.Decided)
	case s.onShortcut():
		s.escalate(strings.Join(faults, "; "))
	default:
		s.Verdict = &verdict
		s.settle(ledger.NeedsReview, faults...)
	}
}

// weighRulings runs the release checks on the judge's two rulings.
func (s *state) weighRulings() {
	first, second := s.Rulings[0], s.Rulings[1]
	if len(first.Lacking) > 0 && len(second.Lacking) > 0 {
		s.Missing = appendNew(nil, slices.Concat(first.Lacking, second.Lacking)...)
		s.settle(ledger.NeedsInfo, "the judge lacks information: "+strings.Join(s.Missing, "; "))
		return
	}
	if len(first.Lacking) > 0 {
		first, second = second, first // The leaning is that of the ruling that has one.
	}
	verdict := s.verdictOf(first, second)
	faults := appendNew(citationFaults(first.Citations), citationFaults(second.Citations)...)
	if score := verdict.Scores["facts"]; score < s.book.Release.MinFacts {
		faults = append(faults, fmt.Sprintf("the facts score is %d, under %d", score, s.book.Release.MinFacts))
	}
	s.release(verdict, append(faults, s.orderFaults(first, second)...))
}

// verdictOf takes its words from the first ruling, and each score at its lowest.
func (s *state) verdictOf(first, second ledger.Ruling) ledger.Verdict {
	verdict := ledger.Verdict{
		Outcome: first.Outcome, Outputs: first.Outputs, Decision: first.Decision, Summary: first.Summary,
		Scores: map[string]int{}, Citations: grounds(first.Citations),
	}
	var sum, weights float64
	for _, criterion := range ledger.Criteria() {
		lowest := min(first.Scores[criterion].Value, second.Scores[criterion].Value)
		verdict.Scores[criterion] = lowest
		sum += s.book.Release.Weights[criterion] * float64(lowest)
		weights += s.book.Release.Weights[criterion]
	}
	verdict.Total = math.Round(100*sum/weights) / 100
	return verdict
}

func (s *state) orderFaults(first, second ledger.Ruling) []string {
	var faults []string
	differ := func(what string, a, b any) {
		faults = append(faults, fmt.Sprintf("the ruling is order-dependent: %s is %v in one order and %v in the other", what, a, b))
	}
	switch {
	case len(first.Lacking)+len(second.Lacking) > 0:
		differ("information", "lacking", "sufficient")
	case first.Outcome != second.Outcome:
		differ("the outcome", first.Outcome, second.Outcome)
	case !sameOutputs(first.Outputs, second.Outputs):
		differ("the output", asJSON(first.Outputs), asJSON(second.Outputs))
	}
	for _, criterion := range ledger.Criteria() {
		a, b := first.Scores[criterion].Value, second.Scores[criterion].Value
		if max(a-b, b-a) >= s.book.Release.ScoreShift {
			differ("the "+criterion+" score", a, b)
		}
	}
	return faults
}

func asJSON(outputs map[string]any) string {
	encoded, _ := json.Marshal(outputs) // They were decoded from JSON.
	return string(encoded)
}

func citationFaults(citations []ledger.Citation) []string {
	var faults []string
	grounded := false
	for _, citation := range citations {
		if !citation.Verified {
			faults = appendNew(faults, fmt.Sprintf("false citation of %s: %s", citation.Source, citation.Problem))
		}
		grounded = grounded || citation.Verified && evidence.IsEvidence(citation.Source)
	}
	if !grounded {
		faults = append(faults, "no verified citation of the policy, the facts or the evidence")
	}
	return faults
}

// grounds leaves out citations of the debate itself, which are no evidence.
func grounds(citations []ledger.Citation) []ledger.Citation {
	return slices.DeleteFunc(slices.Clone(citations), func(citation ledger.Citation) bool {
		return citation.Verified && !evidence.IsEvidence(citation.Source)
	})
}
