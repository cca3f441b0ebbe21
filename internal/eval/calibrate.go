package eval

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gavel/gavel/internal/eval/report"
	"github.com/gavel/gavel/internal/eval/stats"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/protocol"
)

const (
	// doubt is the chance that a certified threshold errs above its limit.
	doubt = 0.05
	// holdAll is a threshold that no verdict reaches.
	holdAll = 2
)

// thresholdsFor are fixed before any label is seen, which the guarantee needs. A route that gives no score has one to try.
func thresholdsFor(route string) []float64 {
	if slices.Contains([]string{"direct", "selfcheck", "react", "panel"}, route) {
		return []float64{0}
	}
	if route == playbook.ByRules {
		return []float64{0, 0.9, 0.95, 0.98, 0.995}
	}
	return []float64{0, 0.5, 0.625, 0.75, 0.875, 1}
}

func uncalibrated(book *playbook.Playbook) (*playbook.Playbook, error) {
	return book.Varied(func(p *playbook.Playbook) { p.Release.MinConfidence = nil })
}

// Calibrate finds, for each route, the lowest threshold at which released verdicts err at most at a rate. It returns none if no route has one.
func (b Bench) Calibrate(ctx context.Context, archive Archive, book *playbook.Playbook, cases []Case, limit float64) (r report.Report, found map[string]float64, err error) {
	arm := Arm{Name: AsWritten, Cases: cases}
	if arm.Book, err = uncalibrated(book); err != nil {
		return r, nil, err
	}
	samples, reviews, err := b.reviewed(ctx, archive, arm)
	if err != nil {
		return r, nil, err
	}
	all, err := b.run(ctx, arm)
	if err != nil {
		return r, nil, err
	}
	for _, g := range grade(arm, all[0]) {
		if g.released {
			samples[g.Result.Route] = append(samples[g.Result.Route], stats.Scored{Confidence: protocol.Confidence(g.Result.Verdict), Wrong: !g.right})
		}
	}
	routes := append([]string{book.Protocol}, book.Discretions()...)
	if book.Prefilter.Enabled && book.Prefilter.LowRoute != book.Protocol {
		routes = append(routes, book.Prefilter.LowRoute)
	}
	r = report.Report{Study: "calibrate", Title: fmt.Sprintf("Release of %s at an error of at most %g%%, from %d labelled cases and %d reviews", book.Name, 100*limit, len(cases), reviews), Notes: []string{
		"Each bound is Clopper and Pearson's, with the 5% chance of a wrong guarantee divided among all the routes and thresholds tried.",
		"It holds for cases drawn as these were, on these models and this playbook. Calibrate again after changing any, and do not add labels until a threshold passes.",
	}}
	tried, chosen := report.Table{Key: "thresholds", Title: "Thresholds", Plots: []string{"bound"}}, report.Table{Key: "routes"}
	found = map[string]float64{}
	anyCertified := false
	for _, route := range routes {
		candidates := stats.Calibrate(samples[route], thresholdsFor(route), limit, doubt/float64(len(routes)))
		for _, c := range candidates {
			tried.Rows = append(tried.Rows, candidateRow(route, c))
		}
		row := advise(&r, route, candidates, len(samples[route]), len(cases)+reviews)
		chosen.Rows, found[route] = append(chosen.Rows, row), row.Get("threshold").Value
		anyCertified = anyCertified || found[route] != holdAll
	}
	if r.Tables = []report.Table{tried, chosen}; !anyCertified {
		found = nil
	}
	return r, found, nil
}

// reviewed gathers the reviews that bear on a threshold: those of cases that nothing else held, under the same playbook but for that.
func (b Bench) reviewed(ctx context.Context, archive Archive, arm Arm) (samples map[string][]stats.Scored, n int, err error) {
	samples = map[string][]stats.Scored{}
	books, same, inFile := playbooks.New(b.Bus), map[string]bool{}, map[string]bool{}
	for _, c := range arm.Cases {
		inFile[c.ID] = true
	}
	for log, err := range archive.Logs(ctx, index.Filter{Namespace: ledger.Live, Playbook: arm.Book.Name, Statuses: []ledger.Status{ledger.Decided}}) {
		if err != nil {
			return nil, 0, err
		}
		head, held := log.Head(), log[len(log)-2].Ledger
		if head.Ledger.Resolution == nil || !protocol.HeldForConfidence(held) || inFile[head.ID] {
			continue
		}
		if _, known := same[head.PlaybookVersion]; !known {
			then, err := books.Version(ctx, head.PlaybookVersion)
			if err == nil {
				then, err = uncalibrated(then)
			}
			if err != nil {
				return nil, 0, err
			}
			same[head.PlaybookVersion] = then.Version() == arm.Book.Version()
		}
		if same[head.PlaybookVersion] {
			// With nothing to compare, an override is a correction.
			open := held.Verdict.Outcome == "" && head.Ledger.Resolution.Action == ledger.Override
			samples[held.Route] = append(samples[held.Route], stats.Scored{Confidence: protocol.Confidence(*held.Verdict), Wrong: open || !agree(*held.Verdict, *head.Ledger.Verdict)})
			n++
		}
	}
	if n+len(arm.Cases) == 0 {
		return nil, 0, errors.New("name a file of labelled cases: no review is of a case that only release.min_confidence held, under this playbook")
	}
	return samples, n, nil
}

func candidateRow(route string, c stats.Candidate) report.Row {
	row := report.Row{Name: fmt.Sprintf("%s at %g", route, c.Threshold)}
	row.Say("route", "", route)
	row.Add("threshold", "", report.Decimal, stats.Exact(c.Threshold))
	row.Count("released", "released", c.Released)
	row.Count("wrong", "wrong", c.Wrong)
	row.Add("bound", "error is at most", report.Percent, stats.Exact(c.Bound))
	row.Say("certified", "certified", map[bool]string{true: "yes", false: "no"}[c.Certified])
	return row
}

// advise picks a route's threshold, or says how many more labels one would take.
func advise(r *report.Report, route string, candidates []stats.Candidate, verdicts, labels int) report.Row {
	row, threshold, more := report.Row{Name: route}, float64(holdAll), math.NaN()
	within := slices.DeleteFunc(slices.Clone(candidates), func(c stats.Candidate) bool { return c.More < 0 })
	switch i := slices.IndexFunc(candidates, func(c stats.Candidate) bool { return c.Certified }); {
	case i >= 0:
		c := candidates[i]
		threshold, more = c.Threshold, 0
		r.Conclude("On the %s route, release at a confidence of %g or more. That keeps %d of its %d verdicts, and with 95%% confidence at most %.1f%% of such verdicts are wrong.",
			route, c.Threshold, c.Released, verdicts, 100*c.Bound)
	case len(within) == 0:
		r.Conclude("On the %s route, the error seen is over the limit at every threshold, so more labels will not help. Improve the playbook or the model.", route)
	case verdicts == 0:
		more = float64(within[0].More)
		r.Conclude("The %s route released nothing. It needs at least %d labelled verdicts, all right.", route, within[0].More)
	default:
		nearest := slices.MinFunc(within, func(a, b stats.Candidate) int { return a.More - b.More })
		more = math.Ceil(float64(nearest.More) * float64(labels) / float64(verdicts))
		r.Conclude("The %s route has too few labels. At the rates seen, about %.0f more labelled cases would certify a threshold of %g.", route, more, nearest.Threshold)
	}
	row.Add("threshold", "", report.Decimal, stats.Exact(threshold))
	row.Add("more_labels", "", report.Count, stats.Exact(more))
	return row
}
