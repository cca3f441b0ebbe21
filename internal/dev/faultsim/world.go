// Package faultsim runs the real workers, outbox and client on the in-memory log, one request at a
// time, in an order and with faults that a seed decides. docs/faults.md describes it.
package faultsim

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/dev/memlog"
	"github.com/gavel/gavel/pkg/bus"
)

const (
	// tick is the only step that the clock takes. It is longer than any wait that has
	// jitter, whose unseeded length therefore changes nothing.
	tick = 2 * time.Second
	// mostSteps is far more than any schedule that finishes takes.
	mostSteps = 20_000
	// mostLulls is how many chances people get to act on a store at rest.
	mostLulls = 6
	// storeID is that of every world, so that they share the opened playbooks.
	storeID = "faultsim"
)

// options alter a schedule. The removals change what the stores answer, and none of the code under test.
type options struct {
	trace                                  bool
	noHeadCheck, noCompareAndSet, noLookUp bool
}

// world is one schedule. Only the goroutine that calls run changes it, while all others are blocked.
type world struct {
	options
	random *rand.Rand
	plot   *plot
	log    *memlog.Log
	// archive is nil in the schedules whose store has no database.
	archive *memlog.Archive
	// witness reads the log with no faults.
	witness *bus.Bus

	workers []*process
	people  []*process
	actors  []*actor
	// late are writes whose senders have given up on them, and handled every delivery so far.
	late    []*request
	handled []*memlog.Delivery
	running sync.WaitGroup

	// Faults strike at a rate until step calm.
	step, calm int
	rate       float64
	actsLeft   int
	// deployAt is the step at which the store gains a second playbook, if it does.
	deployAt     int
	named, lulls int

	cases []*history
	deeds []*actor
	// seen counts the faults, acts and endings, to show that the schedules reach them.
	seen   map[string]int
	story  []string
	broken error
}

// actor is a goroutine that handles one delivery, or does one act.
type actor struct {
	id   int
	name string
	of   *process
	// waiting is the request at which it is blocked. With none, it is asleep or done.
	waiting *request
	done    bool
	err     error

	// delivery is set for a worker's actor, and act and target for a person's.
	delivery *memlog.Delivery
	act      *act
	target   *history
	// appended counts the records that it has stored in its target, and rejections the events that it has published of that type.
	appended, rejections int

	// message is the sequence of what was delivered.
	message uint64
	// began is the step at which it started or last heard from the model, and misled says that it has had a stale read.
	began              int
	misled, committing bool
}

type actorKey struct{}

// simulate runs a schedule. Call it in a synctest bubble.
func simulate(seed uint64, plots []*plot, opts options) *world {
	w := &world{options: opts, random: rand.New(rand.NewPCG(seed, 0)), plot: plots[seed%uint64(len(plots))], log: memlog.New(), seen: map[string]int{}} //nolint:gosec // It must repeat.
	w.witness = bus.On(w.log, storeID, zerolog.Nop())
	w.calm, w.rate, w.actsLeft = 20+w.random.IntN(300), pick(w, []float64{0.02, 0.05, 0.1, 0.2}), w.random.IntN(6)
	if w.deployAt = -1; w.chance(0.1) {
		w.deployAt = w.random.IntN(6)
	}
	if w.chance(0.75) {
		w.archive = &memlog.Archive{}
	}
	w.install(w.plot.book)
	for range 2 {
		w.startWorker(w.plot.book.Name)
	}
	for range 1 + w.random.IntN(2) {
		w.begin(pick(w, submissions), nil)
	}
	for ; w.broken == nil && w.advance(); w.step++ {
		if w.step == mostSteps {
			w.fail(errUnfinished, "there is still work after %d steps", w.step)
		}
	}
	w.checkEnd()
	for _, p := range slices.Concat(w.workers, w.people) {
		w.kill(p)
	}
	w.running.Wait()
	return w
}

func pick[T any](w *world, among []T) T { return among[w.random.IntN(len(among))] }

func (w *world) chance(p float64) bool { return w.random.Float64() < p }

// strikes decides on a fault whose rate is some multiple of the schedule's.
func (w *world) strikes(fault string, weight float64) bool {
	if w.step >= w.calm || !w.chance(w.rate*weight) {
		return false
	}
	w.seen[fault]++
	w.tell("  fault: %s", fault)
	return true
}

func (w *world) tell(format string, args ...any) {
	if w.trace {
		w.story = append(w.story, fmt.Sprintf("%4d ", w.step)+fmt.Sprintf(format, args...))
	}
}

func (w *world) fail(kind error, format string, args ...any) {
	if w.broken == nil {
		w.broken = fmt.Errorf("%w: %s", kind, fmt.Sprintf(format, args...))
	}
}

