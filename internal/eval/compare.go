package eval

import (
	"math"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/eval/report"
	"github.com/gavel/gavel/internal/eval/stats"
)

// significance is the p-value under which two arms are told apart.
const significance = 0.05

// comparison sets one arm against a baseline, case by case.
type comparison struct {
	name, baseline string
	pairs          [][2]graded
	fixed, broken  int
	p              float64
}

func compare(name, baseline string, cases, base []graded) comparison {
	c := comparison{name: name, baseline: baseline}
	for i, g := range cases {
		c.pairs = append(c.pairs, [2]graded{g, base[i]})
	}
	c.fixed = count(c.pairs, func(pair [2]graded) bool { return pair[0].right && !pair[1].right })
	c.broken = count(c.pairs, func(pair [2]graded) bool { return !pair[0].right && pair[1].right })
	c.p = stats.McNemar(c.fixed, c.broken)
	return c
}

// compareAll sets each arm against each one before it.
func compareAll(arms []Arm, all [][]graded) (comparisons []comparison) {
	var values []float64
	for i := range arms {
		for j := range i {
			c := compare(arms[i].Name, arms[j].Name, all[i], all[j])
			comparisons, values = append(comparisons, c), append(values, c.p)
		}
	}
	for i, adjusted := range stats.Holm(values) {
		comparisons[i].p = adjusted
	}
	return comparisons
}

func (c comparison) more(measure func(graded) float64) stats.Estimate {
	return stats.Mean(c.pairs, func(pair [2]graded) float64 { return measure(pair[0]) - measure(pair[1]) })
}

func (c comparison) row() report.Row {
	row := report.Row{Name: c.name + " against " + c.baseline}
	row.Say("arm", "", c.name)
	row.Say("baseline", "", c.baseline)
	row.Count("fixed", "cases fixed", c.fixed)
	row.Count("broken", "cases broken", c.broken)
	row.Add("accuracy_gain", "gain in accuracy", report.Percent, c.more(func(g graded) float64 { return map[bool]float64{true: 1}[g.right] }))
	row.Add("p_value", "p, paired", report.Decimal, stats.Exact(c.p))
	perFix := func(measure func(graded) float64) stats.Estimate {
		extra := c.more(measure).Value * float64(len(c.pairs))
		if c.fixed <= c.broken || extra == 0 {
			return stats.Exact(math.NaN())
		}
		return stats.Exact(extra / float64(c.fixed-c.broken))
	}
	row.Add("tokens_per_net_fix", "more tokens a net fix", report.Count, perFix(tokensOf))
	row.Add("cost_per_net_fix", "more cost a net fix", report.Money, perFix(costOf))
	return row
}

func (c comparison) conclude(r *report.Report) {
	const counts = ": %s fixed, %d broken, p = %.3f."
	fixed := render.Count(c.fixed, "case")
	switch {
	case c.p >= significance:
		r.Conclude("These %d cases cannot tell %s from %s"+counts, len(c.pairs), c.name, c.baseline, fixed, c.broken, c.p)
	case c.fixed > c.broken:
		r.Conclude("%s is right more often than %s"+counts, c.name, c.baseline, fixed, c.broken, c.p)
	default:
		r.Conclude("%s is right less often than %s"+counts, c.name, c.baseline, fixed, c.broken, c.p)
	}
}
