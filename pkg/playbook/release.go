package playbook

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
)

// Release holds the thresholds of the checks that follow the judge.
type Release struct {
	// MinFacts is the lowest facts score that is released.
	MinFacts int `json:"min_facts"`
	// ScoreShift is the difference between the two orders that holds a case.
	ScoreShift int `json:"score_shift"`
	// VerdictCheck has no effect, since every verdict is checked. Stored playbooks have the key.
	VerdictCheck bool `json:"verdict_check,omitempty"`
	// RequireClause holds a verdict that cites no clause of the policy.
	RequireClause bool `json:"require_clause,omitempty"`
	// MinConfidence holds, by route, a verdict whose confidence is lower. Above 1 it holds every one.
	MinConfidence map[string]float64 `json:"min_confidence,omitempty"`
	// Weights of the five criteria in the total.
	Weights map[string]float64 `json:"weights,omitempty"`
	// Checks bind every verdict, whether a model, a rule or a person gives it.
	Checks []Check `json:"checks,omitempty"`
	// HoldWhen are the limits of authority.
	HoldWhen []Limit `json:"hold_when,omitempty"`

	language         *gate.Language
	compiled, limits []*gate.Expression
}

// Check is a condition on outcome, outputs and the case's facts.
type Check struct {
	Check   string `json:"check"`
	Message string `json:"message,omitempty"`
}

// fillInRelease keeps the version of a playbook whose file has not changed.
func (s *source) fillInRelease(p *Playbook) {
	if !s.has("release", "verdict_check") {
		p.Release.VerdictCheck = p.Roles[ledger.Prefilter].Model != ""
	}
}

func (s *source) compileChecks(p *Playbook) {
	if len(p.Release.Checks)+len(p.Release.HoldWhen) == 0 || p.checker == nil {
		return
	}
	outcome := gate.Field{Type: "string"}
	if len(p.Outcomes) > 0 {
		outcome = gate.Field{Type: "enum", Values: p.Outcomes}
	}
	language := p.checker.Language()
	if errors.Join(language.DeclareField("outcome", outcome), language.DeclareField("outputs", gate.Field{Type: "object"})) != nil {
		s.fail(keyPath{"release"}, "outcome and outputs mean the verdict's here: rename the fact that has such a name")
		return
	}
	p.Release.language, p.Release.compiled = language, nil
	for i, check := range p.Release.Checks {
		if compiled := s.compileOnVerdict(p, keyPath{"release", "checks", strconv.Itoa(i), "check"}, check.Check); compiled != nil {
			p.Release.compiled = append(p.Release.compiled, compiled)
		}
	}
	s.compileLimits(p)
}

func (s *source) compileOnVerdict(p *Playbook, key keyPath, condition string) *gate.Expression {
	compiled, err := p.Release.language.CompileCondition(condition)
	if s.failAll(key, err); err != nil {
		return nil
	}
	for _, name := range outputsIn(compiled) {
		s.checkKnown(key, name, "an output", slices.Sorted(maps.Keys(p.Outputs)))
	}
	return compiled
}

func (r Release) variables(v ledger.Verdict, c ledger.Case, asOf time.Time) map[string]any {
	variables := maps.Clone(r.language.Facts(c, asOf).Variables)
	variables["outcome"], variables["outputs"] = gate.Variable(v.Outcome), gate.Variable(overlaid(v.Outputs, nil))
	return variables
}

func outputsIn(check *gate.Expression) (names []string) {
	for _, reference := range check.References() {
		if path := strings.Split(reference, "."); len(path) > 1 && path[0] == "outputs" {
			names = append(names, path[1])
		}
	}
	return names
}

// Bounds reports whether any check reads an output.
func (r Release) Bounds(output string) bool {
	return slices.ContainsFunc(r.compiled, func(check *gate.Expression) bool { return slices.Contains(outputsIn(check), output) })
}

// Breaches lists the checks that a verdict fails, or that cannot be evaluated on it.
func (r Release) Breaches(v ledger.Verdict, c ledger.Case, asOf time.Time) (breaches []string) {
	if len(r.compiled) == 0 {
		return nil
	}
	variables := r.variables(v, c, asOf)
	for i, check := range r.compiled {
		switch result, err := check.Evaluate(variables); {
		case err != nil:
			breaches = append(breaches, fmt.Sprintf("the playbook's check %s cannot be evaluated: %v", check.Text(), err))
		case result.Value() != any(true):
			breaches = append(breaches, "the playbook's check fails: "+strings.TrimSuffix(cmp.Or(r.Checks[i].Message, check.Text()), "."))
		}
	}
	return breaches
}

// dropChecks is for a child whose verdict is not the case's.
func (r *Release) dropChecks() { r.Checks, r.compiled = nil, nil }

const mostApprovals = 10

// Limit is a condition on a verdict under which only people can release it.
type Limit struct {
	When   string `json:"when"`
	Reason string `json:"reason,omitempty"`
	// Approvals is how many different people must agree. Left out, it is 1.
	Approvals int `json:"approvals,omitempty"`
}

func (s *source) compileLimits(p *Playbook) {
	p.Release.limits = nil
	for i, limit := range p.Release.HoldWhen {
		key := keyPath{"release", "hold_when", strconv.Itoa(i)}
		if s.has(key.to("approvals")...) {
			within(s, limit.Approvals, 1, mostApprovals, key.to("approvals")...)
		}
		if compiled := s.compileOnVerdict(p, key.to("when"), limit.When); compiled != nil {
			p.Release.limits = append(p.Release.limits, compiled)
		}
	}
}

// Limits gives the reason of each limit that a verdict meets, and the most approvals that any of them needs.
// A limit that cannot be evaluated is met.
func (r Release) Limits(v ledger.Verdict, c ledger.Case, asOf time.Time) (reasons []string, approvals int) {
	if len(r.limits) == 0 {
		return nil, 0
	}
	variables := r.variables(v, c, asOf)
	for i, condition := range r.limits {
		reason := strings.TrimSuffix(cmp.Or(strings.TrimSpace(r.HoldWhen[i].Reason), "the playbook holds a verdict when "+condition.Text()), ".")
		switch result, err := condition.Evaluate(variables); {
		case err != nil:
			reason = fmt.Sprintf("%s, perhaps: %s cannot be evaluated: %v", reason, condition.Text(), err)
		case result.Value() == any(false):
			continue
		}
		reasons, approvals = append(reasons, reason), max(approvals, 1, r.HoldWhen[i].Approvals)
	}
	return reasons, approvals
}
