package gavel

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gavel/gavel/internal/cases/due"
	"github.com/gavel/gavel/internal/cases/erasure"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/tools"
)

// The defaults of Serving.
const (
	DefaultConcurrency = 8
	// DefaultDrain fits within the 30 seconds that Kubernetes allows by default.
	DefaultDrain        = 25 * time.Second
	DefaultArchiveAfter = time.Minute
	DefaultEventsAge    = 30 * 24 * time.Hour
	DefaultEventsBytes  = 16 << 20
)

// ErrClosed means that Close has been called.
var ErrClosed = errors.New("gavel is closed")

// Report says how one step went. It holds no case text.
type Report = worker.Report

// Serving says what a process runs. The zero value runs every role.
type Serving struct {
	// Roles are all seven if nil. With an empty list, the process only admits submissions, publishes events and archives.
	Roles []ledger.Role
	// Concurrency bounds the model calls in flight for each role.
	Concurrency int
	// Drain is how long the steps under way may take once serving ends. If negative, they are cut short at once.
	Drain time.Duration
	// ArchiveAfter is the age at which finished cases move to the archive. If negative, they never do.
	ArchiveAfter time.Duration
	// EventsAge and EventsBytes bound the event stream, past which events move to the archive. A negative one sets no bound.
	EventsAge   time.Duration
	EventsBytes int64
	// Playbook is for submissions over NATS that name none. Empty means the only one stored.
	Playbook string
	// AsHost waits until no other process keeps the data directory. On an outside server it then never starts.
	AsHost bool
	// Observe is told of every step, from many goroutines.
	Observe func(Report)
	// OnOutage is told when a model's endpoint goes down, and when it is up again. It must return quickly.
	OnOutage func(endpoint string, down bool, cause string)
}

// Serve runs roles until ctx ends or Close is called, and returns once the steps under way are stored.
// Steps that have no model, or cannot reach theirs, wait in the queue.
func (g *Gavel) Serve(ctx context.Context, serving Serving) error {
	if serving.Roles == nil {
		serving.Roles = ledger.Roles()
	}
	if slices.ContainsFunc(serving.Roles, func(role ledger.Role) bool { return !slices.Contains(ledger.Roles(), role) }) {
		return errors.New("a role must be one of ledger.Roles()")
	}
	if serving.Concurrency < 0 {
		return errors.New("the concurrency cannot be negative")
	}
	g.mu.Lock()
	err := g.enter()
	g.mu.Unlock()
	if err != nil {
		return err
	}
	return g.serve(ctx, serving)
}

// enter counts a call of serve that is about to be made. The caller holds g.mu.
func (g *Gavel) enter() error {
	if g.life.Err() != nil {
		return ErrClosed
	}
	g.serving++
	g.running.Add(1)
	return nil
}

func (g *Gavel) serve(ctx context.Context, serving Serving) error {
	ctx, cancel := context.WithCancel(ctx)
	defer context.AfterFunc(g.life, cancel)()
	defer func() {
		cancel()
		g.mu.Lock()
		defer g.mu.Unlock()
		g.serving--
		g.running.Done()
	}()
	switch {
	case serving.AsHost && g.dir == nil:
		<-ctx.Done()
		return nil
	case serving.AsHost:
		if err := g.host(ctx); !g.Hosting() {
			return err
		}
	case g.dir != nil:
		// If the host leaves, this process takes over its directory and its address.
		g.running.Go(func() { _ = g.host(ctx) })
	}

	runner := g.runner
	runner.Client = model.NewClient(model.Options{Func: g.opts.Chat, OnState: serving.OnOutage})
	runner.Tools = &tools.Box{Funcs: g.opts.Tools}
	defer runner.Tools.Close()
	g.running.Go(func() {
		due.Run(ctx, g.bus, g.indexDir(), g.opts.Log, erasure.Retention(g.bus), due.Overdue(ctx, g.bus))
	})
	g.running.Go(func() { worker.Wake(ctx, g.bus, g.opts.Log) })
	worker.Run(ctx, g.bus, worker.Options{
		Roles: serving.Roles, Runner: runner, Concurrency: cmp.Or(serving.Concurrency, DefaultConcurrency),
		Drain: max(cmp.Or(serving.Drain, DefaultDrain), 0), ArchiveAfter: max(cmp.Or(serving.ArchiveAfter, DefaultArchiveAfter), 0),
		Events:   bus.Window{Age: max(cmp.Or(serving.EventsAge, DefaultEventsAge), 0), Bytes: max(cmp.Or(serving.EventsBytes, DefaultEventsBytes), 0)},
		Playbook: serving.Playbook, Log: g.opts.Log,
		Observe: func(report Report) {
			g.tellWaiters(report)
			if serving.Observe != nil {
				serving.Observe(report)
			}
		},
	})
	return nil
}

// LoadReader fetches and loads the reader if one of the playbooks uses it, so that no case has to wait for that.
func (g *Gavel) LoadReader(ctx context.Context, books ...*playbook.Playbook) (err error) {
	if g.runner.Reader != nil && slices.ContainsFunc(books, (*playbook.Playbook).UsesReader) {
		_, err = g.runner.Reader(ctx)
	}
	return err
}
