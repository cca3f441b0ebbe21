package protocol

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/docket"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// uphold releases the judge's leaning, less any false citation.
func (s *state) uphold() error {
	if s.Verdict == nil {
		return errors.New("the case has no proposed verdict to uphold: override it with an outcome")
	}
	verdict := *s.Verdict
	verdict.Citations = slices.DeleteFunc(slices.Clone(verdict.Citations), func(c ledger.Citation) bool { return !c.Verified })
	s.Verdict = &verdict
	return nil
}

// override checks a person's verdict as a judge's is checked, and leaves it normalised in r.
func (s *state) override(r *ledger.Resolution, d docket.Docket) error {
	outcomes := s.book.OutcomesFor(d.Case)
	switch i := slices.IndexFunc(outcomes, func(outcome string) bool { return strings.EqualFold(outcome, strings.TrimSpace(r.Outcome)) }); {
	case i >= 0:
		r.Outcome = outcomes[i]
	case len(outcomes) > 0:
		return fmt.Errorf("the outcome must be one of %s, not %q", strings.Join(outcomes, ", "), r.Outcome)
	case r.Outcome != "" || strings.TrimSpace(r.Decision) == "":
		return errors.New("this case has no declared outcomes: give a decision in words, and no outcome")
	}
	var err error
	if r.Outputs, err = parseOutputs(s.book, r.Outputs); err != nil {
		return err
	}
	sources := d.Sources(d.Own())
	r.Citations = slices.Clone(r.Citations)
	for i, cited := range r.Citations {
		switch r.Citations[i] = sources.Resolve(cited.Source, cited.Quote); {
		case !r.Citations[i].Verified:
			return fmt.Errorf("the citation of %s is false: %s", cited.Source, r.Citations[i].Problem)
		case !evidence.IsEvidence(r.Citations[i].Source):
			return fmt.Errorf("%s is part of the debate: cite the policy, a fact, evidence or a tool's result", cited.Source)
		}
	}
	s.Verdict = &ledger.Verdict{Outcome: r.Outcome, Outputs: r.Outputs, Decision: cmp.Or(r.Decision, r.Reason), Summary: r.Reason, Citations: r.Citations}
	return nil
}

func parseOutputs(book *playbook.Playbook, given map[string]any) (map[string]any, error) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, declared := book.Outputs[name]; !declared {
			return nil, fmt.Errorf("playbook %s has no output %q", book.Name, name)
		}
	}
	if len(book.Outputs) == 0 {
		return nil, nil
	}
	outputs := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(book.Outputs)) {
		var err error
		if outputs[name], err = book.Outputs[name].Parse(given[name]); err != nil {
			return nil, fmt.Errorf("the output %s: %w", name, err)
		}
	}
	return outputs, nil
}
