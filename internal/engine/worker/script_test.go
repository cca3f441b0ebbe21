package worker_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so more of them run at once than there are cores.
	_ = flag.Set("test.parallel", "8")
	os.Exit(m.Run())
}

type (
	object = map[string]any
	// script says how each role departs from the simulator's answers.
	script map[ledger.Role]func(*sim.Call)
)

func (s script) run(call *sim.Call) {
	if act := s[ledger.Role(call.Role)]; act != nil {
		act(call)
	}
}

// start runs the test in parallel, on a bed with one worker.
func start(t *testing.T, playbook string, s script) *testbed.Bed {
	t.Helper()
	t.Parallel()
	return testbed.New(t, testbed.Options{Playbook: playbook, Script: s.run})
}

func set(fields object) func(*sim.Call) {
	return func(call *sim.Call) { maps.Copy(call.Answer, fields) }
}

func say(text string) func(*sim.Call) {
	return func(call *sim.Call) { call.Text = &text }
}

func refuseWith(status int, code, message string) func(*sim.Call) {
	return func(call *sim.Call) {
		call.Status, call.Text = status, new(fmt.Sprintf(`{"error": {"code": %q, "message": %q}}`, code, message))
	}
}

// inTurn takes the acts one call after another, and then repeats the last. A nil leaves the answer alone.
func inTurn(acts ...func(*sim.Call)) func(*sim.Call) {
	var calls atomic.Int64
	return func(call *sim.Call) {
		if act := acts[min(int(calls.Add(1)), len(acts))-1]; act != nil {
			act(call)
		}
	}
}

// eachStep is inTurn, counted apart for each step and seat.
func eachStep(acts ...func(*sim.Call)) func(*sim.Call) {
	return perStep(func() func(*sim.Call) { return inTurn(acts...) })
}

// perStep gives each step and seat an act of its own, in order of arrival.
func perStep(next func() func(*sim.Call)) func(*sim.Call) {
	var steps sync.Map
	return func(call *sim.Call) {
		act, _ := steps.LoadOrStore(call.Step, sync.OnceValue(next))
		act.(func() func(*sim.Call))()(call)
	}
}

// raise has red state these objections, each laid over a valid one.
func raise(objections ...object) func(*sim.Call) {
	return func(call *sim.Call) {
		issues := []any{}
		for _, objection := range objections {
			issue := call.Item("issues")
			maps.Copy(issue, objection)
			issues = append(issues, issue)
		}
		call.Answer["issues"], call.Answer["nothing_new"] = issues, len(issues) == 0
	}
}

// flaws have no word in common, so none repeats another.
var flaws = []string{
	"Shipping costs are unassigned.", "Nobody collects the broken unit.", "Stock may have run out.", "Warranty restarts unclearly.",
}

// relentless is a red that finds something severe and new in every round.
func relentless() func(*sim.Call) {
	var acts []func(*sim.Call)
	for _, flaw := range flaws {
		acts = append(acts, raise(object{"claim": flaw, "severity": "high"}))
	}
	return inTurn(acts...)
}

// rewriting is a blue whose every plan is wholly new.
func rewriting() func(*sim.Call) {
	var acts []func(*sim.Call)
	for _, plan := range []string{"Ship another kettle.", "Send it by courier.", "Collect the old one.", "Confirm in writing."} {
		acts = append(acts, set(object{"plan": []any{plan}}))
	}
	return inTurn(acts...)
}

func cite(source, quote string) object { return object{"source": source, "quote": quote} }

func score(criterion string, value any) func(*sim.Call) {
	return func(call *sim.Call) { call.Answer["scores"].(object)[criterion].(object)["score"] = value }
}

// latch stops calls until it is opened, or their caller hangs up.
type latch struct {
	arrived, opened chan struct{}
}

func newLatch() *latch { return &latch{arrived: make(chan struct{}, 64), opened: make(chan struct{})} }

func (l *latch) hold(call *sim.Call) {
	l.arrived <- struct{}{}
	select {
	case <-l.opened:
	case <-call.Gone:
	}
}

func (l *latch) await(t *testing.T, bed *testbed.Bed) {
	t.Helper()
	select {
	case <-l.arrived:
	case <-bed.Ctx.Done():
		t.Fatal("the call never came")
	}
}

func (l *latch) open() { close(l.opened) }

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// wantStatus also checks that only a decided case has an outcome, and that the reasons hold each phrase.
func wantStatus(t *testing.T, result ledger.Result, status ledger.Status, phrases ...string) {
	t.Helper()
	if result.Status != status {
		t.Fatalf("case %s is %s %q, want %s", result.ID, result.Status, result.Reasons, status)
	}
	if (result.Outcome != "") != (status == ledger.Decided) {
		t.Errorf("a %s case has the outcome %q", status, result.Outcome)
	}
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(result.Reasons, "\n"), phrase) {
			t.Errorf("the reasons %q lack %q", result.Reasons, phrase)
		}
	}
}

func wantCalls(t *testing.T, bed *testbed.Bed, roles string) {
	t.Helper()
	equal(t, "calls", strings.Trim(fmt.Sprint(bed.Calls().Roles()), "[]"), roles)
}

// wantEvents ignores order, which the outbox does not keep between records.
func wantEvents(t *testing.T, bed *testbed.Bed, types ...ledger.EventType) {
	t.Helper()
	var got []ledger.EventType
	for _, event := range bed.Events() {
		got = append(got, event.Type)
	}
	slices.Sort(got)
	slices.Sort(types)
	if !slices.Equal(got, types) {
		t.Errorf("events: got %v, want %v", got, types)
	}
}

func wantUnseen(t *testing.T, calls testbed.Calls, texts ...string) {
	t.Helper()
	if len(calls) == 0 {
		t.Fatal("no call was made")
	}
	for _, call := range calls {
		for _, text := range texts {
			if strings.Contains(call.Prompt, text) {
				t.Errorf("%s was shown %q", call.Role, text)
			}
		}
	}
}

func retry(t *testing.T, bed *testbed.Bed, id string) ledger.Result {
	t.Helper()
	if _, err := bed.Client.Retry(bed.Ctx, bed.Book.Name, id, ledger.Act{}); err != nil {
		t.Fatal(err)
	}
	return bed.Await(id)
}

// submitKettles returns the ids of the cases.
func submitKettles(bed *testbed.Bed, count int) []string {
	ids := make([]string, count)
	for i := range ids {
		ids[i] = fmt.Sprint("k", i)
		bed.Submit(testbed.Kettle(ids[i]))
	}
	return ids
}

const (
	wholeDebate  = "blue red blue red facts judge judge verdict_check"
	directAnswer = "blue second_reading verdict_check"
)

// arguing leaves out the verdict check, which is not shown the sources.
func arguing(bed *testbed.Bed) testbed.Calls {
	return slices.DeleteFunc(bed.Calls(), func(call testbed.Call) bool { return call.Role == sim.VerdictCheck })
}
