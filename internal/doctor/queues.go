package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/gavel/gavel/pkg/bus"
)

// unservedAfter is how long a task may wait with nobody asking for work before that is taken to mean that nobody will.
const unservedAfter = 5 * time.Second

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

// WatchQueues tells of each stuck queue once, until ctx ends.
func WatchQueues(ctx context.Context, b *bus.Bus, tell func(problem string)) {
	seen := map[string]int{}
	for bus.Sleep(ctx, unservedAfter) == nil {
		queues, _ := b.Backlogs(ctx) // Whoever waits for the cases hears of trouble with NATS.
		for _, queue := range queues {
			// A busy worker can be caught between two requests for work, so one sighting is not enough.
			if problem := stuck(queue); problem != "" {
				if seen[problem]++; seen[problem] == 2 {
					tell(problem)
				}
			}
		}
	}
}
