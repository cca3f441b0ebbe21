package console

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/cases/sampling"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

const (
	shownDays     = 14
	shownOutcomes = 8
)

// day sums the cases whose status last changed on one UTC day.
type day struct {
	Date time.Time
	// Released cases were decided with no person. Held ones wait for a person, or were decided by one.
	Released, Held, Other int
	Decided               int
	Calls, Tokens         int
	Cost                  float64
}

func (d *day) add(total index.Total) {
	d.Held, d.Calls, d.Tokens, d.Cost = d.Held+total.Held, d.Calls+total.Calls, d.Tokens+total.Tokens, d.Cost+total.Cost
	switch total.Status {
	case ledger.Decided:
		d.Decided, d.Released = d.Decided+total.Cases, d.Released+total.Cases-total.Held
	case ledger.NeedsInfo, ledger.Failed, ledger.Cancelled:
		d.Other += total.Cases
	}
}

// Heard counts the cases that reached a verdict or a hold.
func (d day) Heard() int { return d.Held + d.Released }

// HoldRate is the share of those that were held.
func (d day) HoldRate() float64 { return float64(d.Held) / float64(max(1, d.Heard())) }

// Spend is the cost or, where no model has a price, the tokens.
func (d day) Spend() string {
	if d.Cost > 0 {
		return render.Cost(d.Cost)
	}
	return whole(float64(d.Tokens))
}

func whole(value float64) string { return humanize.Comma(int64(value)) }

type overview struct {
	Playbooks []*playbook.Playbook
	Now       map[string]int
	// OldestHeld is zero when no case is held.
	OldestHeld       time.Time
	Overdue          int
	Sum              day
	Charts           []chart
	Outcomes, Queues []bar
	Waits            []bus.Wait
	Rates            []sampling.ErrorRate
}

func (s *Console) overview(v *visit) error {
	ctx, name := v.Context(), v.Query("playbook")
	page := overview{Now: map[string]int{}}
	x, err := s.actions.Index(ctx)
	if err != nil {
		return err
	}
	if page.Playbooks, err = s.actions.Playbooks(ctx); err != nil {
		return err
	}
	counts, err := x.Counts(ctx)
	if err != nil {
		return err
	}
	for _, count := range counts {
		if name == "" || name == count.Playbook {
			page.Now[string(count.Status)] += count.Cases
		}
	}
	unfinished := []ledger.Status{ledger.Running, ledger.NeedsInfo, ledger.NeedsReview, ledger.Failed} // The index finds these at once.
	if page.Overdue, err = x.Count(ctx, index.Filter{Namespace: ledger.Live, Playbook: name, Statuses: unfinished, Overdue: true}); err != nil {
		return err
	}
	held := heldIn(name)
	held.Limit = 1
	oldest, _, err := x.Page(ctx, held, index.Oldest, "")
	if err != nil {
		return err
	}
	if len(oldest) > 0 {
		page.OldestHeld = oldest[0].At
	}
	first := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 1-shownDays)
	totals, err := x.Totals(ctx, name, first)
	if err != nil {
		return err
	}
	backlogs, err := s.actions.Backlogs(ctx)
	if err != nil {
		return err
	}
	if page.Rates, err = s.ratesToWatch(v, page.Playbooks); err != nil {
		return err
	}
	if page.Waits, err = s.actions.Waits(ctx); err != nil {
		return err
	}
	page.chart(totals, first)
	page.Outcomes, page.Queues = outcomeBars(totals, name), queueBars(backlogs)
	return s.show(v, "overview.html", page)
}

func (o *overview) chart(totals []index.Total, first time.Time) {
	days := make([]day, shownDays)
	for i := range days {
		days[i].Date = first.AddDate(0, 0, i)
	}
	for _, total := range totals {
		// Another machine's clock may be ahead.
		days[min(shownDays-1, int(total.Day.Sub(first).Hours()/24))].add(total)
		o.Sum.add(total)
	}
	spend := dayChart("Tokens a day", []series{{"Tokens", "spend"}}, days, func(d day) []float64 { return []float64{float64(d.Tokens)} }, whole)
	if o.Sum.Cost > 0 {
		spend = dayChart("Cost a day", []series{{"Cost", "spend"}}, days, func(d day) []float64 { return []float64{d.Cost} }, render.Cost)
	}
	o.Charts = []chart{
		dayChart("Cases a day", []series{{"Released", "decided"}, {"Held", "needs_review"}, {"Blocked, failed or cancelled", "other"}}, days,
			func(d day) []float64 { return []float64{float64(d.Released), float64(d.Held), float64(d.Other)} }, whole),
		dayChart("Hold rate", []series{{"Held", "needs_review"}}, days,
			func(d day) []float64 { return []float64{100 * d.HoldRate()} }, func(rate float64) string { return fmt.Sprintf("%.0f%%", rate) }),
		spend,
	}
}

func outcomeBars(totals []index.Total, playbook string) []bar {
	counts := map[string]int{}
	for _, total := range totals {
		if total.Status == ledger.Decided && total.Cases > 0 {
			counts[total.Outcome] += total.Cases
		}
	}
	var bars []bar
	for outcome, cases := range counts {
		query := url.Values{"status": {string(ledger.Decided)}, "outcome": {outcome}, "playbook": {playbook}}
		bars = append(bars, bar{Name: cmp.Or(outcome, "In words only"), Value: cases, Address: "/cases?" + query.Encode()})
	}
	slices.SortFunc(bars, func(a, b bar) int { return cmp.Or(b.Value-a.Value, cmp.Compare(a.Name, b.Name)) })
	if len(bars) > shownOutcomes {
		rest := bar{Name: "All others"}
		for _, b := range bars[shownOutcomes-1:] {
			rest.Value += b.Value
		}
		bars = append(bars[:shownOutcomes-1], rest)
	}
	return scaled(bars)
}

func queueBars(backlogs []bus.Backlog) (bars []bar) {
	for _, backlog := range backlogs {
		b := bar{Name: capital(backlog.Queue), Value: backlog.Waiting + backlog.Taken}
		if backlog.Paused {
			b.Note = "paused"
		} else if !backlog.Oldest.IsZero() {
			b.Note = age(backlog.Oldest)
		}
		bars = append(bars, b)
	}
	return scaled(bars)
}
