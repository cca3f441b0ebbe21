package bus_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/gavel/gavel/pkg/bus"
)

// sendUntil serves the receiver shop, refusing one event, until count others are taken and acknowledged.
func (s *site) sendUntil(count int, refuse uint64) string {
	s.t.Helper()
	var mu sync.Mutex
	var taken []uint64
	stop := s.background(func(ctx context.Context) {
		s.bus.ServeWebhook(ctx, bus.Subscription{Durable: "shop"}, bus.Shift{Work: s.ctx, Slots: 2}, func(_ context.Context, event bus.Event, _ int) error {
			if event.Seq == refuse {
				return errors.New("refused")
			}
			mu.Lock()
			defer mu.Unlock()
			taken = append(taken, event.Seq)
			return nil
		})
	})
	s.until("the events are taken", func() bool {
		state := must(s.bus.Webhooks(s.ctx))(s.t)[0]
		mu.Lock()
		defer mu.Unlock()
		return len(taken) >= count && state.Waiting == 0 && state.OldestSeq == refuse && state.Taken <= 1
	})
	stop()
	slices.Sort(taken)
	return fmt.Sprint(taken)
}

func TestAWebhooksBacklogSurvivesARestoreOntoACluster(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	s.reject("before")
	check(t, s.bus.OpenWebhook(s.ctx, bus.Subscription{Durable: "shop"}))
	s.reject("a", "refused", "c")
	equal(t, "taken at first", s.sendUntil(2, 3), "[2 4]")
	s.reject("d")

	target, _ := cluster(t)
	target = target.restored(s.backup())
	check(t, target.bus.OpenWebhook(target.ctx, bus.Subscription{Durable: "shop"}))
	equal(t, "taken after the restore", target.sendUntil(2, 0), "[3 5]")

	check(t, target.bus.MoveWebhook(target.ctx, "shop", 4))
	equal(t, "taken after a move", target.sendUntil(2, 0), "[4 5]")
	check(t, target.bus.RemoveWebhook(target.ctx, "shop"))
	is(t, target.bus.SetWebhookPaused(target.ctx, "shop", true), bus.ErrNotFound)
}
