package playbook

import "github.com/gavel/gavel/pkg/ledger"

// Release holds the thresholds of the checks that follow the judge.
type Release struct {
	// MinFacts is the lowest facts score that is released.
	MinFacts int `json:"min_facts"`
	// ScoreShift is the difference between the two orders that holds a case.
	ScoreShift int `json:"score_shift"`
	// VerdictCheck has the prefilter's model, or else the judge's, read the decision's text back.
	VerdictCheck bool `json:"verdict_check,omitempty"`
	// RequireClause holds a verdict that cites no clause of the policy.
	RequireClause bool `json:"require_clause,omitempty"`
	// MinConfidence holds, by route, a verdict whose confidence is lower. Above 1 it holds every one.
	MinConfidence map[string]float64 `json:"min_confidence,omitempty"`
	// Weights of the five criteria in the total.
	Weights map[string]float64 `json:"weights,omitempty"`
}

// fillInRelease applies the defaults of the release checks that depend on other keys.
func (s *source) fillInRelease(p *Playbook) {
	if !s.has("release", "verdict_check") {
		p.Release.VerdictCheck = p.Roles[ledger.Prefilter].Model != ""
	}
}
