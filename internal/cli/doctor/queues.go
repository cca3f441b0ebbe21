package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/gavel/gavel/pkg/bus"
)

const (
	// unservedAfter is how long a task may wait with nobody asking for work before that is taken to mean that nobody will.
	unservedAfter = 5 * time.Second
	// slowAfter is longer than a request to a model may take by default.
	slowAfter = 15 * time.Minute
	lookEvery = time.Second
	// sightings are needed in a row, since a busy worker can be caught between two requests for work.
	sightings = 3
)

// stuck says why a queue's tasks are going nowhere, or returns "".
func stuck(queue bus.Backlog) string {
	switch {
	case queue.Waiting == 0:
		return ""
	case queue.Paused:
		return fmt.Sprintf("%s is paused; `gavel resume %[1]s` lets it go on", queue.Queue)
	case queue.Pulls+queue.Taken == 0 && time.Since(queue.Oldest) > unservedAfter:
		return fmt.Sprintf("no process serves %s; start `gavel serve` with it", queue.Queue)
	}
	return ""
}

// WatchQueues shows the queues to look every second, and tells once of each that is stuck, until ctx ends.
func WatchQueues(ctx context.Context, b *bus.Bus, look func([]bus.Backlog), tell func(problem string)) {
	seen := map[string]int{}
	for bus.Sleep(ctx, lookEvery) == nil {
		queues, _ := b.Backlogs(ctx) // Whoever waits for the cases hears of trouble with NATS.
		look(queues)
		for _, queue := range queues {
			problem := stuck(queue)
			if problem == "" {
				delete(seen, queue.Queue)
			} else if seen[queue.Queue]++; seen[queue.Queue] == sightings {
				tell(problem)
			}
		}
	}
}
