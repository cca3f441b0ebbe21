package batch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gavel/gavel/pkg/bus"
)

// ErrBudgetSpent means that a run has stopped waiting for a daily budget. Its cases are stored, and go on later.
var ErrBudgetSpent = errors.New("the cases wait for a daily budget")

const (
	lookEvery = time.Second
	// idleLooks are needed in a row, since a step is in no queue just before it is woken.
	idleLooks = 3
)

// UntilSpent returns an ErrBudgetSpent once steps that matter wait for a daily budget and nothing else is moving, since
// a call under way may hand back some of what it reserved. In a store that others keep busy, it gives up on them after
// as long as it would on a throttle. It returns nil when ctx ends.
func (p *Patience) UntilSpent(ctx context.Context, b *bus.Bus, matters func(playbook string) bool) error {
	var before bus.Wait
	var began time.Time
	for idle := 0; bus.Sleep(ctx, lookEvery) == nil; {
		waits, _ := b.Waits(ctx) // Whoever waits for the cases hears of trouble with NATS.
		i := slices.IndexFunc(waits, func(w bus.Wait) bool { return matters(w.Playbook) })
		if i < 0 {
			before = bus.Wait{}
			continue
		}
		// The oldest step changes whenever one is woken.
		if !waits[i].Since.Equal(before.Since) {
			began, idle = time.Now(), 0
		}
		queues, err := b.Backlogs(ctx)
		if idle++; err != nil || slices.ContainsFunc(queues, func(q bus.Backlog) bool { return q.Waiting+q.Taken > 0 }) {
			idle = 0
		}
		if before = waits[i]; idle >= idleLooks || time.Since(began) > max(ThrottleFactor*p.Limit, time.Minute) {
			return fmt.Errorf("%w: %s", ErrBudgetSpent, before)
		}
	}
	return nil
}
