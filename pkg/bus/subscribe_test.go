package bus_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

// reject is the shortest way to an event.
func (s *site) reject(ids ...string) {
	s.t.Helper()
	for _, id := range ids {
		check(s.t, s.bus.Reject(s.ctx, ledger.Result{ID: id, Playbook: book, Status: ledger.Rejected}, id))
	}
}

// read handles count events, and returns their ids.
func (s *site) read(sub bus.Subscription, count int) string {
	s.t.Helper()
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	var ids []string
	err := s.bus.Subscribe(ctx, sub, func(event bus.Event) error {
		var result ledger.Result
		err := json.Unmarshal(event.Body, &result)
		if ids = append(ids, result.ID); len(ids) == count {
			cancel()
		}
		return err
	})
	is(s.t, err, context.Canceled)
	return strings.Join(ids, " ")
}

func TestSubscriptionsReplayAndFilter(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	s.reject("a", "b")
	check(t, s.bus.Reject(s.ctx, ledger.Result{ID: "other", Playbook: "toaster"}, "1"))
	s.work()
	s.submit("c")
	s.decidedOnce("c")

	equal(t, "all", s.read(bus.Subscription{From: 1}, 5), "a b other c c")
	equal(t, "from the second", s.read(bus.Subscription{From: 2}, 2), "b other")
	equal(t, "one playbook", s.read(bus.Subscription{From: 1, Playbook: "toaster"}, 1), "other")
	twice := []ledger.EventType{ledger.EventVerdict, ledger.EventBlocked, ledger.EventVerdict}
	equal(t, "by type", s.read(bus.Subscription{From: 1, Types: twice}, 1), "c")

	refused(t, s.bus.Subscribe(s.ctx, bus.Subscription{Types: []ledger.EventType{"verdicts"}}, nil), "no event type")
	refused(t, s.bus.Subscribe(s.ctx, bus.Subscription{Playbook: "a.>"}, nil), "a playbook's name")
	refused(t, s.bus.Subscribe(s.ctx, bus.Subscription{Durable: "a.b"}, nil), "invalid consumer name")
}

func TestASubscriptionWithNoStartSeesOnlyLaterEvents(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	s.reject("old")
	s.background(func(ctx context.Context) {
		for i := 0; bus.Sleep(ctx, 10*time.Millisecond) == nil; i++ {
			_ = s.bus.Reject(ctx, ledger.Result{ID: "new"}, strings.Repeat("x", i))
		}
	})
	equal(t, "first event", s.read(bus.Subscription{}, 1), "new")
}

func TestADurableSubscriptionMovesOnlyPastHandledEvents(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	s.reject("a", "b", "c", "d")
	sub := bus.Subscription{Durable: "billing", From: 1}
	equal(t, "first run", s.read(sub, 2), "a b")

	position := must(s.js.Consumer(s.ctx, "GAVEL_EVENTS", "billing"))(t)
	equal(t, "events fetched", must(position.Info(s.ctx))(t).Delivered.Stream, 2)

	broken := errors.New("the handler failed")
	is(t, s.bus.Subscribe(s.ctx, sub, func(bus.Event) error { return broken }), broken)
	equal(t, "next run", s.read(sub, 2), "c d")
}
