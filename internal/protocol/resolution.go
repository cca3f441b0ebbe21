package protocol

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gavel/gavel/internal/docket"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// maxResolutionBytes bounds a reviewer's own words.
const maxResolutionBytes = 16 << 10

var isFactPath = regexp.MustCompile(`^\w+(\.\w+)*$`).MatchString

// Review resolves a held case. An error that is not ErrWrongStatus says what is wrong with the resolution.
func Review(book *playbook.Playbook, head ledger.Record, body ledger.Case, r ledger.Resolution, at time.Time) (ledger.Record, error) {
	if earlier := head.Ledger.Resolution; earlier != nil {
		return ledger.Record{}, statusError{fmt.Sprintf("%s has already reviewed the case (%s), and it is %s", earlier.By, earlier.Action, head.Ledger.Status)}
	}
	if head.Ledger.Status != ledger.NeedsReview {
		return ledger.Record{}, refuse(head, "a held case can be reviewed")
	}
	if err := checkResolution(r); err != nil {
		return ledger.Record{}, err
	}
	s := follow(book, head, ledger.Turn{Task: ledger.Task{Step: ledger.StepReview}, Resolution: &r}, at)
	s.Resolution, s.Stalled = &r, nil
	var err error
	switch r.Action {
	case ledger.Ask:
		s.Verdict, s.Missing = nil, r.Missing
		s.settle(ledger.NeedsInfo, r.By+" asks for information: "+r.Reason)
		return *s.record, nil
	case ledger.Find:
		if err := s.find(r, body); err != nil {
			return ledger.Record{}, err
		}
		return *s.record, nil
	case ledger.Uphold:
		err = s.uphold()
	default:
		err = s.override(&r, docket.Of(s.book, body, head.Ledger))
	}
	if err != nil {
		return ledger.Record{}, err
	}
	s.settle(ledger.Decided, s.shadowFinding()...)
	return *s.record, nil
}

func checkResolution(r ledger.Resolution) error {
	blank := func(text string) bool { return strings.TrimSpace(text) == "" }
	switch {
	case !slices.Contains([]string{ledger.Uphold, ledger.Override, ledger.Ask, ledger.Find}, r.Action):
		return fmt.Errorf("a review's action is uphold, override, ask or find, not %.40q", r.Action)
	case blank(r.By) || blank(r.Reason) && r.Action != ledger.Find:
		return errors.New("a review needs the reviewer's name and a reason")
	case len(fmt.Sprint(r)) > maxResolutionBytes:
		return fmt.Errorf("the review is over the limit of %d bytes", maxResolutionBytes)
	case r.Action != ledger.Override && (r.Outcome+r.Decision != "" || len(r.Outputs)+len(r.Citations) > 0):
		return errors.New("only an override takes an outcome, outputs, a decision or citations")
	case (r.Action == ledger.Find) != (len(r.Findings) > 0):
		return errors.New("a find, and only a find, gives findings: NAME=VALUE")
	case r.Action != ledger.Ask && len(r.Missing) > 0:
		return errors.New("only an ask lists what is missing")
	case r.Action == ledger.Ask && (len(r.Missing) == 0 || slices.ContainsFunc(r.Missing, blank)):
		return errors.New("say what information is missing")
	}
	return nil
}

// unmet lists the evidence and facts that a reviewer named and the case lacks. A request in words cannot be checked.
func unmet(asked []string, c ledger.Case) []string {
	return slices.DeleteFunc(slices.Clone(asked), func(name string) bool {
		id, isEvidence := strings.CutPrefix(name, "evidence.")
		supplied := slices.ContainsFunc(c.Evidence, func(e ledger.Evidence) bool { return e.ID == id && strings.TrimSpace(e.Text) != "" })
		return supplied || !isEvidence && (!isFactPath(name) || gate.Given(c, name) != nil)
	})
}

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
