package testbed

import (
	"context"
	"sync"
	"time"

	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/roles"
)

// Worker stands for one process: it shares no connection, cache or breaker with another.
type Worker struct {
	bus    *bus.Bus
	cancel context.CancelFunc
	done   chan struct{}
}

// StartWorker starts a worker for every role, on the model "sim". Each change may alter its options first.
func (b *Bed) StartWorker(changes ...func(*worker.Options)) *Worker {
	b.t.Helper()
	opts := worker.Options{
		Roles: ledger.Roles(), Concurrency: 4, Log: b.log,
		Runner: roles.Runner{
			Client: model.NewClient(model.Options{
				Backoff: 10 * time.Millisecond,
				OnState: func(endpoint string, down bool, cause string) {
					b.log.Warn().Str("endpoint", endpoint).Bool("down", down).Msg(cause)
				},
			}),
			Default: model.Config{URL: b.ModelURL, Model: "sim"},
		},
	}
	for _, change := range changes {
		change(&opts)
	}
	ctx, cancel := context.WithCancel(b.Ctx)
	w := &Worker{bus: b.Connect(), cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(w.done)
		var waking sync.WaitGroup
		waking.Go(func() { worker.Wake(ctx, w.bus, b.log) })
		worker.Run(ctx, w.bus, opts)
		waking.Wait()
		w.bus.Close()
	}()
	b.t.Cleanup(w.Stop)
	return w
}

// Signal tells the worker to drain, as SIGTERM does, and does not wait.
func (w *Worker) Signal() { w.cancel() }

// Stop drains the worker and waits for it to end.
func (w *Worker) Stop() {
	w.Signal()
	<-w.done
}

// Kill cuts the worker's connection first, so that it can commit and hand back nothing more.
func (w *Worker) Kill() {
	w.bus.Close()
	w.Stop()
}
