package worker_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/ledger"
)

func keyOf(bed *testbed.Bed, id string) string {
	return ledger.Ref{Namespace: ledger.Live, Playbook: bed.Book.Name, ID: id}.Key()
}

// writesOf gives the number of the last record in each of a case's messages.
func writesOf(t *testing.T, bed *testbed.Bed, id string) string {
	t.Helper()
	subjects, err := bed.Bus.Broker().Count(bed.Ctx, "GAVEL_LOG_0", "gavel.log.*."+keyOf(bed, id)+".>")
	equal(t, "the error", err, nil)
	var numbers []int
	for subject := range subjects {
		n, _ := strconv.Atoi(strings.Split(subject, ".")[4])
		numbers = append(numbers, n)
	}
	slices.Sort(numbers)
	return fmt.Sprint(numbers)
}

func TestRulesDecideInTwoWritesAndEachStepIsReported(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t, testbed.Options{Playbook: testbed.Fees, Workers: -1})
	var mu sync.Mutex
	var reports []string
	w := bed.StartWorker(func(opts *worker.Options) {
		opts.Observe = func(r worker.Report) {
			mu.Lock()
			defer mu.Unlock()
			reports = append(reports, fmt.Sprint(r.Task.Step, " ", r.Status, " ", r.Committed))
		}
	})
	wantStatus(t, bed.Decide(testbed.Fee("f", 2)), ledger.Decided)
	w.Stop()
	equal(t, "writes", writesOf(t, bed, "f"), "[0 2]")
	equal(t, "reports", strings.Join(reports, ", "), "gate running true, apply decided true")
	bed.Verify("f")
}

func TestACarriedRecordIsReadLikeAnyOther(t *testing.T) {
	bed := start(t, testbed.Playbook, nil)
	wantStatus(t, bed.Decide(testbed.Kettle("k")), ledger.Decided)
	records := bed.Records("k")
	equal(t, "messages", len(strings.Fields(writesOf(t, bed, "k"))), len(records)-2)
	other := bed.Connect()
	for n, want := range records {
		got, err := other.Record(bed.Ctx, keyOf(bed, "k"), n)
		equal(t, "the error", err, nil)
		equal(t, "the hash", got.Hash, want.Hash)
		// Each attack is carried by the convergence that follows it, and must not pass for a head.
		equal(t, "whether it has no sequence", got.Seq == 0, want.Turn.Task.Step == ledger.StepAttack)
	}
	bed.Verify("k")
}

func TestAStepWaitsInItsQueueIfItsRoleIsElsewhereOrPaused(t *testing.T) {
	t.Parallel()
	for _, paused := range []bool{false, true} {
		bed := testbed.New(t, testbed.Options{Playbook: testbed.Fees, Workers: -1})
		if paused {
			bed.StartWorker()
			wantStatus(t, bed.Decide(testbed.Fee("before", 2)), ledger.Decided)
			equal(t, "the error", bed.Bus.SetPaused(bed.Ctx, ledger.Converge, true), nil)
		} else {
			bed.StartWorker(serving(ledger.Gate))
		}
		bed.Submit(testbed.Fee("f", 2))
		bed.Until("the gate has passed it", func() bool { return bed.Ledger("f").Gate != nil })
		equal(t, "writes while it waits", writesOf(t, bed, "f"), "[0 1]")
		equal(t, "the error", bed.Bus.SetPaused(bed.Ctx, ledger.Converge, false), nil)
		bed.StartWorker(serving(ledger.Converge))
		wantStatus(t, bed.Await("f"), ledger.Decided)
		equal(t, "writes", writesOf(t, bed, "f"), "[0 1 2]")
	}
}
