package bus_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

const quietBook = "quiet"

func (s *site) loadQuiet() *site {
	return s.load(strings.Replace(testbed.Playbook, "name: "+book, "name: "+quietBook, 1) + byTag)
}

func (s *site) submitTo(playbook, id string, tags ...string) {
	s.t.Helper()
	c := testbed.Kettle(id)
	c.Playbook, c.Tags = playbook, tags
	must(s.client.Submit(s.ctx, c))(s.t)
}

func TestABacklogWhoseStepsHangHoldsUpNoOtherPlaybook(t *testing.T) {
	t.Parallel()
	for flooded, other := range map[string]string{book: quietBook, quietBook: book} {
		s := embedded(t).loadQuiet()
		for i := range 20 {
			s.submitTo(flooded, strings.Repeat("f", i+1))
		}
		var hanging, passed atomic.Int32
		s.background(func(ctx context.Context) {
			s.bus.ServeRole(ctx, ledger.Gate, bus.Shift{Work: ctx, Slots: 4}, func(ctx context.Context, d bus.Delivery) error {
				if d.From.Playbook == other {
					passed.Add(1)
					return nil
				}
				hanging.Add(1)
				<-ctx.Done()
				return ctx.Err()
			})
		})
		s.until("every slot hangs", func() bool { return hanging.Load() == 4 })
		s.submitTo(other, "a")
		s.submitTo(other, "b", "u")
		s.until("the other playbook's tasks pass", func() bool { return passed.Load() == 2 })
		equal(t, "steps of the flood", hanging.Load(), 4)
	}
}

func TestPausingAndBackupsCoverEveryLane(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	check(t, s.bus.SetPaused(s.ctx, ledger.Judge, true))
	// The worker is there before the lane is.
	stop := s.work()
	s.loadQuiet().submitTo(quietBook, "a", "u")
	s.until("both seats wait", func() bool { return s.backlog("judge").Waiting == 2 })
	stop()

	restored := emptyDir(t).restored(s.backup())
	restored.work()
	equal(t, "status", must(restored.client.Await(restored.ctx, quietBook, "a"))(t).Status, ledger.Decided)
}
