package protocol

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

// opinion is what one judge, or a jury, makes of a case.
type opinion struct {
	verdict ledger.Verdict
	// faults hold the case, whatever its facts score.
	faults []reason
	// lacking is set when no outcome can be chosen without more information.
	lacking []string
	// wavers means that the outcome or outputs changed with the order.
	wavers bool
}

// weighRulings runs the release checks once every ruling is in.
func (s *state) weighRulings() {
	var o opinion
	if s.Gate.Jury {
		o = s.juryOpinion()
	} else {
		o = s.opinionOf(s.Rulings[0], s.Rulings[1])
	}
	if s.lacks(o) {
		return
	}
	if score, scored := o.verdict.Scores["facts"]; scored && score < s.book.Release.MinFacts {
		// Judging again must not wash out a fault of another kind.
		if len(o.faults) == 0 && !s.SecondLook {
			s.lookAgain()
			return
		}
		o.faults = append(o.faults, because(ledger.ReasonWeakFacts, "the facts score is %d, under %d", score, s.book.Release.MinFacts))
	}
	if s.agreedUnchecked() {
		o.faults = append(o.faults, because(ledger.ReasonWeakFacts, "red found nothing and no claim could be checked: in a high-risk case, agreement is not proof"))
	}
	s.release(o.verdict, o.faults)
}

// lacks parks the case if the opinion asks for information, and reports whether it did.
func (s *state) lacks(o opinion) bool {
	if len(o.lacking) > 0 {
		s.Missing = o.lacking
		s.settle(ledger.NeedsInfo, because(ledger.ReasonJudgeLacks, "the judge lacks information: %s", strings.Join(s.Missing, "; ")))
	}
	return len(o.lacking) > 0
}

func (s *state) agreedUnchecked() bool {
	highRisk := s.Gate.Jury || s.Risk != nil && s.Risk.Level == ledger.High
	return highRisk && s.Round > 0 && len(s.Issues) == 0 && len(s.claims(ledger.Supported, ledger.Contradicted)) == 0
}

// opinionOf joins one judge's two rulings. It takes its words from the first, and each score at its lowest.
func (s *state) opinionOf(first, second ledger.Ruling) opinion {
	if len(first.Lacking) > 0 && len(second.Lacking) > 0 {
		return opinion{lacking: appendNew(nil, slices.Concat(first.Lacking, second.Lacking)...)}
	}
	if len(first.Lacking) > 0 {
		first, second = second, first // The leaning is that of the ruling that has one.
	}
	o := opinion{verdict: ledger.Verdict{
		Outcome: first.Outcome, Outputs: first.Outputs, Decision: first.Decision, Summary: first.Summary,
		Scores: map[string]int{}, Citations: grounds(first.Citations), Turns: first.Turns,
	}}
	for _, ruling := range []ledger.Ruling{first, second} {
		o.faults = appendNew(o.faults, slices.Concat(s.citationFaults(ruling.Citations), each(ledger.ReasonReleaseCheck, ruling.Faults), s.severeFaults(ruling))...)
	}
	differ := func(what string, a, b any) {
		o.faults = append(o.faults, because(ledger.ReasonOrderDependent, "the ruling is order-dependent: %s is %v in one order and %v in the other", what, a, b))
	}
	switch o.wavers = true; {
	case len(second.Lacking) > 0:
		differ("information", "lacking", "sufficient")
	case first.Outcome != second.Outcome:
		differ("the outcome", first.Outcome, second.Outcome)
	case !sameOutputs(first.Outputs, second.Outputs):
		differ("the output", asJSON(first.Outputs), asJSON(second.Outputs))
	default:
		o.wavers = false
	}
	for _, criterion := range ledger.Criteria() {
		a, b := first.Scores[criterion].Value, second.Scores[criterion].Value
		if o.verdict.Scores[criterion] = min(a, b); max(a-b, b-a) >= s.book.Release.ScoreShift {
			differ("the "+criterion+" score", a, b)
		}
	}
	o.verdict.Total = s.total(o.verdict.Scores)
	return o
}

// severeFaults lists the severe issues that a ruling upholds and leaves open, or passes over.
func (s *state) severeFaults(ruling ledger.Ruling) []reason {
	var faults []reason
	for _, issue := range s.Issues {
		if issue.Severity != ledger.High || !issue.Standing() {
			continue
		}
		switch i := slices.IndexFunc(ruling.Issues, func(r ledger.IssueRuling) bool { return r.Issue == issue.ID }); {
		case i < 0:
			faults = append(faults, because(ledger.ReasonSevereIssue, "the judge did not rule on the severe %s", issue.ID))
		case ruling.Issues[i].Upheld && !ruling.Issues[i].Addressed:
			faults = append(faults, because(ledger.ReasonSevereIssue, "the severe %s is upheld, and the decision leaves it open", issue.ID))
		}
	}
	return faults
}

func (s *state) total(scores map[string]int) float64 {
	var sum, weights float64
	for _, criterion := range ledger.Criteria() {
		// The conversion forbids a fused multiply-add, so that every machine replays to the same figure.
		sum += float64(s.book.Release.Weights[criterion] * float64(scores[criterion]))
		weights += s.book.Release.Weights[criterion]
	}
	return math.Round(100*sum/weights) / 100
}

func asJSON(outputs map[string]any) string {
	encoded, _ := json.Marshal(outputs) // They were decoded from JSON.
	return string(encoded)
}
