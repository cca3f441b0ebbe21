package eval

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/eval/report"
	"github.com/gavel/gavel/internal/eval/stats"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// Backtest hears decided cases again under a candidate, each as of its own date, and counts those whose verdict does not stand.
func (b Bench) Backtest(ctx context.Context, archive Archive, filter index.Filter, candidate *playbook.Playbook) (r report.Report, changed int, err error) {
	filter.Playbook, filter.Statuses, filter.Current = candidate.Name, []ledger.Status{ledger.Decided}, true
	arm := Arm{Name: "candidate", Book: candidate, Variant: "backtest of " + filter.Namespace}
	var before []ledger.Result
	for log, err := range archive.Logs(ctx, filter) {
		if err != nil {
			return r, 0, err
		}
		arm.Cases, before = append(arm.Cases, log.Carried()), append(before, log.Head().Result(nil))
	}
	if len(before) == 0 {
		return r, 0, fmt.Errorf("no decided case of playbook %s matches, so there is nothing to test", candidate.Name)
	}
	all, err := b.run(ctx, arm)
	if err != nil {
		return r, 0, err
	}
	flips, lapsed := report.Table{Key: "flips", Title: "Verdicts that flip"}, report.Table{Key: "undecided", Title: "No longer decided"}
	heldAgain, calls := 0, 0
	for i, h := range all[0] {
		calls += h.Result.Usage.Calls
		switch after := h.Result; {
		case after.Status == ledger.NeedsReview && before[i].Review != nil:
			heldAgain++
		case after.Status != ledger.Decided:
			lapsed.Rows = append(lapsed.Rows, flipRow(before[i], after))
		case !agree(before[i].Verdict, after.Verdict):
			flips.Rows = append(flips.Rows, flipRow(before[i], after))
		}
	}
	total := report.Row{Name: "candidate"}
	total.Count("cases", "cases", len(before))
	total.Add("flip_rate", "flip", report.Percent, stats.Share(len(flips.Rows), len(before)))
	total.Add("undecided_rate", "no longer decided", report.Percent, stats.Share(len(lapsed.Rows), len(before)))
	total.Count("held_again", "reviewed, and held again", heldAgain)
	total.Count("calls", "model calls", calls)
	total.Say("namespace", "namespace", b.Namespace(arm))
	r = report.Report{
		Study: "backtest", Title: fmt.Sprintf("Backtest of %s at version %.12s", candidate.Name, candidate.Version()),
		Tables: []report.Table{{Key: "summary", Title: "Summary", Across: true, Rows: []report.Row{total}}, flips, lapsed},
		Notes:  []string{"Replies are sampled, so some verdicts flip under an unchanged playbook: backtest that too, to see how many. Tools give today's answers."},
	}
	if candidate.Ruled() {
		r.Notes = []string{"Stored findings are used as they stand. Only one that is new, reworded or was never needed is read."}
	}
	r.Tables = append(r.Tables, amountChanges(candidate, before, all[0]))
	r.Conclude("Of %s, %d flip and %d are no longer decided.", render.Count(len(before), "verdict"), len(flips.Rows), len(lapsed.Rows))
	return r, len(flips.Rows) + len(lapsed.Rows), nil
}

// amountChanges totals each numeric output over the cases that are decided both times.
func amountChanges(candidate *playbook.Playbook, before []ledger.Result, after []hearing) report.Table {
	table := report.Table{Key: "amounts", Title: "Amounts, over the cases still decided"}
	for _, name := range slices.Sorted(maps.Keys(candidate.Outputs)) {
		if kind := candidate.Outputs[name].Type; kind != "money" && kind != "number" {
			continue
		}
		var was, is decimal.Decimal
		for i, h := range after {
			earlier, errEarlier := decimal.NewFromString(fmt.Sprint(before[i].Outputs[name]))
			if later, err := decimal.NewFromString(fmt.Sprint(h.Result.Outputs[name])); err == nil && errEarlier == nil {
				was, is = was.Add(earlier), is.Add(later)
			}
		}
		row := report.Row{Name: name}
		row.Say("before", "was", was.String())
		row.Say("after", "is now", is.String())
		row.Say("change", "change", is.Sub(was).String())
		table.Rows = append(table.Rows, row)
	}
	return table
}

func flipRow(before, after ledger.Result) report.Row {
	const shown = 160
	row := report.Row{Name: before.ID}
	row.Say("before", "was", render.Choice(before.Verdict))
	row.Say("after", "is now", cmp.Or(render.Choice(after.Verdict), string(after.Status)))
	row.Say("why", "why", words.Clip(cmp.Or(after.Summary, strings.Join(after.Reasons, "; ")), shown))
	return row
}
