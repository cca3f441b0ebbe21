package worker

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/dev/memlog"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/protocol"
)

// slowMeters takes a second over each write to a meter, as when many workers share it.
type slowMeters struct{ bus.Broker }

func (s slowMeters) Append(ctx context.Context, stream string, msg *bus.Message, filter string, after uint64) (uint64, error) {
	if strings.Contains(stream, "METERS") {
		time.Sleep(time.Second)
	}
	return s.Broker.Append(ctx, stream, msg, filter, after)
}

// pausedOnce delivers its first answer about a case's head late, as to a process that was paused.
type pausedOnce struct {
	bus.Broker
	once *sync.Once
}

func (p pausedOnce) Append(ctx context.Context, stream string, msg *bus.Message, filter string, after uint64) (uint64, error) {
	seq, err := p.Broker.Append(ctx, stream, msg, filter, after)
	if _, moved := errors.AsType[bus.Moved](err); moved {
		p.once.Do(func() { time.Sleep(12 * time.Second) })
	}
	return seq, err
}

func TestNoCallIsMadeForAStepThatEndedWhileItWasAdmitted(t *testing.T) {
	for name, c := range map[string]struct {
		broker bus.Broker
		rate   model.Config
		day    playbook.Ceiling
	}{
		"a rate limit":   {broker: slowMeters{memlog.New()}, rate: model.Config{RequestsPerMinute: 6000}},
		"a daily budget": {broker: slowMeters{memlog.New()}, day: playbook.Ceiling{Calls: 10}},
		"a late answer":  {broker: pausedOnce{memlog.New(), new(sync.Once)}},
	} {
		synctest.Test(t, func(t *testing.T) {
			b, book := bus.On(c.broker, "store", zerolog.Nop()), &playbook.Playbook{}
			book.Name = "refunds"
			opening, err := protocol.Open(book, book.Name, ledger.Case{ID: "k", Question: "Is a refund due?"}, time.Now())
			if err != nil {
				t.Fatal(err)
			}
			head, err := b.Append(t.Context(), opening.Key(), 0, opening)
			if err != nil {
				t.Fatal(err)
			}
			time.AfterFunc(time.Second/2, func() {
				cancelled, err := protocol.Cancel(head.Record, ledger.Act{By: "desk"}, time.Now())
				if err == nil {
					_, err = b.Append(t.Context(), head.Key, head.Seq, cancelled)
				}
				if err != nil {
					t.Error(err)
				}
			})

			j := &job{worker: newWorker(b, Options{}), Delivery: bus.Delivery{From: head, Task: head.Ledger.Pending[0]}, book: book, head: head}
			j.budget.Day = c.day
			if _, err := (&meter{job: j}).Admit(t.Context(), c.rate, ledger.Usage{Calls: 1}); !errors.Is(err, errNotWanted) {
				t.Errorf("with %s: got %v, want the call refused", name, err)
			}
		})
	}
}
