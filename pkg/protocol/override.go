package protocol

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
)

// uphold releases the judge's leaning, less any false citation.
func (s *state) uphold(d caseview.View) error {
	if s.Verdict == nil {
		return ledger.Invalid("action", "the case has no proposed verdict to uphold: override it with an outcome")
	}
	if faults := d.Faults(*s.Verdict); len(faults) > 0 {
		return ledger.Invalid("action", "the proposed verdict cannot be upheld, so override it: %s", strings.Join(faults, "; "))
	}
	verdict := *s.Verdict
	verdict.Citations = slices.DeleteFunc(slices.Clone(verdict.Citations), func(c ledger.Citation) bool { return !c.Verified && !c.Seen })
	s.Verdict = &verdict
	return nil
}

// override checks a person's verdict as a judge's is checked, and leaves it normalised in r.
func (s *state) override(r *ledger.Resolution, d caseview.View) error {
	var err error
	if outcomes := s.book.OutcomesFor(d.Case); len(outcomes) > 0 {
		r.Outcome, err = declaredOutcome(outcomes, r.Outcome)
	} else if r.Outcome != "" || strings.TrimSpace(r.Decision) == "" {
		err = ledger.Invalid("decision", "this case has no declared outcomes: give a decision in words, and no outcome")
	}
	if err == nil {
		r.Outputs, err = parseOutputs(s.book.Name, s.book.Outputs, cmp.Or(s.Gate, &ledger.GateReport{}).Currency, r.Outputs)
	}
	if err != nil {
		return err
	}
	sources := d.Sources(d.Own())
	r.Citations = slices.Clone(r.Citations)
	for i, cited := range r.Citations {
		switch r.Citations[i] = sources.Resolve(cited.Source, cited.Quote); {
		case r.Citations[i].Seen:
		case !r.Citations[i].Verified && isUnread(sources, cited.Source):
			r.Citations[i].Quote, r.Citations[i].Seen, r.Citations[i].Problem = strings.TrimSpace(cited.Quote), true, "a reviewer saw this in the original, so code cannot check it"
		case !r.Citations[i].Verified:
			return ledger.Invalid("citations", "the citation of %s is false: %s", cited.Source, r.Citations[i].Problem)
		case !evidence.IsEvidence(r.Citations[i].Source):
			return ledger.Invalid("citations", "%s is part of the debate: cite the policy, a fact, evidence or a tool's result", cited.Source)
		}
	}
	// The reason is for colleagues, and the verdict for the parties.
	verdict := ledger.Verdict{Outcome: r.Outcome, Outputs: r.Outputs, Decision: cmp.Or(strings.TrimSpace(r.Decision), s.plainDecision(*r)), Citations: r.Citations}
	field, surprises := s.surprises(*r, d)
	if faults := append(d.Faults(verdict), surprises...); len(faults) > 0 {
		return ledger.Invalid(field, "%s", strings.Join(faults, "; "))
	}
	s.Verdict = &verdict
	return nil
}

// plainDecision words an override that has no text of its own.
func (s *state) plainDecision(r ledger.Resolution) string {
	sentences := []string{strings.TrimSuffix(r.Outcome+": "+strings.TrimSuffix(s.book.Meanings[r.Outcome], "."), ": ")}
	for _, name := range slices.Sorted(maps.Keys(s.book.Comparable())) {
		sentences = append(sentences, fmt.Sprintf("The %s is %s", strings.ReplaceAll(name, "_", " "), caseview.Written(r.Outputs[name])))
	}
	return strings.Join(sentences, ". ") + "."
}

var namesRefusal = regexp.MustCompile(`(?i)^(?:den[iy]|reject|declin|refus|dismiss|no(?:ne|thing|t)?(?:$|[_ -])|拒|驳回|不)`).MatchString

// surprises stands in for the checks that a playbook lacks. An amount that looks like a slip must be given twice: in the decision's words as well.
func (s *state) surprises(r ledger.Resolution, d caseview.View) (firstField string, faults []string) {
	for _, name := range slices.Sorted(maps.Keys(r.Outputs)) {
		value := r.Outputs[name]
		if s.book.Outputs[name].Type != "money" || amountOf(value) == 0 || s.book.Release.Bounds(name) || caseview.States(r.Decision, value) {
			continue
		}
		var proposed float64
		refusal := namesRefusal(r.Outcome)
		if s.Verdict != nil {
			proposed = amountOf(s.Verdict.Outputs[name])
			refusal = refusal || s.Verdict.Outcome == r.Outcome && proposed == 0
		}
		const remedy = "correct it, or state the amount in the decision"
		switch largest := max(proposed, s.largestAmount(d)); {
		case refusal:
			faults = append(faults, fmt.Sprintf("the output %s is %v beside the outcome %s: %s", name, value, r.Outcome, remedy))
		case largest > 0 && amountOf(value) > largest && !slices.ContainsFunc(d.Own(), func(source evidence.Source) bool { return caseview.States(source.Text, value) }):
			faults = append(faults, fmt.Sprintf("the output %s is %v, which is more than any amount in the case: %s", name, value, remedy))
		default:
			continue
		}
		firstField = cmp.Or(firstField, "outputs."+name)
	}
	return firstField, faults
}

func (s *state) largestAmount(d caseview.View) (largest float64) {
	for _, path := range s.book.Checker().Declared() {
		if field, _ := s.book.Checker().Field(path); field.Type == "money" {
			largest = max(largest, amountOf(d.Fact(path)))
		}
	}
	return largest
}

// amountOf is 0 for what is no number.
func amountOf(value any) float64 {
	amount, _ := strconv.ParseFloat(caseview.Written(value), 64)
	return math.Abs(amount)
}

// declaredOutcome returns what a person typed in the playbook's spelling.
func declaredOutcome(outcomes []string, typed string) (string, error) {
	if i := slices.IndexFunc(outcomes, func(outcome string) bool { return strings.EqualFold(outcome, strings.TrimSpace(typed)) }); i >= 0 {
		return outcomes[i], nil
	}
	return typed, ledger.Invalid("outcome", "the outcome must be one of %s, not %q", strings.Join(outcomes, ", "), typed)
}

// parseOutputs reads a person's value for each declared output. currency is the case's.
func parseOutputs(playbook string, declared map[string]gate.Field, currency string, given map[string]any) (map[string]any, error) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		output, known := declared[name]
		if !known {
			return nil, ledger.Invalid("outputs."+name, "playbook %s has no output %q", playbook, name)
		}
		if foreign := gate.ForeignCurrency(fmt.Sprint(given[name]), "", currency); output.Type == "money" && foreign != "" {
			return nil, ledger.Invalid("outputs."+name, "the output %s is in %s, and the case is in %s: convert it", name, foreign, currency)
		}
	}
	if len(declared) == 0 {
		return nil, nil
	}
	outputs := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		var err error
		if outputs[name], err = declared[name].Parse(given[name]); err != nil {
			return nil, ledger.Invalid("outputs."+name, "the output %s: %w", name, err)
		}
	}
	return outputs, nil
}
