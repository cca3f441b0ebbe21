package worker_test

import (
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

func plainClient(t *testing.T, bed *testbed.Bed) jetstream.JetStream {
	t.Helper()
	conn, err := nats.Connect(bed.NATSURL)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	if err != nil {
		t.Fatal(err)
	}
	return js
}

func cancel(t *testing.T, bed *testbed.Bed, id string) {
	t.Helper()
	if _, err := bed.Client.Cancel(bed.Ctx, bed.Book.Name, id, ledger.Act{}); err != nil {
		t.Fatal(err)
	}
}

func draining(limit time.Duration) func(*worker.Options) {
	return func(opts *worker.Options) { opts.Drain = limit }
}

func TestOneWorkerPerRoleDecidesADoubleSubmissionOnce(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t, testbed.Options{Playbook: testbed.Routed, Workers: -1})
	for _, role := range ledger.Roles() {
		bed.StartWorker(serving(role))
	}
	producer := plainClient(t, bed)
	for range 2 {
		if _, err := producer.Publish(bed.Ctx, "gavel.submit", []byte(asJSON(testbed.Kettle("k")))); err != nil {
			t.Fatal(err)
		}
	}
	bed.Until("the verdict is out", func() bool { return idle(t, bed) && len(bed.Events(ledger.EventVerdict)) > 0 })
	wantEvents(t, bed, ledger.EventStop, ledger.EventVerdict)
	wantCalls(t, bed, "prefilter "+wholeDebate)
}

func TestDeadWorkersCaseResumesUnderItsOwnPolicy(t *testing.T) {
	t.Parallel()
	revision := newLatch()
	bed := testbed.New(t, testbed.Options{Workers: -1, Script: script{ledger.Blue: inTurn(nil, revision.hold, nil)}.run})
	doomed, original := bed.StartWorker(), bed.Book.Version()
	bed.Submit(testbed.Kettle("k"))
	revision.await(t, bed)
	doomed.Kill()

	bed.Load(testbed.Playbook, map[string]string{"policy.md": strings.Replace(testbed.Policy, "30 days", "14 days", 1)})
	bed.StartWorker()
	result := bed.Await("k")
	wantStatus(t, result, ledger.Decided)
	equal(t, "playbook version", result.PlaybookVersion, original)
	wantUnseen(t, bed.Calls(), "14 days")
	// Only the call that died with the worker is made again.
	wantCalls(t, bed, "blue red blue blue red facts judge judge verdict_check")
	wantEvents(t, bed, ledger.EventStop, ledger.EventVerdict)
	equal(t, "a new case's version", bed.Decide(testbed.Kettle("new")).PlaybookVersion, bed.Book.Version())
}

func TestCallLongerThanTheAckWaitIsMadeOnce(t *testing.T) {
	t.Parallel()
	slow := newLatch()
	bed := testbed.New(t, testbed.Options{Workers: 2, Script: script{ledger.Red: inTurn(slow.hold, nil)}.run})
	bed.Submit(testbed.Kettle("k"))
	slow.await(t, bed)
	// The passing of time is what is tested.
	equal(t, "error", bus.Sleep(bed.Ctx, ackWait(t, bed, ledger.Red)*5/4), nil)
	slow.open()

	wantStatus(t, bed.Await("k"), ledger.Decided)
	wantCalls(t, bed, wholeDebate)
	wantEvents(t, bed, ledger.EventStop, ledger.EventVerdict)
}

func ackWait(t *testing.T, bed *testbed.Bed, role ledger.Role) time.Duration {
	t.Helper()
	js := plainClient(t, bed)
	stream, err := js.StreamNameBySubject(bed.Ctx, "gavel.log.>")
	if err != nil {
		t.Fatal(err)
	}
	consumer, err := js.Consumer(bed.Ctx, stream, string(role))
	if err != nil {
		t.Fatal(err)
	}
	return consumer.CachedInfo().Config.AckWait
}

func TestDrainCommitsTheStepsInFlight(t *testing.T) {
	t.Parallel()
	check := newLatch()
	bed := testbed.New(t, testbed.Options{Workers: -1, Script: script{sim.VerdictCheck: check.hold}.run})
	leaving := bed.StartWorker(draining(time.Minute))
	bed.Submit(testbed.Kettle("k"))
	check.await(t, bed)
	leaving.Signal()
	check.open()
	leaving.Stop()

	equal(t, "status", bed.Ledger("k").Status, ledger.Decided)
	wantCalls(t, bed, wholeDebate)
	// No worker is left, so the verdict must have gone out before this one ended.
	wantEvents(t, bed, ledger.EventStop, ledger.EventVerdict)
}

func TestStepThatOutlastsTheDrainIsCountedAndHandedOn(t *testing.T) {
	t.Parallel()
	attack := newLatch()
	bed := testbed.New(t, testbed.Options{Workers: -1, Script: script{ledger.Red: inTurn(attack.hold, nil)}.run})
	leaving := bed.StartWorker(draining(time.Millisecond))
	bed.Submit(testbed.Kettle("k"))
	attack.await(t, bed)
	leaving.Stop()
	equal(t, "status", bed.Ledger("k").Status, ledger.Running)

	bed.StartWorker()
	result := bed.Await("k")
	wantStatus(t, result, ledger.Decided)
	wantCalls(t, bed, "blue red red blue red facts judge judge verdict_check")
	equal(t, "calls counted", result.Usage.Calls, 9)
}

func TestCancelBeatsTheRulingsInFlight(t *testing.T) {
	rulings := newLatch()
	bed := start(t, testbed.Playbook, script{ledger.Judge: rulings.hold})
	bed.Submit(testbed.Kettle("k"))
	rulings.await(t, bed)
	rulings.await(t, bed)
	cancel(t, bed, "k")
	rulings.open()
	bed.Until("the queues are empty", func() bool { return idle(t, bed) })
	wantStatus(t, bed.Await("k"), ledger.Cancelled)
	wantEvents(t, bed, ledger.EventStop, ledger.EventCancelled)
}
