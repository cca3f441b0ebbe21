package due_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/cases/due"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/ledger"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// look runs the loop as one more process would.
func look(t *testing.T, bed *testbed.Bed) {
	b := bed.Connect()
	ctx, cancel := context.WithCancel(bed.Ctx)
	var running sync.WaitGroup
	running.Go(func() { due.Run(ctx, b, "", zerolog.Nop(), due.Overdue(ctx, b)) })
	t.Cleanup(func() {
		cancel()
		running.Wait()
	})
}

func overdue(bed *testbed.Bed) (seen []string) {
	for _, event := range bed.Events(ledger.EventOverdue) {
		body := testbed.Body[ledger.Overdue](bed, event)
		seen = append(seen, body.ID+":"+string(body.CaseStatus))
	}
	slices.Sort(seen)
	return seen
}

func listed(bed *testbed.Bed, filter index.Filter) (rows []index.Row) {
	x := must(index.Open(bed.Ctx, "", bed.Bus))
	defer func() { must(0, x.Close()) }()
	must(0, x.Sync(bed.Ctx))
	for row, err := range x.List(bed.Ctx, filter) {
		rows = append(rows, must(row, err))
	}
	return rows
}

func TestAnUnfinishedCaseIsOverdueOnce(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t, testbed.Options{Playbook: testbed.Playbook + "deadline: {after: 3s}"})
	must(0, bed.Bus.SetPaused(bed.Ctx, ledger.Blue, true))
	bed.Submit(testbed.Kettle("in time"))
	must(bed.Client.Cancel(bed.Ctx, "kettle", "in time", ledger.Act{}))
	bed.Submit(testbed.Kettle("running"), ledger.Case{ID: "unwatched"})
	blocked := bed.Decide(ledger.Case{ID: "blocked"})
	bed.Until("the deadline passes", func() bool { return time.Now().After(blocked.Due) })
	must(bed.Client.Cancel(bed.Ctx, "kettle", "unwatched", ledger.Act{}))

	// The cases keep their deadline under a version that has none.
	bed.Load(testbed.Playbook, nil)
	look(t, bed)
	look(t, bed)
	bed.Until("both are marked", func() bool { return bed.Ledger("running").Overdue && bed.Ledger("blocked").Overdue })
	rows := listed(bed, index.Filter{Overdue: true, UrgentFirst: true})
	same(t, "overdue cases", len(rows), 2)
	same(t, "the blocked case's row", []any{rows[1].ID, rows[1].Overdue, rows[1].At, rows[1].Status}, []any{"blocked", true, blocked.At, ledger.NeedsInfo})

	must(0, bed.Bus.SetPaused(bed.Ctx, ledger.Blue, false))
	must(bed.Client.Amend(bed.Ctx, "kettle", "blocked", ledger.Amendment{Facts: testbed.Kettle("").Facts, Evidence: testbed.Kettle("").Evidence}, ledger.Act{}))
	for _, id := range []string{"running", "blocked"} {
		same(t, id, bed.Await(id).Status, ledger.Decided)
		bed.Verify(id)
	}
	bed.Verify("unwatched")
	same(t, "events", overdue(bed), "[blocked:needs_info running:running unwatched:cancelled]")
	must(0, bed.Client.Erase(bed.Ctx, "kettle", "blocked"))
	same(t, "events after an erasure", overdue(bed), "[running:running unwatched:cancelled]")
}

func TestADeadlineFollowsAnAmendedDate(t *testing.T) {
	t.Parallel()
	yaml := strings.Replace(testbed.Playbook, "  hard:\n", "  hard:\n    claim_date: {type: date}\n", 1) + "deadline: {after: 48h, from: claim_date}"
	bed := testbed.New(t, testbed.Options{Playbook: yaml})
	undated := bed.Decide(testbed.Kettle("k"))
	same(t, "due without a date", undated.Due, bed.Ledger("k").Submitted.Add(48*time.Hour))
	same(t, "flags", undated.Flags, "[the facts give no claim_date, so the deadline counts from the submission]")

	must(bed.Client.Amend(bed.Ctx, "kettle", "k", ledger.Amendment{Facts: map[string]any{"claim_date": "2020-03-04"}}, ledger.Act{}))
	result := bed.Await("k")
	same(t, "the result", []any{result.Status, result.Due.Format(time.RFC3339), result.Overdue}, "[decided 2020-03-06T00:00:00Z true]")
	same(t, "events", overdue(bed), "[k:running]")
	bed.Verify("k")
}
