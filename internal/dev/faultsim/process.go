package faultsim

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/dev/memlog"
	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/roles"
)

// process is a worker's or a person's, and its bus.Broker. It shares no cache with another, but that of opened playbooks.
type process struct {
	*memlog.Log
	world          *world
	name, fallback string
	bus            *bus.Bus
	ctx            context.Context
	stop           context.CancelFunc
	// log takes errors only, and so the panics that the process contains.
	log    zerolog.Logger
	panics strings.Builder

	mu sync.Mutex
	// consumers are in order of name.
	consumers []consumer
}

type consumer struct {
	stream string
	queue  bus.Queue
	shift  bus.Shift
	handle bus.Handler
}

type requestKind int

const (
	read requestKind = iota
	write
	modelCall
	// These two go to the database.
	query
	transaction
)

// request is an exchange with the log or the model, which waits for its turn.
type request struct {
	from *actor
	kind requestKind
	what string
	// do carries it out, on a replica that is some writes behind.
	do func(behind int)
	// answer gets the error that replaces the outcome, or nil.
	answer      chan error
	frozenUntil time.Time
}

func (w *world) newProcess(kind string) *process {
	w.named++
	p := &process{Log: w.log, world: w, name: fmt.Sprint(kind, w.named)}
	p.ctx, p.stop = context.WithCancel(context.Background())
	p.log = zerolog.New(zerolog.SyncWriter(&p.panics)).Level(zerolog.ErrorLevel)
	if p.bus = bus.On(p, storeID, p.log); w.archive != nil {
		p.bus.WithArchive(database{w.archive, p})
	}
	return p
}

func (w *world) install(book *playbook.Playbook) {
	if _, err := playbooks.New(w.witness).Add(context.Background(), book, true); err != nil {
		panic(err)
	}
}

func (w *world) startWorker(fallback string) {
	p := w.newProcess("worker")
	p.fallback = fallback
	opts := worker.Options{
		Roles: ledger.Roles(), Concurrency: 1, Log: p.log, Playbook: fallback, ArchiveAfter: pick(w, []time.Duration{1, 1, 5 * tick}),
		Runner: roles.Runner{
			Client:  model.NewClient(model.Options{HTTPClient: &http.Client{Transport: p}, Backoff: 10 * time.Millisecond}),
			Default: model.Config{URL: sim.Nowhere, Model: "sim"},
		},
	}
	w.workers = append(w.workers, p)
	w.running.Go(func() { worker.Run(p.ctx, p.bus, opts) })
	synctest.Wait()
}

// kill ends a process between two requests. Its goroutines run on for a while, but nothing that they send arrives.
func (w *world) kill(p *process) {
	w.tell("%s dies", p.name)
	p.stop()
	w.actors = slices.DeleteFunc(w.actors, func(a *actor) bool {
		if a.of != p {
			return false
		}
		if a.delivery != nil {
			a.delivery.Settle(errLost)
		}
		if r := a.waiting; r != nil {
			r.answer <- errLost
		}
		return true
	})
	w.people = slices.DeleteFunc(w.people, func(other *process) bool { return other == p })
}

// send blocks until the world has served a request.
func (p *process) send(ctx context.Context, kind requestKind, what string, do func(from *actor, behind int)) error {
	if p.ctx.Err() != nil {
		return errLost
	}
	a, _ := ctx.Value(actorKey{}).(*actor)
	if a == nil || a.waiting != nil {
		panic("faultsim cannot order this request, which lacks its handler's context or runs beside another: " + what)
	}
	if before, _, found := strings.Cut(what, ".rejected."); found {
		what = before + ".rejected" // The rest has an unseeded id.
	}
	r := &request{from: a, kind: kind, what: what, do: func(behind int) { do(a, behind) }, answer: make(chan error, 1)}
	a.waiting = r
	return <-r.answer
}

