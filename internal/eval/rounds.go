package eval

import (
	"context"
	"fmt"
	"slices"

	"github.com/gavel/gavel/internal/eval/report"
	"github.com/gavel/gavel/internal/eval/stats"
	"github.com/gavel/gavel/pkg/playbook"
)

func capped(book *playbook.Playbook, rounds int) (*playbook.Playbook, error) {
	return book.Varied(func(p *playbook.Playbook) {
		p.Prefilter.Enabled, p.Debate.Rounds, p.Crossfire.Rounds, p.Review.Rounds = false, rounds, rounds, rounds
	})
}

// Rounds measures quality and cost at each round cap from 1 to most.
func (b Bench) Rounds(ctx context.Context, book *playbook.Playbook, cases []Case, most int) (r report.Report, err error) {
	arms := make([]Arm, most)
	for i := range arms {
		arms[i] = Arm{Name: fmt.Sprint("cap ", i+1), Cases: cases}
		if arms[i].Book, err = capped(book, i+1); err != nil {
			return r, err
		}
	}
	if !slices.ContainsFunc([]string{"debate", "crossfire", "review"}, arms[0].Book.Uses) {
		return r, fmt.Errorf("protocol %s has no rounds to cap", book.Protocol)
	}
	if err := b.Before(ctx, arms...); err != nil {
		return r, err
	}
	all, err := b.graded(ctx, arms...)
	if err != nil {
		return r, err
	}
	curve := report.Table{Key: "arms", Title: "By round cap", Across: true, Curve: true, Plots: []string{"accuracy", "coverage", "released_error", "tokens"}}
	var accuracy []float64
	for i, arm := range arms {
		curve.Rows = append(curve.Rows, b.armRow(arm, all[i]))
		accuracy = append(accuracy, curve.Rows[i].Get("accuracy").Value)
	}
	knee, advice := stats.Knee(accuracy), report.Row{Name: "rounds"}
	advice.Count("knee", "", knee+1)
	advice.Count("suggested_cap", "", knee+2)
	r = report.Report{
		Study: "rounds", Title: fmt.Sprintf("Rounds of %s on %d cases, with %s", book.Name, len(cases), modelsIn(all...)),
		Tables: []report.Table{curve, {Key: "advice", Rows: []report.Row{advice}}, caseRows(arms, all)},
		Notes:  append([]string{"The knee is the lowest cap that has nine tenths of the best cap's gain in accuracy over one round."}, methodNotes...),
	}
	r.Conclude("The knee is at %d. The suggested cap is %d.", knee+1, knee+2)
	if knee == most-1 {
		r.Conclude("Accuracy was still rising at the highest cap tried: try a higher --max.")
	}
	// The knee was picked from among the caps, so its test is one of that many.
	c := compare(arms[max(1, knee)].Name, arms[0].Name, all[max(1, knee)], all[0])
	c.p = min(1, c.p*float64(most-1))
	c.conclude(&r)
	return r, nil
}
