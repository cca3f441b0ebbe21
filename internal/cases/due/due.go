// Package due runs what must happen to cases because time has passed.
//
// It sets no timer for a case. A pass asks the index which cases are due now, so a restart, a restore or
// a changed playbook needs no repair. Whatever a pass does must be safe to repeat, and to run twice at once.
package due

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/playbook"
)

const (
	tick = time.Second
	// lease is how long the work waits for a process that has died.
	lease = 15 * time.Second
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

	name    string
	index   *index.Index
	leading bool
	// asked is when the lease was last asked for.
	asked time.Time
	// next is keyed by duty and playbook version.
	next map[[2]string]time.Time
}

// Run does the duties until ctx ends. One process at a time has the work, so that only that one keeps an index for it.
func Run(ctx context.Context, b *bus.Bus, indexDir string, log zerolog.Logger, duties ...Duty) {
	r := &runner{bus: b, playbooks: playbooks.New(b), indexDir: indexDir, log: log, duties: duties, name: rand.Text(), next: map[[2]string]time.Time{}}
	defer r.leave(ctx)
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

// leads takes or renews the lease. It only saves work, so losing it during a long pass does no harm.
func (r *runner) leads(ctx context.Context) bool {
	if time.Since(r.asked) > lease/3 {
		r.asked = time.Now()
		if r.leading = r.holdUntil(ctx, r.bus.Now().Add(lease)) == nil; !r.leading {
			r.closeIndex()
		}
	}
	return r.leading
}

var errTaken = errors.New("another process has the lease")

func (r *runner) holdUntil(ctx context.Context, until time.Time) error {
	return r.bus.UpdateMeter(ctx, "due", func(old []byte) ([]byte, error) {
		var holder bus.Claim
		if json.Unmarshal(old, &holder) == nil && holder.By != r.name && r.bus.Now().Before(holder.Until) {
			return nil, errTaken
		}
		return json.Marshal(bus.Claim{By: r.name, Until: until})
	})
}

func (r *runner) leave(ctx context.Context) {
	if r.closeIndex(); r.leading {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = r.holdUntil(ctx, time.Time{}) // Else it runs out.
	}
}

func (r *runner) closeIndex() {
	if r.index != nil {
		_ = r.index.Close() // It can be rebuilt.
		r.index = nil
	}
}
