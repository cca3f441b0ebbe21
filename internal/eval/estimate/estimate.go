// Package estimate says what a playbook's cases can cost, and are likely to, without calling a model.
package estimate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/protocol"
	"github.com/gavel/gavel/pkg/roles"
)

// Amount is model use. Tokens are input and output together, as a budget counts them.
type Amount struct {
	Calls  float64 `json:"calls"`
	Tokens float64 `json:"tokens"`
	Cost   float64 `json:"cost"`
}

func amountOf(u ledger.Usage) Amount {
	return Amount{float64(u.Calls), float64(u.InputTokens + u.OutputTokens), u.Cost}
}

func (a Amount) plus(b Amount) Amount {
	return Amount{a.Calls + b.Calls, a.Tokens + b.Tokens, a.Cost + b.Cost}
}

func (a Amount) per(n int) Amount {
	parts := float64(max(n, 1))
	return Amount{a.Calls / parts, a.Tokens / parts, a.Cost / parts}
}

func (a Amount) atLeast(b Amount) Amount {
	return Amount{max(a.Calls, b.Calls), max(a.Tokens, b.Tokens), max(a.Cost, b.Cost)}
}

// within cuts an amount down to a budget.
func (a Amount) within(limit playbook.Ceiling) Amount {
	cut := func(value, limit float64) float64 { return min(value, cmp.Or(limit, value)) }
	return Amount{cut(a.Calls, float64(limit.Calls)), cut(a.Tokens, float64(limit.Tokens)), cut(a.Cost, limit.Cost)}
}

// Figures is one estimate. Low and High are the likely use when the prefilter's
// model rates the risk so. They are equal where rules settle the route.
type Figures struct {
	Low     Amount `json:"likely_low_risk"`
	High    Amount `json:"likely_high_risk"`
	Ceiling Amount `json:"ceiling"`
}

// Report is the estimate for a playbook and the cases added so far.
type Report struct {
	Playbook string `json:"playbook"`
	Version  string `json:"playbook_version"`
	// Cases counts the Blocked ones too, which cost nothing.
	Cases   int `json:"cases"`
	Blocked int `json:"blocked"`
	// Held counts the cases that the case budget is likely to stop if they are rated high-risk.
	Held int `json:"likely_held"`
	// PerCase has the mean likely use and the highest ceiling among the cases that pass the gate.
	PerCase Figures `json:"per_case"`
	Total   Figures `json:"total,omitzero"`
	// CasesPerDay is how many cases of the likely high-risk size the daily budget covers, if there is one.
	CasesPerDay *int `json:"cases_per_day,omitempty"`
	// Unpriced names the models that the costs leave out.
	Unpriced []string `json:"unpriced_models"`
	// Notes say which figures are exact and what the others assume.
	Notes []string `json:"notes"`
}

// Estimator adds up cases. It is not safe for concurrent use.
type Estimator struct {
	book      *playbook.Playbook
	longest   []ledger.Task
	rehearsal *rehearsal
	report    Report
}

// New returns an estimator. Of the default model, only the prices are needed.
func New(book *playbook.Playbook, defaultModel model.Config) (*Estimator, error) {
	defaultModel.Model = cmp.Or(defaultModel.Model, "default")
	if defaultModel.Provider == "" {
		defaultModel.URL = cmp.Or(defaultModel.URL, sim.Nowhere)
	}
	if err := defaultModel.Validate(); err != nil {
		return nil, fmt.Errorf("the default model: %w", err)
	}
	e := &Estimator{
		book: book, longest: protocol.PathsOf(book).Most,
		report: Report{Playbook: book.Name, Version: book.Version(), Unpriced: []string{}},
	}
	models := map[string][]model.Config{}
	for _, task := range protocol.PathsOf(book).Speakers() {
		models[task.Speaker()] = roles.Runner{Default: defaultModel}.Models(book, task)
		for _, config := range models[task.Speaker()] {
			if !book.Priced(config) && !slices.Contains(e.report.Unpriced, config.Model) {
				e.report.Unpriced = append(e.report.Unpriced, config.Model)
			}
		}
	}
	e.rehearsal = newRehearsal(book, models)
	e.rehearsal.sighted = roles.Runner{Default: defaultModel}.Sighted(book)
	return e, nil
}