// advance makes one move, and reports whether there was any to make.
func (w *world) advance() bool {
	synctest.Wait()
	w.collect()
	switch {
	case w.strikes("worker killed", 0.1):
		i := w.random.IntN(len(w.workers))
		dead := w.workers[i]
		w.workers = slices.Delete(w.workers, i, i+1)
		w.kill(dead)
		w.startWorker(dead.fallback)
		return true
	case len(w.people) > 0 && w.strikes("person's process killed", 0.05):
		w.kill(pick(w, w.people))
		return true
	case len(w.handled) > 0 && w.strikes("redelivery", 0.5):
		// Mostly it is one that is still being handled.
		pick(w, w.handled[max(0, len(w.handled)-pick(w, []int{2, 4, mostSteps})):]).Forget()
	case w.step == w.deployAt:
		w.tell("a second playbook is deployed, and a producer repeats itself")
		w.install(w.plot.twin)
		w.startWorker(w.plot.twin.Name)
		w.begin(publication, nil)
		return true
	case w.chance(0.05):
		w.someoneActs()
		return true
	}
	moves, sleepers := w.moves()
	switch {
	case sleepers && (len(moves) == 0 || w.chance(0.1)):
		w.tell("time passes")
		time.Sleep(tick)
	case len(moves) > 0:
		pick(w, moves)()
	case w.tasksWaitForBudget():
		w.tell("a day passes")
		time.Sleep(24 * time.Hour)
		w.begin(waking, nil)
	default:
		w.someoneActs()
		w.lulls++
		return len(w.actors) > 0 || w.lulls < mostLulls
	}
	return true
}

func (w *world) tasksWaitForBudget() bool {
	lines, _ := w.witness.Lines(context.Background()) // It meets no faults.
	return len(lines) > 0
}

// moves returns what can happen now, and whether anything is waiting for the clock.
func (w *world) moves() (moves []func(), sleepers bool) {
	for _, a := range w.actors {
		if r := a.waiting; r == nil || w.step < w.calm && time.Now().Before(r.frozenUntil) {
			sleepers = true
		} else {
			moves = append(moves, func() { w.serve(r) })
		}
	}
	for i, r := range w.late {
		if w.step < w.calm && time.Now().Before(r.frozenUntil) {
			sleepers = true
			continue
		}
		moves = append(moves, func() {
			w.late = slices.Delete(w.late, i, i+1)
			w.tell("%s's write arrives late: %s", r.from.name, r.what)
			r.do(0)
		})
	}
	for i, c := range w.workers[0].consumers {
		for _, delivery := range w.log.Pending(c.stream, c.queue) {
			if !delivery.Due() {
				sleepers = sleepers || !slices.ContainsFunc(w.actors, func(a *actor) bool { return a.delivery == delivery })
				continue
			}
			moves = append(moves, func() { w.deliver(delivery, pick(w, w.workers), i) })
		}
	}
	return moves, sleepers
}

func (w *world) spawn(ctx context.Context, a *actor, work func(context.Context) error) {
	w.named++
	a.id, a.began = w.named, w.step
	a.name = fmt.Sprintf("%s/%s-%d", a.of.name, a.name, a.id)
	w.actors = append(w.actors, a)
	w.running.Go(func() {
		a.err = a.of.bus.Contain(a.name, func() error { return work(context.WithValue(ctx, actorKey{}, a)) })
		a.done = true
	})
}

func (w *world) deliver(delivery *memlog.Delivery, to *process, consumer int) {
	c := to.consumers[consumer]
	msg, count, _ := delivery.Take()
	a := &actor{name: c.queue.Name, of: to, delivery: delivery, message: msg.Sequence}
	w.handled = append(w.handled, delivery)
	w.spawn(c.shift.Work, a, c.handle(msg, count))
	w.tell("%s is handed %s", a.name, msg.Subject)
}

var errLost = errors.New("nats: timeout")

// collect settles the actors that have ended.
func (w *world) collect() {
	w.actors = slices.DeleteFunc(w.actors, func(a *actor) bool {
		if !a.done {
			return false
		}
		w.tell("%s ends: %v", a.name, a.err)
		if a.of.panics.Len() > 0 {
			w.fail(bus.ErrPanicked, "%s", a.of.panics.String())
		}
		switch {
		case a.delivery == nil:
			w.deeds = append(w.deeds, a)
			w.people = slices.DeleteFunc(w.people, func(p *process) bool { return p == a.of })
			a.of.stop()
		case w.strikes("task's acknowledgement lost", 1):
			a.delivery.Settle(errLost)
		default:
			a.delivery.Settle(a.err)
		}
		return true
	})
}
