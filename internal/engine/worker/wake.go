package worker

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/playbooks"
)

const wakeEvery = time.Second

// daySpent sets a task aside until its playbook's daily budget has room for need.
type daySpent struct {
	need  tally
	limit string
}

func (d daySpent) Error() string {
	return "the playbook's daily budget of " + d.limit + " is spent, so this step waits"
}

func (w *worker) today() string { return w.bus.Now().UTC().Format(time.DateOnly) }

func dayMeter(playbook, day string) string { return "v1 day " + playbook + " " + day }

// Wake queues again the tasks that wait for a daily budget, once it has room for them, until ctx ends.
// A new day, a raised ceiling and a call that used less than it reserved all make room.
func Wake(ctx context.Context, b *bus.Bus, log zerolog.Logger) {
	w := waker(b)
	for {
		if err := w.wake(ctx); err != nil && ctx.Err() == nil {
			log.Debug().Err(err).Msg("cannot wake the tasks that wait for a budget")
		}
		if bus.Sleep(ctx, wakeEvery) != nil {
			return
		}
	}
}

// WakeOnce is one round of Wake.
func WakeOnce(ctx context.Context, b *bus.Bus) error { return waker(b).wake(ctx) }

func waker(b *bus.Bus) *worker { return &worker{bus: b, playbooks: playbooks.New(b)} }

func (w *worker) wake(ctx context.Context) error {
	lines, err := w.bus.Lines(ctx)
	// promised is, by playbook, what the tasks woken in this round will use.
	promised := map[string]tally{}
	for _, line := range lines {
		err = errors.Join(err, w.wakeLine(ctx, line, promised))
	}
	return err
}

func (w *worker) wakeLine(ctx context.Context, line bus.Line, promised map[string]tally) error {
	book, err := w.playbooks.Version(ctx, line.Version)
	if err != nil {
		return err
	}
	budget, err := w.budget(ctx, book)
	if err != nil {
		return err
	}
	var spent tally
	stored, err := w.bus.Meter(ctx, dayMeter(book.Name, w.today()))
	if err == nil && stored != nil {
		err = json.Unmarshal(stored, &spent)
	}
	if err != nil {
		return err
	}
	return w.bus.Wake(ctx, line, func(waiter bus.Waiter) bool {
		need := tallyOf(waiter.Need)
		total := promised[book.Name].plus(need, 1)
		// One that a lowered ceiling will never fit goes on too, to be held.
		if budget.Day.Passed(spent.plus(total, 1).usage(), 1) != "" && budget.Day.Passed(need.usage(), 1) == "" {
			return false
		}
		promised[book.Name] = total
		return true
	})
}
