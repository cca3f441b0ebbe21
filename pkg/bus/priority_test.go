package bus_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

const byTag = `priority: '"u" in tags ? 1 : "l" in tags ? 9 : 5'` + "\n"

// submitTagged tags each case with the first letter of its id.
func (s *site) submitTagged(tag string, count int) {
	s.t.Helper()
	for i := range count {
		c := testbed.Kettle(fmt.Sprint(tag, i))
		c.Tags = []string{tag}
		must(s.client.Submit(s.ctx, c))(s.t)
	}
}

func TestUrgentTasksGoFirstAndNoneStarves(t *testing.T) {
	t.Parallel()
	s := emptyDir(t).open(bus.Options{Streams: 2}).load(testbed.Playbook + byTag)
	s.submitTagged("l", 3)
	s.submitTagged("o", 4)
	s.submitTagged("u", 20)
	s.until("all wait at the gate", func() bool { return s.backlog("gate").Waiting == 27 })

	taken := make(chan string, 27)
	s.background(func(ctx context.Context) {
		s.bus.ServeRole(ctx, ledger.Gate, bus.Shift{Work: ctx, Slots: 1}, func(_ context.Context, d bus.Delivery) error {
			taken <- d.From.ID[:1]
			return nil
		})
	})
	var order string
	s.until("all are taken", func() bool { return len(taken) == cap(taken) })
	for range cap(taken) {
		order += <-taken
	}
	// The ordinary task that takes its turn passes the least urgent ones too.
	equal(t, "order", order, strings.Repeat("u", 9)+"lo"+strings.Repeat("u", 8)+"luo"+"uu"+"oo"+"l")
}

func TestPausingAndBackupsCoverEveryPriority(t *testing.T) {
	t.Parallel()
	s := emptyDir(t).open(bus.Options{}).load(testbed.Playbook + byTag + "protocol: ensemble\nensemble: {size: 2, protocol: vote}")
	check(t, s.bus.SetPaused(s.ctx, ledger.Blue, true))
	// The worker is there before the priority is.
	stop := s.work()
	s.submitTagged("u", 1)
	s.until("both children's seats wait", func() bool { return s.backlog("blue").Waiting >= 6 })
	for _, msg := range s.messages("GAVEL_LOG_0", "gavel.seat.>") {
		equal(t, "a seat of a child has its parent's priority", strings.Contains(msg.Subject, ".blue-p1."), true)
	}
	equal(t, "paused", must(s.js.Consumer(s.ctx, "GAVEL_LOG_0", "blue-p1"))(t).CachedInfo().Paused, true)
	stop()

	restored := emptyDir(t).restored(s.backup())
	restored.work()
	equal(t, "priority after a restore", restored.await("u0", ledger.Decided).Priority, 1)
	restored.until("the verdict is out", func() bool { return len(restored.events(ledger.EventVerdict, key("u0"))) == 1 })

	check(t, s.bus.SetPaused(s.ctx, ledger.Blue, false))
	s.work()
	s.await("u0", ledger.Decided)
}
