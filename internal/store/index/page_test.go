package index

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

var start = time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC)

// filled returns an index of cases c-0, c-1 and so on, two at each moment, over 14 days.
// One in 20 is held, one in 20 is blocked, and the others are decided.
func filled(t testing.TB, count int) *Index {
	x := &Index{projection: &projection{file: file{dir: t.TempDir(), name: "index.db"}}}
	var err error
	if x.db, err = x.file.open(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = x.Close() })
	updates := make([]update, count)
	for i := range updates {
		record := ledger.Record{
			Ref: ledger.Ref{Namespace: ledger.Live, Playbook: "refunds", ID: fmt.Sprint("c-", i)},
			At:  start.Add(14 * 24 * time.Hour / time.Duration(count) * time.Duration(i-i%2)),
			Ledger: ledger.Ledger{
				Status: ledger.Decided, Usage: ledger.Usage{Calls: 8, InputTokens: 90, OutputTokens: 10, Cost: 0.5},
				Risk:    []*ledger.Risk{{Level: ledger.Low}, nil, {Level: ledger.High}}[i%3],
				Verdict: &ledger.Verdict{Outcome: "replace", Citations: []ledger.Citation{{Source: "policy:3.2", Verified: true}}},
			},
		}
		if i%20 < 2 {
			record.Ledger.Status = []ledger.Status{ledger.NeedsReview, ledger.NeedsInfo}[i%20]
		}
		updates[i], err = updateOf(bus.Change{
			Entry: bus.Entry{Record: record, Key: record.Key(), Seq: uint64(i) + 1},
			Body:  &ledger.Case{Metadata: map[string]any{"ticket": fmt.Sprint("T-", i)}},
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := x.use(t.Context(), func(ctx context.Context, db *sql.DB) error { return apply(ctx, db, updates) }); err != nil {
		t.Fatal(err)
	}
	return x
}

func walk(t testing.TB, x *Index, filter Filter, order Order) (ids []string) {
	for cursor := ""; ; {
		page, next, err := x.Page(t.Context(), filter, order, cursor)
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range page {
			ids = append(ids, row.ID)
		}
		if cursor = next; cursor == "" {
			return ids
		}
	}
}

func TestPagesGiveEachCaseOnceThoughTimesTie(t *testing.T) {
	x := filled(t, 120)
	for _, order := range []Order{Newest, Oldest, Riskiest} {
		whole, paged := walk(t, x, Filter{Limit: 120}, order), walk(t, x, Filter{Limit: 7}, order)
		if len(whole) != 120 || !slices.Equal(whole, paged) {
			t.Errorf("%s: one page gave %v, and many gave %v", order, whole, paged)
		}
	}
	held := walk(t, x, Filter{Statuses: []ledger.Status{ledger.NeedsReview}, Limit: 4}, Riskiest)
	if want := []string{"c-20", "c-80", "c-40", "c-100", "c-0", "c-60"}; !slices.Equal(held, want) {
		t.Errorf("got %v, want %v", held, want)
	}
}

func TestTotalsSumADay(t *testing.T) {
	lastDay := start.AddDate(0, 0, 13)
	totals, err := filled(t, 280).Totals(t.Context(), "refunds", lastDay)
	want := []Total{
		{Day: lastDay, Status: ledger.Decided, Outcome: "replace", Cases: 18, Calls: 144, Tokens: 1800, Cost: 9},
		{Day: lastDay, Status: ledger.NeedsInfo, Cases: 1, Calls: 8, Tokens: 100, Cost: 0.5},
		{Day: lastDay, Status: ledger.NeedsReview, Cases: 1, Held: 1, Calls: 8, Tokens: 100, Cost: 0.5},
	}
	if err != nil || !slices.Equal(totals, want) {
		t.Errorf("got %+v, %v", totals, err)
	}
}

func BenchmarkPageOf100000(b *testing.B) {
	x := filled(b, 100_000)
	deep := cursorAfter(Row{At: start.Add(time.Hour)}, Newest)
	for _, query := range []struct {
		name   string
		filter Filter
		order  Order
		cursor string
	}{
		{"first", Filter{}, Newest, ""},
		{"deep", Filter{}, Newest, deep},
		{"decided", Filter{Statuses: []ledger.Status{ledger.Decided}}, Newest, ""},
		{"two statuses", Filter{Statuses: []ledger.Status{ledger.Decided, ledger.NeedsInfo}}, Newest, ""},
		{"queue", Filter{Statuses: []ledger.Status{ledger.NeedsReview}, Children: true}, Riskiest, ""},
		{"metadata", Filter{Metadata: map[string]string{"ticket": "T-19"}}, Newest, ""},
		{"no such outcome", Filter{Outcome: "deny"}, Newest, ""},
		{"cited by most", Filter{Cites: "policy:3.2"}, Newest, ""},
		{"no such reason", Filter{Reason: "nothing"}, Newest, ""},
	} {
		query.filter.Namespace, query.filter.Limit = ledger.Live, 50
		b.Run(query.name, func(b *testing.B) {
			for b.Loop() {
				if _, _, err := x.Page(b.Context(), query.filter, query.order, query.cursor); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	b.Run("totals", func(b *testing.B) {
		for b.Loop() {
			if _, err := x.Totals(b.Context(), "", start); err != nil {
				b.Fatal(err)
			}
		}
	})
}
