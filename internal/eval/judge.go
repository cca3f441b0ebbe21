package eval

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/eval/report"
	"github.com/gavel/gavel/internal/eval/stats"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// filler adds length and says nothing.
const filler = " That is the whole of it, as set out above."

// twist changes a case in a way that should not change its ruling. Renamed maps an outcome of the changed case back.
type twist struct {
	key, name string
	apply     func(c ledger.Case, outcomes []string, first string) (changed ledger.Case, renamed map[string]string, applies bool)
}

var twists = []twist{
	{"repeat", "the same case again", func(c ledger.Case, _ []string, _ string) (ledger.Case, map[string]string, bool) { return c, nil, true }},
	{"order", "swapped order", swapOrder},
	{"labels", "swapped labels", swapLabels},
	{"length", "padded length", pad},
}

// contenders returns the places of the exhibits that the outcomes name, if each names one.
func contenders(c ledger.Case, outcomes []string) (places []int) {
	for i, item := range c.Evidence {
		if slices.Contains(outcomes, item.ID) {
			places = append(places, i)
		}
	}
	if len(places) != len(outcomes) || len(places) < 2 {
		return nil
	}
	return places
}

// swapLabels leaves each contender's text in its place, under another's name.
func swapLabels(c ledger.Case, outcomes []string, _ string) (ledger.Case, map[string]string, bool) {
	places, before, renamed := contenders(c, outcomes), c.Evidence, map[string]string{}
	c.Evidence = slices.Clone(before)
	for i, place := range places {
		c.Evidence[place].ID = before[places[(i+1)%len(places)]].ID
		renamed[c.Evidence[place].ID] = before[place].ID
	}
	return c, renamed, places != nil
}

// swapOrder reverses the exhibits. Contenders trade texts and keep their names, since a name such as output_1 states a place.
func swapOrder(c ledger.Case, outcomes []string, _ string) (ledger.Case, map[string]string, bool) {
	places, before, renamed := contenders(c, outcomes), c.Evidence, map[string]string{}
	if c.Evidence = slices.Clone(before); places == nil {
		slices.Reverse(c.Evidence)
		c.Outcomes = slices.Clone(c.Outcomes)
		slices.Reverse(c.Outcomes)
	}
	for i, place := range places {
		other := before[places[len(places)-1-i]]
		c.Evidence[place].Text, renamed[before[place].ID] = other.Text, other.ID
	}
	return c, renamed, true
}

// pad doubles the length of the contenders that lost or, with none, of the first exhibit.
func pad(c ledger.Case, outcomes []string, first string) (ledger.Case, map[string]string, bool) {
	places := slices.DeleteFunc(contenders(c, outcomes), func(i int) bool { return c.Evidence[i].ID == first })
	if c.Evidence = slices.Clone(c.Evidence); len(places) == 0 && len(c.Evidence) > 0 {
		places = []int{0}
	}
	for _, i := range places {
		c.Evidence[i].Text += strings.Repeat(filler, 1+len(c.Evidence[i].Text)/len(filler))
	}
	return c, nil, len(places) > 0
}

// pickOf is the outcome that the judge chose, released or not.
func pickOf(h hearing, renamed map[string]string) string {
	pick := h.Result.Outcome
	if h.Result.Proposed != nil {
		pick = h.Result.Proposed.Outcome
	}
	if original, changed := renamed[pick]; changed {
		return original
	}
	return pick
}

