package bus_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

const spentBudget = testbed.Playbook + "budget: {day: {calls: 1}}\n"

func (s *site) wake() {
	s.background(func(ctx context.Context) { worker.Wake(ctx, s.bus, zerolog.Nop()) })
}

func (s *site) awaitWaiting(tasks int) {
	s.t.Helper()
	s.until("tasks wait for the budget", func() bool {
		waits := must(s.bus.Waits(s.ctx))(s.t)
		return len(waits) == 1 && waits[0].Tasks == tasks && waits[0].Limit == "1 calls"
	})
}

func TestTasksThatWaitForABudgetBlockNobodyAndSurviveABackup(t *testing.T) {
	t.Parallel()
	s := emptyDir(t).open(bus.Options{}).load(spentBudget).load("name: other\nprotocol: direct\nprefilter: {enabled: false}")
	stop := s.work(func(opts *worker.Options) { opts.Concurrency = 1 })
	for _, id := range []string{"a", "b", "c"} {
		c := testbed.Kettle(id)
		c.Playbook = book
		must(s.client.Submit(s.ctx, c))(t)
	}
	s.awaitWaiting(3)
	s.drain("blue", "red")
	equal(t, "status", s.head("c").Ledger.Status, ledger.Running)
	must(s.client.Submit(s.ctx, ledger.Case{ID: "x", Playbook: "other", Question: "Is it so?", Outcomes: []string{"no", "yes"}, Evidence: testbed.Kettle("").Evidence}))(t)
	equal(t, "another playbook's case was heard", must(s.client.Await(s.ctx, "other", "x"))(t).Usage.Calls > 0, true)
	stop()

	restored := emptyDir(t).restored(s.backup())
	restored.awaitWaiting(3)
	restored.load(testbed.Playbook).work()
	restored.wake()
	restored.wake()
	for _, id := range []string{"a", "b", "c"} {
		restored.decidedOnce(id)
	}
	equal(t, "playbooks that wait", len(must(restored.bus.Waits(restored.ctx))(t)), 0)
}

func TestAWaitingTaskOfTheFirstFormatWakesOnce(t *testing.T) {
	t.Parallel()
	s := emptyDir(t).open(bus.Options{}).load(testbed.Playbook)
	s.submit("a")
	stored := fmt.Sprintf(`{"format":2,"key":%q,"task":{"serial":1,"role":"gate","step":"gate"},"priority":5,"from":1,"need":{"calls":1},"limit":"1 calls"}`, key("a"))
	// A worker that dies before it acknowledges sets its task aside twice.
	for range 2 {
		must(s.js.Publish(s.ctx, "gavel.seat.0.waiting.kettle."+s.head("a").PlaybookVersion+".5.line", []byte(stored)))(t)
	}
	s.awaitWaiting(2)
	s.wake()
	s.until("the line is empty", func() bool { return len(must(s.bus.Lines(s.ctx))(t)) == 0 })
	equal(t, "seats", len(s.messages("GAVEL_LOG_0", "gavel.seat.*.*.*.gate.*")), 1)
}
