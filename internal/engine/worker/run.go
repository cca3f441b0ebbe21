package worker

import (
	"context"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/engine/intake"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/childcases"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/roles"
	"github.com/gavel/gavel/pkg/tools"
)

// Slots of the loops that call no model, and so are bound only by the store.
const (
	plainSlots   = 64
	archiveSlots = 32
)

// Options says what a process runs.
type Options struct {
	Roles  []ledger.Role
	Runner roles.Runner
	// Concurrency bounds the model calls in flight for each role.
	Concurrency int
	// Drain is how long the steps under way may take once the context has ended.
	Drain time.Duration
	// ArchiveAfter is the age at which finished cases are archived. Zero means never.
	ArchiveAfter time.Duration
	// Events is what the event stream keeps. The zero value is everything.
	Events bus.Window
	// Playbook is for submissions that name none. Empty means the only one stored.
	Playbook string
	Log      zerolog.Logger
	// Observe, if set, is told of every task, from many goroutines.
	Observe func(Report)
}

// Run serves the given roles, intake, the outbox and the archive. When ctx ends
// it takes no more work, and returns once the work in hand is done or Drain has passed.
func Run(ctx context.Context, b *bus.Bus, opts Options) {
	work, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(opts.Drain, abort) })()

	w := newWorker(b, opts)
	defer w.leases.close()
	if w.observe == nil {
		w.observe = func(Report) {}
	}

	if w.runner.Tools == nil {
		w.runner.Tools = tools.NewBox()
		defer w.runner.Tools.Close()
	}
	follow := childcases.Effects{Bus: b, Playbooks: w.playbooks}.Follow

	defer b.ShareArchive()()

	var loops sync.WaitGroup
	for _, role := range opts.Roles {
		shift := bus.Shift{Work: work, Slots: opts.Concurrency}
		if !role.CallsModel() {
			shift.Slots = max(plainSlots, opts.Concurrency)
		}
		loops.Go(func() { b.ServeRole(ctx, role, shift, w.handle) })
	}
	loops.Go(func() { intake.Serve(ctx, b, bus.Shift{Work: work, Slots: plainSlots}, opts.Playbook) })
	loops.Go(func() { b.ServeUnclaimed(ctx, bus.Shift{Work: work, Slots: 1}) })
	loops.Go(func() { b.KeepWindow(ctx, opts.Events) })
	if opts.ArchiveAfter > 0 {
		loops.Go(func() { b.ServeArchive(ctx, bus.Shift{Work: work, Slots: archiveSlots}, opts.ArchiveAfter, follow) })
	}

	// The outbox outlives the roles, to publish what their last steps decide.
	outboxCtx, stopOutbox := context.WithCancel(context.WithoutCancel(ctx))
	outboxWork, abortOutbox := context.WithCancel(context.WithoutCancel(ctx))
	defer abortOutbox()
	var outbox sync.WaitGroup
	outbox.Go(func() { b.ServeOutbox(outboxCtx, bus.Shift{Work: outboxWork, Slots: plainSlots}, follow) })

	loops.Wait()
	time.AfterFunc(lastWords, abortOutbox)
	b.AwaitOutbox(outboxWork)
	stopOutbox()
	outbox.Wait()
}
