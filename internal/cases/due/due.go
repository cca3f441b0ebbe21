// Package due runs what must happen to cases because time has passed.
//
// It sets no timer for a case. A pass asks the index which cases are due now, so a restart, a restore or
// a changed playbook needs no repair. Whatever a pass does must be safe to repeat, and to run twice at once.
package due

import (
	"context"
	"time"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/playbook"
)

const (
	tick = time.Second
	// afterFailure is the longest wait before a pass that failed is made again.
	afterFailure = 30 * time.Second
)

// Duty is one thing that falls due.
type Duty struct {
	Name string
	// Every is the time between passes under a playbook's active version, or 0 if it needs none.
	Every func(*playbook.Playbook) time.Duration
	// Pass acts on the playbook's cases that are due. The index has caught up with the log.
	Pass func(context.Context, *index.Index, *playbook.Playbook) error
}

type runner struct {
	bus       *bus.Bus
	playbooks *playbooks.Store
	indexDir  string
	log       zerolog.Logger
	duties    []Duty

	lease *bus.Lease
	index *index.Index
	// next is keyed by duty and playbook version.
	next map[[2]string]time.Time
}

// Run does the duties until ctx ends. One process at a time has the work, so that only that one keeps an index for it.
func Run(ctx context.Context, b *bus.Bus, indexDir string, log zerolog.Logger, duties ...Duty) {
	r := &runner{bus: b, playbooks: playbooks.New(b), indexDir: indexDir, log: log, duties: duties, lease: b.Lease("due"), next: map[[2]string]time.Time{}}
	defer r.lease.Release(ctx)
	defer r.closeIndex()
	for ticks := time.Tick(tick); ; {
		if err := r.round(ctx); err != nil && ctx.Err() == nil {
			log.Debug().Err(err).Msg("cannot tell what is due")
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

func (r *runner) round(ctx context.Context) error {
	books, err := r.playbooks.AllActive(ctx)
	if err != nil {
		return err
	}
	for _, book := range books {
		for _, duty := range r.duties {
			wait, key := duty.Every(book), [2]string{duty.Name, book.Version()}
			if wait == 0 || !r.leads(ctx) || time.Now().Before(r.next[key]) {
				continue
			}
			if err := r.pass(ctx, duty, book); err != nil && ctx.Err() == nil {
				r.log.Warn().Err(err).Str("playbook", book.Name).Msg(duty.Name + " failed; it will be tried again")
				wait = min(wait, afterFailure)
			}
			r.next[key] = time.Now().Add(wait)
		}
	}
	return nil
}

func (r *runner) pass(ctx context.Context, duty Duty, book *playbook.Playbook) (err error) {
	if r.index == nil {
		if r.index, err = index.Open(ctx, r.indexDir, r.bus); err != nil {
			return err
		}
	}
	if err := r.index.Sync(ctx); err != nil {
		return err
	}
	return duty.Pass(ctx, r.index, book)
}

// leads closes the index of a process that has lost the lease.
func (r *runner) leads(ctx context.Context) bool {
	held := r.lease.Held(ctx)
	if !held {
		r.closeIndex()
	}
	return held
}

func (r *runner) closeIndex() {
	if r.index != nil {
		_ = r.index.Close() // It can be rebuilt.
		r.index = nil
	}
}