// Add counts a case. It returns the error with which the case would be rejected.
func (e *Estimator) Add(ctx context.Context, c ledger.Case) error {
	figures, blocked, err := e.figure(ctx, c)
	if err != nil {
		return err
	}
	r := &e.report
	if r.Cases++; blocked {
		r.Blocked++
	}
	r.Total = Figures{r.Total.Low.plus(figures.Low), r.Total.High.plus(figures.High), r.Total.Ceiling.plus(figures.Ceiling)}
	passed := r.Cases - r.Blocked
	r.PerCase = Figures{r.Total.Low.per(passed), r.Total.High.per(passed), r.PerCase.Ceiling.atLeast(figures.Ceiling)}
	return nil
}

// Blank sizes a case with no text of its own, for when there are no cases to add.
func (e *Estimator) Blank(ctx context.Context) (err error) {
	if e.book.Ruled() {
		return errors.New("under rules the cost depends on which findings a case needs: name a file of cases")
	}
	c := ledger.Case{ID: "blank"}
	if e.book.Question == "" {
		c.Question = "What is the decision?"
	}
	if len(e.book.Outcomes) == 0 && (e.book.Uses("vote") || e.book.Uses("ensemble")) {
		c.Outcomes = []string{"yes", "no"}
	}
	e.rehearsal.passGate, e.rehearsal.book.Prefilter.High = true, nil // It has no facts to check.
	e.report.PerCase, _, err = e.figure(ctx, c)
	return err
}

func (e *Estimator) figure(ctx context.Context, c ledger.Case) (figures Figures, blocked bool, err error) {
	high, err := e.rehearsal.walk(ctx, c, ledger.High)
	if err != nil || len(high) == 0 {
		return figures, !e.rehearsal.routed, err
	}
	askedRisk := e.rehearsal.askedRisk
	// The ceiling needs the steps that this case's usual path leaves out too.
	careful, err := e.rehearsal.careful(ctx, c)
	if err != nil {
		return figures, false, err
	}
	low := high
	if askedRisk {
		if low, err = e.rehearsal.walk(ctx, c, ledger.Low); err != nil {
			return figures, false, err
		}
	}
	budget := e.book.Budget.Case.Ceiling
	var held bool
	figures.Low, _ = likely(low, budget)
	if figures.High, held = likely(high, budget); held {
		e.report.Held++
	}
	figures.Ceiling = ceiling(slices.Concat(e.longest, e.furtherCalls(high, careful)), slices.Concat(low, high, careful), budget)
	return figures, false, nil
}

// furtherCalls are those that the longest path leaves out, since they depend on the case.
func (e *Estimator) furtherCalls(high, careful []step) (tasks []ledger.Task) {
	// A choice is read back, asked for again, and read back again.
	perPart := 1
	if slices.ContainsFunc(e.book.Extract.Fields, func(path string) bool {
		field, _ := e.book.Checker().Field(path)
		return field.Type == "enum" || field.Type == "bool"
	}) {
		perPart = 4
	}
	for _, s := range high {
		if s.task.Step == ledger.StepExtract {
			tasks = append(tasks, slices.Repeat([]ledger.Task{s.task}, perPart)...)
		}
	}
	tasks = tasks[min(1, len(tasks)):]
	for _, s := range high {
		if s.task.Step == ledger.StepLook {
			tasks = append(tasks, s.task)
		}
	}
	for _, s := range slices.Concat(high, careful) {
		if s.task.Step == ledger.StepRead {
			// Long evidence is read in parts, and any finding may be the one to read it.
			tasks = append(tasks, slices.Repeat([]ledger.Task{s.task}, len(e.book.Findings))...)
		}
		if s.task.Step == ledger.StepSweep {
			// One sweep is of the low-risk route, and two are of a verdict and its rewrite.
			tasks = append(tasks, s.task, s.task, s.task)
		}
	}
	return tasks
}

// Report returns the estimate so far.
func (e *Estimator) Report() Report {
	report := e.report
	if day, one := e.book.Budget.Day, report.PerCase.High; day != (playbook.Ceiling{}) {
		for _, pair := range [][2]float64{{float64(day.Calls), one.Calls}, {float64(day.Tokens), one.Tokens}, {day.Cost, one.Cost}} {
			if pair[0] == 0 || pair[1] == 0 {
				continue
			}
			if covered := int(pair[0] / pair[1]); report.CasesPerDay == nil || covered < *report.CasesPerDay {
				report.CasesPerDay = &covered
			}
		}
	}
	report.Notes = e.notes(report)
	return report
}
