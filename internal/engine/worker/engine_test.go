package worker_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

// queuedAt stores a case that waits for a step, with nothing before it.
func queuedAt(t *testing.T, bed *testbed.Bed, id string, role ledger.Role, step ledger.Step) {
	t.Helper()
	first, err := protocol.Open(bed.Book, ledger.Live, testbed.Kettle(id), time.Now())
	if err == nil {
		first.Ledger.Pending = []ledger.Task{{Serial: 1, Role: role, Step: step}}
		err = bed.Bus.Open(bed.Ctx, first.Key(), first)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestPanicInAProtocolFailsOnlyThatCase(t *testing.T) {
	bed := start(t, testbed.Playbook, nil)
	// Converge takes it for granted that the gate has reported.
	queuedAt(t, bed, "broken", ledger.Converge, ledger.StepConverge)
	wantStatus(t, bed.Await("broken"), ledger.Failed, "internal error")
	equal(t, "retryable", bed.Ledger("broken").Retryable(), true)
	equal(t, "logged", strings.Contains(bed.Logs(), "a step panicked"), true)
	wantStatus(t, bed.Decide(testbed.Kettle("next")), ledger.Decided)
}

func TestToolStepThatIsOverCallsNoTool(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	tool := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer tool.Close()
	bed := testbed.New(t, testbed.Options{Playbook: testbed.Playbook + ordersTool(tool.URL), Workers: -1})
	queuedAt(t, bed, "k", ledger.Facts, ledger.StepConsult)
	_, err := bed.Client.Cancel(bed.Ctx, "kettle", "k", ledger.Act{})
	equal(t, "error", err, nil)
	var taken atomic.Bool
	bed.StartWorker(func(opts *worker.Options) { opts.Observe = func(worker.Report) { taken.Store(true) } })
	bed.Until("the step is delivered", taken.Load)
	equal(t, "requests", requests.Load(), 0)
}
