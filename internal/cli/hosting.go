package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel"
	"github.com/gavel/gavel/internal/cases/batch"
	"github.com/gavel/gavel/internal/cli/doctor"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/roles"
)

// hosting is for the commands that wait for cases, and run the roles themselves unless another process does.
type hosting struct {
	*app
	input
	models   modelFlags
	patience batch.Patience

	given       gavel.Models
	runner      roles.Runner
	progress    *progress
	howToResume string
	// begin starts the work that attend has prepared.
	begin func()
	// finishing is set while the run waits for cases that were not in its input.
	finishing atomic.Bool
}

func (h *hosting) register(cmd *cobra.Command) {
	h.input.register(cmd)
	h.models.register(cmd)
	h.models.registerConcurrency(cmd)
	cmd.Flags().DurationVar(&h.patience.Limit, "patience", gavel.DefaultPatience,
		fmt.Sprintf("how long a model may stay unavailable before the run ends; a throttle gets %d times as long", batch.ThrottleFactor))
}

// start checks the flags, and puts progress on standard error.
func (h *hosting) start() (err error) {
	if h.patience.Limit < 0 {
		return errors.New("--patience cannot be negative")
	}
	if h.given, err = h.models.models(h.say); err != nil {
		return err
	}
	if h.runner, err = h.given.Runner(); err != nil {
		return err
	}
	h.progress = newProgress(h.stderr)
	h.stderr = h.progress
	return h.startLog(false)
}

// attend returns a context that ends, with the cause, if a model stays away. Stop waits for the roles to drain.
func (h *hosting) attend(ctx context.Context, s *store) (_ context.Context, stop func()) {
	ctx, end := context.WithCancelCause(ctx)
	var background sync.WaitGroup
	h.begin = sync.OnceFunc(func() {
		h.progress.start()
		background.Go(func() { end(h.work(ctx, s, end)) })
		background.Go(func() {
			if err := h.patience.UntilSpent(ctx, s.Bus, h.awaits); err != nil {
				end(fmt.Errorf("%w\nThe cases are stored: %s", err, h.howToResume))
			}
		})
		background.Go(func() {
			doctor.WatchQueues(ctx, s.Bus,
				func(queues []bus.Backlog) { h.progress.update(func() { h.progress.Queues = queues }) },
				func(problem string) { h.say("Waiting: %s.", problem) })
		})
	})
	return ctx, func() {
		end(nil)
		background.Wait()
		h.progress.stop()
	}
}

// awaits reports whether the run may be waiting for a case of a playbook, and not just for more input.
func (h *hosting) awaits(name string) (awaits bool) {
	h.progress.update(func() { awaits = h.progress.Done < h.progress.Read || h.finishing.Load() })
	return awaits && h.hears(name)
}

func (h *hosting) hears(name string) bool {
	return slices.ContainsFunc(h.playbooks.all, func(book *playbook.Playbook) bool { return book.Name == name })
}

// serve starts the roles, given that they have a model for these playbooks.
func (h *hosting) serve(s *store, books []*playbook.Playbook) error {
	if s.hosting {
		if err := requireModels(h.given, books, ledger.Roles()); err != nil {
			return err
		}
	} else if h.runner.Default.Model != "" {
		h.say("Other processes serve this store, with their own models and variables.")
	}
	h.begin()
	return nil
}

// work runs the roles from the moment that this process is the data directory's host.
func (h *hosting) work(ctx context.Context, s *store, end context.CancelCauseFunc) error {
	paceCollector()
	return s.engine.Serve(ctx, gavel.Serving{
		AsHost: true, Concurrency: h.models.concurrency, ArchiveAfter: -1, Playbook: h.playbooks.sole(),
		OnOutage: func(endpoint string, down bool, cause string) {
			if down {
				h.say("Waiting for %s: %s", endpoint, cause)
			}
		},
		Observe: func(report gavel.Report) {
			h.progress.update(func() { h.progress.Calls += report.Usage.Calls })
			if !h.hears(report.Playbook) {
				return
			}
			if err := h.patience.Note(report.Usage, report.Blocking(), time.Now()); err != nil {
				end(fmt.Errorf("%w\nThe cases are stored: %s", err, h.howToResume))
			}
		},
	})
}