// serve answers a request, or lets a fault strike it.
func (w *world) serve(r *request) {
	w.tell("%s: %s", r.from.name, r.what)
	// This is longer than a lease or a task's acknowledgement lasts.
	thaw := time.Now().Add(6 * tick)
	if w.strikes("freeze", 0.2) {
		r.frozenUntil = thaw
		return
	}
	var err error
	switch {
	case r.kind == modelCall:
		r.do(0)
	case w.strikes("request lost", 0.3):
		err = errLost
	case r.kind == read && w.strikes("stale read", 1):
		r.from.misled = true
		r.do(1 + w.random.IntN(4))
	case r.kind == query && w.strikes("database down", 1):
		err = errLost
	case (r.kind == write || r.kind == transaction) && w.strikes("write's acknowledgement lost", 1):
		r.do(0)
		err = errLost
	case (r.kind == write || r.kind == transaction) && w.strikes("late write", 0.5):
		if w.late, err = append(w.late, r), errLost; w.chance(0.5) {
			r.frozenUntil = thaw
		}
	case r.kind == write && w.strikes("rival's write in flight", 0.2):
		err = bus.ErrConflict
	default:
		r.do(0)
	}
	r.from.waiting = nil
	r.answer <- err
}

// ask is send for a request with a result. A late write's is dropped.
func ask[T any](ctx context.Context, p *process, kind requestKind, what string, do func(from *actor, behind int) (T, error)) (none T, _ error) {
	var value T
	var err error
	if lost := p.send(ctx, kind, what, func(from *actor, behind int) { value, err = do(from, behind) }); lost != nil {
		return none, lost
	}
	return value, err
}

func (p *process) Append(ctx context.Context, stream string, msg *bus.Message, filter string, after uint64) (uint64, error) {
	w := p.world
	if after == math.MaxInt64 {
		return ask(ctx, p, read, "probe "+filter, func(from *actor, behind int) (uint64, error) {
			var head bus.Moved
			if w.noHeadCheck && from.delivery != nil && !from.committing {
				head.Last = from.message
			} else if last, err := p.LastBehind(behind, stream, filter); err == nil {
				head.Last = last.Sequence
			}
			return 0, head
		})
	}
	return ask(ctx, p, write, "append "+msg.Subject, func(from *actor, _ int) (uint64, error) {
		isRecord := strings.HasPrefix(msg.Subject, "gavel.log.")
		from.committing = from.committing || isRecord
		if isRecord && w.noCompareAndSet {
			filter = ""
		}
		seq, err := p.Log.Append(ctx, stream, msg, filter, after)
		if err == nil {
			w.witnessAppend(from, msg)
		}
		return seq, err
	})
}

func (p *process) Remove(ctx context.Context, stream string, seq uint64, overwrite bool) error {
	return p.send(ctx, write, fmt.Sprint("remove ", seq, " of ", stream), func(*actor, int) { _ = p.Log.Remove(ctx, stream, seq, overwrite) })
}

func (p *process) Purge(ctx context.Context, stream, filter string, through uint64) error {
	return p.send(ctx, write, "purge "+filter, func(*actor, int) { _ = p.Log.Purge(ctx, stream, filter, through) })
}

// underLock reports whether a read is made with a mutex held. synctest cannot wait for one, so such a read takes no turn.
func underLock(filter string) bool { return strings.HasPrefix(filter, "$KV.GAVEL_STATE.playbook.") }

func (p *process) Last(ctx context.Context, stream, filter string) (*bus.Message, error) {
	if underLock(filter) {
		return p.Log.Last(ctx, stream, filter)
	}
	return ask(ctx, p, read, "last "+filter, func(_ *actor, behind int) (*bus.Message, error) { return p.LastBehind(behind, stream, filter) })
}

func (p *process) Next(ctx context.Context, stream, filter string, from uint64) (*bus.Message, error) {
	if underLock(filter) {
		return p.Log.Next(ctx, stream, filter, from)
	}
	return ask(ctx, p, read, "next "+filter, func(_ *actor, behind int) (*bus.Message, error) { return p.NextBehind(behind, stream, filter, from) })
}

// Consume leaves the deliveries to the world.
func (p *process) Consume(ctx context.Context, streams []string, q bus.Queue, shift bus.Shift, handle bus.Handler) {
	p.mu.Lock()
	for _, stream := range streams {
		p.consumers = append(p.consumers, consumer{stream, q, shift, handle})
	}
	slices.SortStableFunc(p.consumers, func(a, b consumer) int { return strings.Compare(a.queue.Name, b.queue.Name) })
	p.mu.Unlock()
	<-ctx.Done()
}
