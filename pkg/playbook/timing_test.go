package playbook_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

func timed(t *testing.T, keys string) (*playbook.Playbook, error) {
	t.Helper()
	const head = "name: a\ngate: {soft: {amount: {type: money}, claim_date: {type: date}}}\n"
	path := filepath.Join(t.TempDir(), "playbook.yaml")
	if err := os.WriteFile(path, []byte(head+keys), 0o600); err != nil {
		t.Fatal(err)
	}
	return playbook.Load(path)
}

func TestABadPriorityOrDeadlineIsRefusedAtItsLine(t *testing.T) {
	for keys, want := range map[string]string{
		`priority: 0`:                            "whole number from 1",
		`priority: 1.5`:                          "whole number from 1",
		`priority: 'amount > 5 ? 1 : 10'`:        "whole number from 1",
		`priority: amount > 5`:                   "whole number from 1",
		`priority: 'amuont > 5 ? 1 : 5'`:         "did you mean amount",
		`deadline: {after: 48}`:                  "such as 14d",
		`deadline: {after: -1h}`:                 "such as 14d",
		`deadline: {after: 0d}`:                  "such as 14d",
		`deadline: {from: claim_date}`:           "such as 14d",
		`deadline: {after: 1h, from: amount}`:    "not of type date",
		`deadline: {after: 1h, from: claim_dat}`: "did you mean claim_date",
	} {
		if _, err := timed(t, keys); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "playbook.yaml:3") {
			t.Errorf("%s gave %v, want %s", keys, err, want)
		}
	}
}

func TestAPriorityThatTheFactsDoNotTellIsOrdinary(t *testing.T) {
	book, err := timed(t, `priority: '"safety" in tags ? 1 : amount / 100'`)
	if err != nil {
		t.Fatal(err)
	}
	for amount, want := range map[any]int{"200": 2, "900": 9, "250": 0, "1000": 0, "a lot": 0, nil: 0} {
		c := ledger.Case{Facts: map[string]any{"amount": amount}}
		if got, told := book.PriorityOf(c, time.Now()); told != (want != 0) || told && got != want || !told && got != ledger.Ordinary {
			t.Errorf("an amount of %v gave %d, %t", amount, got, told)
		}
	}
	if got, _ := book.PriorityOf(ledger.Case{Tags: []string{"safety"}}, time.Now()); got != 1 {
		t.Errorf("a tag gave %d", got)
	}
}

func TestWhenACaseIsDue(t *testing.T) {
	submitted := time.Date(2026, time.April, 1, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		zone, deadline string
		date           any
		supersedes     string
		want           string
		untold         bool
	}{
		{zone: "UTC", deadline: "after: 48 hours", date: "2026-03-04", want: "2026-04-03T12:00:00Z"},
		{zone: "Asia/Tokyo", deadline: "after: 48h, from: claim_date", date: "4 March 2026", want: "2026-03-05T15:00:00Z"},
		{zone: "Asia/Tokyo", deadline: "after: 48h, from: claim_date", date: "2026-03-04T23:00:00Z", want: "2026-03-06T15:00:00Z"},
		// The clocks go forward in between, and in Santiago at midnight.
		{zone: "Europe/Berlin", deadline: "after: 2d, from: claim_date", date: "2026-03-28", want: "2026-03-29T22:00:00Z"},
		{zone: "Europe/Berlin", deadline: "after: 48h, from: claim_date", date: "2026-03-28", want: "2026-03-29T23:00:00Z"},
		{zone: "America/Santiago", deadline: "after: 1h, from: claim_date", date: "2024-09-08", want: "2024-09-08T05:00:00Z"},
		{zone: "UTC", deadline: "after: 48h, from: claim_date", date: "9999-12-31", want: "9999-12-31T00:00:00Z"},
		{zone: "UTC", deadline: "after: 48h, from: claim_date", date: "2026-03-04", supersedes: "first", want: "2026-04-03T12:00:00Z"},
		{zone: "UTC", deadline: "after: 48h, from: claim_date", want: "2026-04-03T12:00:00Z", untold: true},
		{zone: "UTC", deadline: "after: 48h, from: claim_date", date: "03/04/2026", want: "2026-04-03T12:00:00Z", untold: true},
	} {
		book, err := timed(t, "timezone: "+c.zone+"\ndeadline: {"+c.deadline+"}")
		if err != nil {
			t.Fatal(err)
		}
		due, told := book.DueOf(ledger.Case{Facts: map[string]any{"claim_date": c.date}}, ledger.Ledger{Submitted: submitted, Supersedes: c.supersedes})
		if got := due.Format(time.RFC3339); got != c.want || told == c.untold {
			t.Errorf("%+v gave %s, %t", c, got, told)
		}
	}
}
