package eval

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/gavel/gavel/internal/eval/report"
	"github.com/gavel/gavel/internal/eval/stats"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// Prefilter hears labelled cases with the prefilter and without it.
func (b Bench) Prefilter(ctx context.Context, book *playbook.Playbook, cases []Case) (r report.Report, err error) {
	if !book.Prefilter.Enabled || book.Prefilter.LowRoute == book.Protocol {
		return r, fmt.Errorf("playbook %s has no prefilter to audit: every case takes %s", book.Name, book.Protocol)
	}
	unfiltered, err := ArmOf(book, book.Protocol, cases)
	if err != nil {
		return r, err
	}
	unfiltered.Name = "without the prefilter"
	arms := []Arm{unfiltered, {Name: "with it", Book: book, Cases: cases}}
	if err := b.Before(ctx, arms...); err != nil {
		return r, err
	}
	all, err := b.graded(ctx, arms...)
	if err != nil {
		return r, err
	}
	c := compare("the prefilter", book.Protocol+" alone", all[1], all[0])
	short := slices.DeleteFunc(slices.Clone(c.pairs), func(pair [2]graded) bool { return !pair[0].released || pair[0].Result.Route == book.Protocol })
	through := count(short, func(pair [2]graded) bool { return !pair[0].right })
	caught := count(short, func(pair [2]graded) bool { return !pair[0].right && (pair[1].right || !pair[1].released) })
	row := report.Row{Name: book.Prefilter.LowRoute}
	row.Add("low_route_share", "released on the low-risk route", report.Percent, stats.Share(len(short), len(cases)))
	row.Add("calls_saved", "calls saved", report.Percent, stats.Ratio(c.pairs,
		func(pair [2]graded) float64 { return callsOf(pair[1]) - callsOf(pair[0]) }, func(pair [2]graded) float64 { return callsOf(pair[1]) }))
	row.Add("error_rate", "error on that route", report.Percent, stats.Share(through, len(short)))
	row.Count("errors_let_through", "errors let through", through)
	row.Count("errors_avoidable", "of them, put right or held by "+book.Protocol, caught)
	r = report.Report{
		Study: "prefilter", Title: fmt.Sprintf("The prefilter of %s on %d cases, with %s", book.Name, len(cases), modelsIn(all...)), Notes: methodNotes,
		Tables: []report.Table{
			{Key: "prefilter", Title: "The low-risk route", Across: true, Rows: []report.Row{row}},
			{Key: "arms", Title: "Arms", Across: true, Plots: []string{"accuracy", "released_error", "calls"}, Rows: []report.Row{b.armRow(arms[0], all[0]), b.armRow(arms[1], all[1])}},
			caseRows(arms, all),
		},
	}
	r.Conclude("The prefilter %s, and lets %d wrong verdicts through, of which %s alone avoids %d.", saving(row), through, book.Protocol, caught)
	c.conclude(&r)
	return r, nil
}

// Shadows audits the prefilter from the shadow debates that are stored. It calls no model.
func (a Archive) Shadows(ctx context.Context, name string) (r report.Report, err error) {
	type pair struct{ shortcut, shadow float64 }
	var calls []pair
	var decided int
	differing := report.Table{Key: "differing", Title: "Verdicts that differ"}
	for log, err := range a.Logs(ctx, index.Filter{Namespace: ledger.Shadow, Playbook: name, Statuses: []ledger.Status{ledger.Decided, ledger.NeedsReview, ledger.NeedsInfo}}) {
		if err != nil {
			return r, err
		}
		shadow := log.Head().Ledger
		original, err := a.Client.In(ledger.Live).Get(ctx, name, log.Head().ID)
		if err != nil {
			return r, err
		}
		if calls = append(calls, pair{float64(original.Usage.Answered()), float64(shadow.Usage.Answered())}); shadow.Status != ledger.Decided {
			continue
		}
		if decided++; !agree(original.Verdict, *shadow.Verdict) {
			differing.Rows = append(differing.Rows, flipRow(original, log.Head().Result(nil)))
		}
	}
	if len(calls) == 0 {
		return r, fmt.Errorf("playbook %s has no finished shadow debates: set prefilter.shadow, or name a file of labelled cases", name)
	}
	row := report.Row{Name: "shadows"}
	row.Count("shadows", "low-risk verdicts heard again", len(calls))
	row.Add("calls_saved", "calls saved on them", report.Percent, stats.Ratio(calls, func(p pair) float64 { return p.shadow - p.shortcut }, func(p pair) float64 { return p.shadow }))
	row.Add("differ_rate", "decided otherwise in shadow", report.Percent, stats.Share(len(differing.Rows), len(calls)))
	row.Add("held_rate", "left undecided in shadow", report.Percent, stats.Share(len(calls)-decided, len(calls)))
	r = report.Report{
		Study: "prefilter", Title: "The prefilter of " + name + ", by its shadow debates",
		Tables: []report.Table{{Key: "prefilter", Title: "The low-risk route", Across: true, Rows: []report.Row{row}}, differing},
		Notes:  []string{"A shadow is a second opinion and no label: where the two differ, either may be wrong. The saving leaves out the rating of high-risk cases, and the shadows' own calls."},
	}
	r.Conclude("On low-risk cases the prefilter %s. A full hearing decides %s of them otherwise.", saving(row), row.Get("differ_rate"))
	return r, nil
}

func agree(a, b ledger.Verdict) bool {
	return a.Outcome == b.Outcome && (len(a.Outputs)+len(b.Outputs) == 0 || reflect.DeepEqual(a.Outputs, b.Outputs))
}

func saving(row report.Row) string {
	saved := row.Get("calls_saved")
	if saved.Value < 0 {
		return fmt.Sprintf("adds %.1f%% to the calls", -100*saved.Value)
	}
	return fmt.Sprintf("saves %s of the calls", saved)
}
