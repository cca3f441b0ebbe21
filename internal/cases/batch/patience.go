package batch

import (
	"fmt"
	"sync"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
)

// ThrottleFactor is how much longer a run waits for a provider that is throttling
// it. Such a provider is up, and its rate windows are a minute or more long.
const ThrottleFactor = 15

// Patience decides when a run stops waiting for a model. It is safe for concurrent use.
type Patience struct {
	// Limit is how long an outage may last while no call at all is answered.
	Limit time.Duration

	mu       sync.Mutex
	answered time.Time
}

// Note takes what one step used and the outage that it met, if any. It returns an error when the run should end.
func (p *Patience) Note(usage ledger.Usage, outage *model.Error, now time.Time) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if usage.Answered() > 0 {
		p.answered = now
	}
	if outage == nil {
		return nil
	}
	waited := min(now.Sub(outage.Since), now.Sub(p.answered))
	switch longest := ThrottleFactor * p.Limit; {
	case outage.Permanent:
		return outage
	case !outage.Throttled && waited > p.Limit:
		return fmt.Errorf("%w\nNo answer for %s, which is over --patience", outage, waited.Round(time.Second))
	case outage.Throttled && waited+outage.Wait > longest:
		return fmt.Errorf("%w\nThe next try is in %s, and a throttle may last %s (%d times --patience). Lower --concurrency, or set --model-requests-per-minute",
			outage, outage.Wait.Round(time.Second), longest, ThrottleFactor)
	}
	return nil
}
