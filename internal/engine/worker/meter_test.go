package worker

import (
	"context"
	"errors"
	"strings"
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

func TestNoCallIsMadeForAStepThatEndedDuringItsReservation(t *testing.T) {
	for name, limits := range map[string]struct {
		rate model.Config
		day  playbook.Ceiling
	}{
		"a rate limit":   {rate: model.Config{RequestsPerMinute: 6000}},
		"a daily budget": {day: playbook.Ceiling{Calls: 10}},
	} {
		synctest.Test(t, func(t *testing.T) {
			b, book := bus.On(slowMeters{memlog.New()}, "store", zerolog.Nop()), &playbook.Playbook{}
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
			j.budget.Day = limits.day
			if _, err := (&meter{job: j}).Admit(t.Context(), limits.rate, ledger.Usage{Calls: 1}); !errors.Is(err, errNotWanted) {
				t.Errorf("under %s: got %v, want the call refused", name, err)
			}
		})
	}
}
