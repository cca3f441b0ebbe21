package eval

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/eval/report"
	"github.com/gavel/gavel/internal/eval/stats"
	"github.com/gavel/gavel/pkg/ledger"
)

// graded is a hearing set against its label.
type graded struct {
	hearing
	label Label
	// Only a released verdict can be right.
	released, right bool
	// leansRight is right, or held with a leaning that would have been.
	leansRight   bool
	found, extra int
}

func grade(arm Arm, hearings []hearing) []graded {
	all := make([]graded, len(hearings))
	for i, h := range hearings {
		g := graded{hearing: h, released: h.Result.Status == ledger.Decided}
		g.label, _ = LabelOf(arm.Book, h.Case.Case) // Labels are checked as the cases are read.
		if g.released {
			g.right = g.label.Accepts(h.Result.Verdict)
			g.found, g.extra = g.label.Match(h.Result.Verdict)
		}
		g.leansRight = g.right || h.Result.Proposed != nil && g.label.Accepts(*h.Result.Proposed)
		all[i] = g
	}
	return all
}

func count[T any](items []T, counts func(T) bool) (n int) {
	for _, item := range items {
		if counts(item) {
			n++
		}
	}
	return n
}

func tokensOf(g graded) float64 {
	return float64(g.Result.Usage.InputTokens + g.Result.Usage.OutputTokens)
}

func medianTokens(cases []graded) float64 {
	tokens := make([]float64, len(cases))
	for i, g := range cases {
		tokens[i] = tokensOf(g)
	}
	if slices.Sort(tokens); len(tokens) == 0 {
		return math.NaN()
	}
	return (tokens[(len(tokens)-1)/2] + tokens[len(tokens)/2]) / 2
}

func callsOf(g graded) float64 { return float64(g.Result.Usage.Answered()) }
func costOf(g graded) float64  { return g.Result.Usage.Cost }

// armRow gives an arm's figures.
func (b Bench) armRow(arm Arm, cases []graded) report.Row {
	row, n := report.Row{Name: arm.Name}, len(cases)
	in := func(statuses ...ledger.Status) int {
		return count(cases, func(g graded) bool { return slices.Contains(statuses, g.Result.Status) })
	}
	right, released := count(cases, func(g graded) bool { return g.right }), in(ledger.Decided)
	row.Add("accuracy", "accuracy, of all cases", report.Percent, stats.Share(right, n))
	row.Add("coverage", "coverage", report.Percent, stats.Share(released, n))
	row.Add("released_error", "error among released", report.Percent, stats.Share(released-right, released))
	var pairs []stats.Pair
	for _, g := range cases {
		if g.label.Outcome != "" {
			pairs = append(pairs, stats.Pair{Truth: g.label.Outcome, Answer: g.Result.Outcome})
		}
	}
	if len(pairs) > 0 {
		row.Add("balanced_accuracy", "balanced accuracy", report.Percent, stats.Bootstrap(pairs, stats.BalancedAccuracy))
		row.Add("kappa", "kappa", report.Decimal, stats.Bootstrap(pairs, stats.Kappa))
	}
	row.Add("leaning_accuracy", "accuracy if leanings counted", report.Percent, stats.Share(count(cases, func(g graded) bool { return g.leansRight }), n))
	if listed := slices.DeleteFunc(slices.Clone(cases), func(g graded) bool { return g.label.Findings == nil }); len(listed) > 0 {
		row.Add("findings_recall", "recall of findings", report.Percent,
			stats.Ratio(listed, func(g graded) float64 { return float64(g.found) }, func(g graded) float64 { return float64(len(g.label.Findings)) }))
		row.Add("unexpected_findings", "other findings a case", report.Count, stats.Mean(listed, func(g graded) float64 { return float64(g.extra) }))
	}
	row.Count("cases", "cases", n)
	row.Count("right", "right", right)
	row.Count("wrong", "wrong", released-right)
	row.Count("held", "no answer: held", in(ledger.NeedsReview))
	row.Count("needs_info", "no answer: needs information", in(ledger.NeedsInfo))
	row.Count("failed", "no answer: failed", n-in(ledger.Decided, ledger.NeedsReview, ledger.NeedsInfo))
	row.Add("calls", "calls a case", report.Count, stats.Mean(cases, callsOf))
	row.Add("tokens", "tokens a case", report.Count, stats.Mean(cases, tokensOf))
	row.Add("median_tokens", "tokens in the median case", report.Count, stats.Bootstrap(cases, medianTokens))
	row.Add("cost", "cost a case", report.Money, meanCost(cases))
	row.Add("seconds", "seconds of steps a case", report.Count, stats.Mean(cases, func(g graded) float64 { return g.Took.Seconds() }))
	row.Say("namespace", "namespace", b.Namespace(arm))
	row.Say("playbook_version", "", arm.Book.Version())
	row.Say("models", "", modelsIn(cases))
	return row
}

// meanCost is undefined where no model had a price.
func meanCost(cases []graded) stats.Estimate {
	if count(cases, func(g graded) bool { return costOf(g) > 0 }) == 0 {
		return stats.Exact(math.NaN())
	}
	return stats.Mean(cases, costOf)
}

func modelsIn(arms ...[]graded) string {
	names := map[string]bool{}
	for _, g := range slices.Concat(arms...) {
		for _, name := range g.Result.Models {
			names[name] = true
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(names)), ", ")
}

// caseRows gives what each arm made of each case, for the JSON.
func caseRows(arms []Arm, all [][]graded) report.Table {
	table := report.Table{Key: "results"}
	for i, arm := range arms {
		for _, g := range all[i] {
			row := report.Row{Name: g.Case.ID}
			row.Say("arm", "", arm.Name)
			row.Say("status", "", string(g.Result.Status))
			row.Say("outcome", "", g.Result.Outcome)
			row.Say("expected", "", g.label.Outcome)
			row.Say("grade", "", map[[2]bool]string{{true, true}: "right", {true, false}: "wrong", {}: "no answer"}[[2]bool{g.released, g.right}])
			row.Say("reasons", "", strings.Join(g.Result.Reasons, "; "))
			table.Rows = append(table.Rows, row)
		}
	}
	return table
}