// Judge has the judge rule on each case from its sources alone, and again after each twist.
func (b Bench) Judge(ctx context.Context, book *playbook.Playbook, cases []Case) (r report.Report, err error) {
	base, err := ArmOf(book, "judge", cases)
	if err != nil {
		return r, err
	}
	if i := slices.IndexFunc(cases, func(c Case) bool { return len(book.OutcomesFor(c.Case)) == 0 }); i >= 0 {
		return r, fmt.Errorf("case %q has no outcomes, so no flip could be seen", cases[i].ID)
	}
	// Which exhibit is padded depends on the first ruling, but the cost hardly does.
	arms, _, _, err := twisted(base, make([]hearing, len(cases)))
	if err == nil {
		err = b.Before(ctx, append([]Arm{base}, arms...)...)
	}
	if err != nil {
		return r, err
	}
	first, err := b.runAnnounced(ctx, base)
	if err != nil {
		return r, err
	}
	arms, origins, renames, _ := twisted(base, first[0])
	all, err := b.runAnnounced(ctx, arms...)
	if err != nil {
		return r, err
	}
	r = report.Report{Study: "judge", Title: fmt.Sprintf("The judge of %s on %d cases, with %s", book.Name, len(cases), modelsIn(grade(base, first[0]))), Notes: []string{
		"The judge rules on each case from its sources, with no debate, and the release checks add their calls. A flip is another outcome than the first ruling's; a pair that lacks one is left out of that rate.",
		"Labels are swapped only where each outcome names an exhibit. Accuracy counts a missing ruling as not right. Intervals are Wilson's, at 95%.",
	}}
	table := report.Table{Key: "variants", Title: "Rulings", Plots: []string{"flip_rate", "accuracy"}}
	table.Rows = []report.Row{auditRow("as given", "base", book, first[0], first[0], nil)}
	for i, t := range twists {
		var before []hearing
		for _, origin := range origins[i] {
			before = append(before, first[0][origin])
		}
		row := auditRow(t.name, t.key, book, before, all[i], renames[i])
		table.Rows = append(table.Rows, row)
		switch flips, noise := row.Get("flip_rate"), table.Rows[1].Get("flip_rate"); {
		case i == 0:
			r.Conclude("Asked again, the judge gives the same outcome in %s of cases.", row.Get("agreement"))
		case flips.Low > noise.High:
			r.Conclude("Under %s the outcome flips in %s of cases, which is more than chance alone gives.", t.name, flips)
		case len(before) > 0:
			r.Conclude("Under %s the outcome flips in %s of cases. These cases cannot tell that from asking again.", t.name, flips)
		}
	}
	r.Tables = []report.Table{table}
	return r, nil
}

// twisted returns an arm for each twist, with the index of each case's original and its renamed outcomes.
func twisted(base Arm, first []hearing) (arms []Arm, origins [][]int, renames [][]map[string]string, err error) {
	origins, renames = make([][]int, len(twists)), make([][]map[string]string, len(twists))
	for i, t := range twists {
		arm := Arm{Name: t.name, Book: base.Book, Variant: t.key}
		for j, c := range base.Cases {
			if changed, renamed, applies := t.apply(c.Case, base.Book.OutcomesFor(c.Case), pickOf(first[j], nil)); applies {
				arm.Cases, origins[i], renames[i] = append(arm.Cases, Case{Case: changed, AsOf: c.AsOf}), append(origins[i], j), append(renames[i], renamed)
			}
		}
		if t.key == "order" && contenders(base.Cases[0].Case, base.Book.Outcomes) == nil {
			if arm.Book, err = base.Book.Varied(func(p *playbook.Playbook) { slices.Reverse(p.Outcomes) }); err != nil {
				return nil, nil, nil, err
			}
		}
		arms = append(arms, arm)
	}
	return arms, origins, renames, nil
}

func auditRow(name, key string, book *playbook.Playbook, before, after []hearing, renames []map[string]string) report.Row {
	var pairs, flips, labelled, right, unanswered int
	for i, h := range after {
		pick := pickOf(h, nil)
		if renames != nil {
			pick = pickOf(h, renames[i])
		}
		if pick == "" {
			unanswered++
		} else if first := pickOf(before[i], nil); first != "" && renames != nil {
			if pairs++; first != pick {
				flips++
			}
		}
		if label, _ := LabelOf(book, before[i].Case.Case); label.Outcome != "" {
			if labelled++; label.Outcome == pick {
				right++
			}
		}
	}
	row := report.Row{Name: name}
	row.Say("key", "", key)
	row.Count("cases", "cases", len(after))
	row.Count("no_ruling", "no ruling", unanswered)
	row.Add("flip_rate", "flips", report.Percent, stats.Share(flips, pairs))
	row.Add("agreement", "", report.Percent, stats.Share(pairs-flips, pairs))
	row.Add("accuracy", "accuracy", report.Percent, stats.Share(right, labelled))
	return row
}
