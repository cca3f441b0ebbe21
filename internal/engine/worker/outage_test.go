package worker_test

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
)

var emptyAccount = refuseWith(http.StatusTooManyRequests, "insufficient_quota", "You exceeded your current quota.")

// countOutages counts the tasks that a worker puts off.
func countOutages(count *atomic.Int64) func(*worker.Options) {
	return func(opts *worker.Options) {
		opts.Observe = func(report worker.Report) {
			if report.Outage != nil {
				count.Add(1)
			}
		}
	}
}

func TestOutagePausesOneModelAndFailsNothing(t *testing.T) {
	t.Parallel()
	for why, fault := range map[string]func(*sim.Call){
		"out of credit": emptyAccount,
		"HTTP 503":      refuseWith(http.StatusServiceUnavailable, "", "Down for maintenance."),
		"wants a key":   refuseWith(http.StatusUnauthorized, "", "Who are you?"),
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			var mended atomic.Bool
			var outages atomic.Int64
			bed := testbed.New(t, testbed.Options{Workers: -1, Playbook: "name: other", Script: func(call *sim.Call) {
				if call.Model == "m" && !mended.Load() {
					fault(call)
				}
			}})
			bed.StartWorker(countOutages(&outages))
			bed.Load(testbed.Playbook+onModel("")+"budget: {case: {calls: 7}}", nil)
			ids := submitKettles(bed, 4)
			bed.Until("the tasks have been put off several times", func() bool { return outages.Load() >= 16 })

			bed.Submit(ledger.Case{ID: "q", Playbook: "other", Question: "Is the other model served?"})
			other, err := bed.Client.Await(bed.Ctx, "other", "q")
			equal(t, "error", err, nil)
			equal(t, "the other model's case", other.Status, ledger.Decided)
			for _, id := range ids {
				equal(t, id, bed.Ledger(id).Status, ledger.Running)
			}
			equal(t, "the log says why", strings.Contains(bed.Logs(), why), true)

			mended.Store(true)
			counted := other.Usage.Calls
			for _, id := range ids {
				result := bed.Await(id)
				wantStatus(t, result, ledger.Decided)
				counted += result.Usage.Calls
			}
			equal(t, "calls counted", counted, len(bed.Calls()))
			equal(t, "failures and holds", len(bed.Events(ledger.EventFailed, ledger.EventReview)), 0)
		})
	}
}

func TestCancelledCaseLeavesTheQueueDuringAnOutage(t *testing.T) {
	t.Parallel()
	var outages atomic.Int64
	bed := testbed.New(t, testbed.Options{Workers: -1})
	if err := bed.Bus.SetPaused(bed.Ctx, ledger.Blue, true); err != nil {
		t.Fatal(err)
	}
	bed.StartWorker(countOutages(&outages), func(opts *worker.Options) { opts.Runner.Default = model.Config{} })
	bed.Submit(testbed.Kettle("k"))
	bed.Until("the draft is queued", func() bool { return bed.Ledger("k").Route != "" })
	cancel(t, bed, "k")
	if err := bed.Bus.SetPaused(bed.Ctx, ledger.Blue, false); err != nil {
		t.Fatal(err)
	}
	bed.Until("the task is dealt with", func() bool { return outages.Load() > 0 || idle(t, bed) })
	equal(t, "outages reported for a case that is over", outages.Load(), 0)
}

// idle reports whether every queue is empty.
func idle(t *testing.T, bed *testbed.Bed) bool {
	t.Helper()
	backlogs, err := bed.Bus.Backlogs(bed.Ctx)
	if err != nil {
		t.Fatal(err)
	}
	return !slices.ContainsFunc(backlogs, func(b bus.Backlog) bool { return b.Waiting+b.Taken > 0 })
}

func TestBadPromptEndsOnlyItsOwnCase(t *testing.T) {
	t.Parallel()
	for reason, fault := range map[string]func(*sim.Call){
		"content filter": refuseWith(http.StatusBadRequest, "content_filter", "Filtered."),
		"context size":   refuseWith(http.StatusBadRequest, "context_length_exceeded", "Too long."),
		"keeps failing":  refuseWith(http.StatusInternalServerError, "", "The tokenizer crashed."),
	} {
		t.Run(reason, func(t *testing.T) {
			bed := start(t, testbed.Playbook, everyRole(func(call *sim.Call) {
				if strings.Contains(call.Prompt, "POISON") {
					fault(call)
				}
			}))
			bad := testbed.Kettle("bad")
			bad.Facts["note"] = "POISON"
			bed.Submit(bad)
			counted := 0
			for _, id := range submitKettles(bed, 2) {
				result := bed.Await(id)
				wantStatus(t, result, ledger.Decided)
				counted += result.Usage.Calls
			}
			result := bed.Await("bad")
			wantStatus(t, result, ledger.Failed, "blue: ", reason)
			equal(t, "calls counted", counted+result.Usage.Calls, len(bed.Calls()))
		})
	}
}

func TestEachRoleUsesItsModelOrItsFallback(t *testing.T) {
	unwise := func(call *sim.Call) {
		if call.Model == "wise" {
			emptyAccount(call)
		}
	}
	bed := start(t, testbed.Playbook+`models:
  bold: {url: $MODEL_URL, model: bold}
  wise: {url: $MODEL_URL, model: wise, fallbacks: [spare]}
  spare: {url: $MODEL_URL, model: spare}
roles: {red: {model: bold}, judge: {model: wise}}`, script{ledger.Judge: unwise, sim.VerdictCheck: unwise})
	result := bed.Decide(testbed.Kettle("k"))
	wantStatus(t, result, ledger.Decided)
	equal(t, "models", asJSON(result.Models), `{"blue":"sim","facts":"sim","judge":"spare","red":"bold","verdict_check":"spare"}`)
	equal(t, "the judge's first choice", bed.Calls().Of(ledger.Judge)[0].Model, "wise")
	equal(t, "red's model", bed.Calls().Of(ledger.Red)[0].Model, "bold")
	equal(t, "calls counted", result.Usage.Calls, len(bed.Calls()))
}
