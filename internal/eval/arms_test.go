package eval

import (
	"context"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
)

func TestProgressCountsEachCaseOnceWhenTheVoteIsResized(t *testing.T) {
	bed := testbed.New(t, testbed.Options{})
	cases := make([]Case, 2)
	for i := range cases {
		cases[i].Case = testbed.Kettle(strconv.Itoa(i))
		cases[i].Expected = map[string]any{"outcome": "replace"}
	}
	var arms []Arm
	for _, name := range []string{"direct", "vote", "debate"} {
		arm, err := ArmOf(bed.Book, name, cases)
		if err != nil {
			t.Fatal(err)
		}
		arms = append(arms, arm)
	}
	var done atomic.Int32
	bench := Bench{Bus: bed.Bus, Window: 4, Before: func(context.Context, ...Arm) error { return nil }, Done: func() { done.Add(1) }}
	if _, err := bench.Arms(bed.Ctx, arms, true); err != nil || done.Load() != 6 {
		t.Errorf("counted %d of 6 cases: %v", done.Load(), err)
	}
}

func TestAnOutageDoesNotMakeAnArmLookDearer(t *testing.T) {
	arm := Arm{Name: "direct", Book: testbed.New(t, testbed.Options{}).Book}
	heard := graded{hearing: hearing{Result: ledger.Result{Usage: ledger.Usage{Calls: 9, Unanswered: 8}}}}
	row := Bench{}.armRow(arm, []graded{heard})
	if calls := row.Get("calls").Value; calls != 1 {
		t.Errorf("%v calls a case, want the 1 that was answered", calls)
	}
}
