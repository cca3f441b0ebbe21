package console

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/ledger"
)

// found is the page of a search.
type found struct {
	listing
	Total int
	// Containing counts the ids that hold the text, where one is that text.
	Containing int
}

func (s *Console) cases(v *visit) error {
	var page found
	filter, err := s.search(v)
	if err == nil {
		page.listing, err = s.listing(v, filter, index.Newest)
	}
	if err == nil {
		page.Total, err = s.actions.Count(v.Context(), filter)
	}
	if err == nil && filter.ID != "" {
		filter.ID, filter.IDContains = "", filter.ID
		page.Containing, err = s.actions.Count(v.Context(), filter)
	}
	if err != nil {
		// The form still holds what was typed.
		v.Refusal = s.actions.Explain(err)
	}
	return s.show(v, "cases.html", page)
}

func (s *Console) exportCases(v *visit) error {
	filter, err := s.search(v)
	if err != nil {
		return err
	}
	export, err := s.actions.Export(v.Context(), filter)
	if err == nil {
		export.Send(v.Context(), v.w)
	}
	return err
}

// search reads the filter in the page's address.
func (s *Console) search(v *visit) (filter index.Filter, err error) {
	filter = index.Filter{Namespace: ledger.Live, Playbook: v.Query("playbook"), Team: v.Query("team"), Outcome: tidy(v.Query("outcome")), Limit: pageCases}
	if status := v.Query("status"); status == "overdue" {
		filter.Overdue = true
	} else if status != "" {
		filter.Statuses = []ledger.Status{ledger.Status(status)}
	}
	if rule := v.Query("rule"); rule != "" {
		if filter.Rule, err = strconv.Atoi(rule); err != nil || filter.Rule < 1 {
			return filter, actions.Invalid("rule", "a rule is named by its number")
		}
		filter.Version, filter.InForce = v.Query("version"), true
	}
	if fact := tidy(v.Query("fact")); fact != "" {
		if filter.Facts = pairIn(fact); filter.Facts == nil {
			return filter, actions.Invalid("fact", "write the fact as name=value, such as order_id=A-7")
		}
	}
	if filter.Since, filter.Before, err = v.period(); err != nil {
		return filter, err
	}
	if filter, err = s.actions.InBatch(v.Context(), filter, v.Query("batch")); err != nil || tidy(v.Query("find")) == "" {
		return filter, err
	}
	readings := readingsOf(filter, v.Query("find"), v.Query("part") != "")
	for _, filter = range readings {
		if count, err := s.actions.Count(v.Context(), filter); count > 0 || err != nil {
			return filter, err
		}
	}
	return readings[len(readings)-1], nil
}

// readingsOf lists what a text may mean, in the order in which they are tried. An id can look like any of the others.
func readingsOf(filter index.Filter, typed string, onlyPart bool) (readings []index.Filter) {
	text := tidy(typed)
	read := func(applies bool, change func(*index.Filter)) {
		if reading := filter; applies {
			change(&reading)
			readings = append(readings, reading)
		}
	}
	pair := pairIn(text)
	read(!onlyPart, func(f *index.Filter) { f.ID = typed })
	read(!onlyPart && text != typed, func(f *index.Filter) { f.ID = text })
	read(!onlyPart && pair != nil, func(f *index.Filter) { f.Metadata = pair })
	read(!onlyPart && pair != nil && filter.Facts == nil, func(f *index.Filter) { f.Facts = pair })
	read(!onlyPart && strings.Contains(text, ":"), func(f *index.Filter) { f.Cites = text })
	read(true, func(f *index.Filter) { f.IDContains = text })
	return readings
}

// pairIn is nil unless the text is name=value.
func pairIn(text string) map[string]string {
	name, value, _ := strings.Cut(strings.Replace(text, "＝", "=", 1), "=")
	if name, value = tidy(name), tidy(value); name == "" || value == "" {
		return nil
	}
	return map[string]string{name: value}
}

// period takes in both its UTC days.
func (v *visit) period() (since, before time.Time, err error) {
	day := func(name string) (at time.Time) {
		if text := tidy(v.Query(name)); text != "" && err == nil {
			if at, err = time.Parse(time.DateOnly, text); err != nil {
				err = actions.Invalid(name, "write a date as 2026-03-04")
			}
		}
		return at
	}
	if since, before = day("from"), day("to"); err != nil || before.IsZero() {
		return since, before, err
	}
	if before.Before(since) {
		err = actions.Invalid("to", "the period ends before it begins")
	}
	return since, before.AddDate(0, 0, 1), err
}

// ExportAddress is where all that the page's search finds is downloaded.
func (v *visit) ExportAddress() string {
	query := url.Values{}
	for name := range v.query {
		if value := v.Query(name); value != "" && name != "cursor" {
			query.Set(name, value)
		}
	}
	return "/cases/export?" + query.Encode()
}
