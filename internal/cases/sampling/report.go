// Package sampling reads the answered samples of an audit: as error rates, and as labelled cases.
package sampling

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/errorrate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// mostDisagreements bounds a version's list. The labels have them all.
const mostDisagreements = 20

// ErrorRate is what the audit says of one playbook version. Versions are never pooled, since their shares and their faults differ.
type ErrorRate struct {
	Playbook        string  `json:"playbook"`
	PlaybookVersion string  `json:"playbook_version"`
	Active          bool    `json:"active"`
	Sample          float64 `json:"sample"`
	PauseAbove      float64 `json:"pause_above,omitempty"`
	// Waiting is not broken down, which would tell an auditor how Gavel decided.
	Waiting      int       `json:"waiting" doc:"Samples that nobody has answered. They are in no figure."`
	WaitingSince time.Time `json:"waiting_since,omitzero"`
	errorrate.Figures
	Groups        []Group             `json:"groups"`
	Routes        []ledger.RouteState `json:"routes" doc:"The test of each route that has one."`
	Disagreements []Disagreement      `json:"disagreements" doc:"The latest 20."`
}

// Group is the answered verdicts that share a route, a rule, or the answer to a finding.
type Group struct {
	By   string `json:"by" enum:"route,rule,finding"`
	Name string `json:"name"`
	errorrate.Figures
}

// Disagreement is a verdict that its auditor would not have given.
type Disagreement struct {
	ledger.Comparison
	SupersededBy string `json:"superseded_by,omitempty" doc:"Set once the verdict has been corrected or appealed."`
}

// Reader reads the samples in an index, which must have caught up.
type Reader struct {
	Index     *index.Index
	Client    *client.Client
	Playbooks *playbooks.Store
}

func answered(playbook string) index.Filter {
	return index.Filter{Namespace: ledger.Samples, Playbook: playbook, Statuses: []ledger.Status{ledger.Decided}}
}

// ErrorRates reports on the playbooks whose active versions are given: on each of those that audits, and then on each other version with a sample.
func (r Reader) ErrorRates(ctx context.Context, active []*playbook.Playbook) ([]ErrorRate, error) {
	rates := []ErrorRate{}
	for _, book := range active {
		versions, err := r.Index.Versions(ctx, index.Filter{Namespace: ledger.Samples, Playbook: book.Name})
		if err != nil {
			return nil, err
		}
		if versions = slices.DeleteFunc(versions, func(version string) bool { return version == book.Version() }); book.Audit.Sample > 0 {
			versions = append(versions, book.Version())
		}
		for _, version := range slices.Backward(versions) {
			rate, err := r.errorRate(ctx, version)
			if err != nil {
				return nil, err
			}
			rate.Active = version == book.Version()
			rates = append(rates, rate)
		}
	}
	return rates, nil
}

func (r Reader) errorRate(ctx context.Context, version string) (ErrorRate, error) {
	book, err := r.Playbooks.Version(ctx, version)
	if err != nil {
		return ErrorRate{}, err
	}
	rate := ErrorRate{
		Playbook: book.Name, PlaybookVersion: version, Sample: book.Audit.Sample, PauseAbove: book.Audit.PauseAbove,
		Groups: []Group{}, Routes: []ledger.RouteState{}, Disagreements: []Disagreement{},
	}
	if err := r.addAnswers(ctx, book, &rate); err != nil {
		return rate, err
	}
	for row, err := range r.Index.List(ctx, index.Filter{Namespace: ledger.Routes, Playbook: book.Name, Version: version}) {
		if err != nil {
			return rate, err
		}
		state, err := r.Client.Route(ctx, book.Name, version, row.RouteTest.Route)
		if err != nil {
			return rate, err
		}
		rate.Routes = append(rate.Routes, state)
	}
	slices.SortFunc(rate.Routes, func(a, b ledger.RouteState) int { return cmp.Compare(a.Route, b.Route) })
	waiting, err := r.Index.CountVersions(ctx, index.Filter{Namespace: ledger.Samples, Playbook: book.Name, Version: version, Statuses: []ledger.Status{ledger.NeedsReview}})
	if len(waiting) > 0 {
		rate.Waiting, rate.WaitingSince = waiting[0].Cases, waiting[0].Oldest
	}
	return rate, err
}

// groupKey sorts routes first, then rules by their number, then findings.
type groupKey struct {
	by, rule int
	name     string
}

var groupings = []string{"route", "rule", "finding"}

func groupsOf(released ledger.ReleasedVerdict) []groupKey {
	keys := []groupKey{{by: 0, name: released.Route}}
	if released.Rule > 0 {
		keys = append(keys, groupKey{1, released.Rule, strconv.Itoa(released.Rule)})
	}
	for name, answer := range released.Findings {
		keys = append(keys, groupKey{by: 2, name: fmt.Sprintf("%s=%s", name, answer)})
	}
	return keys
}

func (r Reader) addAnswers(ctx context.Context, book *playbook.Playbook, rate *ErrorRate) error {
	var whole errorrate.Tally
	groups, filter := map[groupKey]*errorrate.Tally{}, answered(book.Name)
	filter.Version = book.Version()
	for row, err := range r.Index.List(ctx, filter) {
		if err != nil {
			return err
		}
		comparison, observation := *row.Sample.Comparison, observe(book, *row.Sample)
		whole.Add(observation)
		for _, key := range groupsOf(comparison.Released) {
			groups[key] = cmp.Or(groups[key], &errorrate.Tally{})
			groups[key].Add(observation)
		}
		if comparison.Wrong && len(rate.Disagreements) < mostDisagreements {
			result, err := r.Client.Get(ctx, book.Name, comparison.Released.ID)
			if err != nil && !errors.Is(err, client.ErrNotFound) {
				return err
			}
			rate.Disagreements = append(rate.Disagreements, Disagreement{comparison, result.SupersededBy})
		}
	}
	rate.Figures = whole.Figures(&whole)
	for _, key := range slices.SortedFunc(maps.Keys(groups), func(a, b groupKey) int { return cmp.Or(a.by-b.by, a.rule-b.rule, cmp.Compare(a.name, b.name)) }) {
		rate.Groups = append(rate.Groups, Group{groupings[key.by], key.name, groups[key].Figures(&whole)})
	}
	return nil
}

// observe takes the whole amount of a verdict that the auditor could not decide to be wrong.
func observe(book *playbook.Playbook, sample ledger.SampleState) errorrate.Observation {
	c := sample.Comparison
	amount := func(value any) float64 {
		number, _ := strconv.ParseFloat(caseview.Written(value), 64) // An absent amount is 0.
		return number
	}
	observation := errorrate.Observation{Wrong: c.Wrong, Undecidable: c.Answer.Undecidable}
	for name, output := range book.Outputs {
		if output.Type == "money" {
			observation.Amounts = append(observation.Amounts, errorrate.Amount{
				Output: name, Currency: sample.Currency, Released: amount(c.Released.Outputs[name]), Answered: amount(c.Answer.Outputs[name]),
			})
		}
	}
	return observation
}
