package bus

import (
	"context"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// clockTolerance is how far a machine's clock may be from the store's and still be used.
	clockTolerance = time.Second
	// A reading is renewed after readingLife, and one that failed is tried again after requestTimeout.
	readingLife     = time.Minute
	readingPatience = time.Second
)

// clock carries a reading of the NATS server's clock forward on this machine's monotonic one.
type clock struct {
	mu sync.Mutex
	// told is what the server's clock showed at taken, give or take doubt.
	told, taken time.Time
	doubt       time.Duration
	// asked is the last attempt, which stands for life.
	asked time.Time
	life  time.Duration
}

// Now is the time by the store. A time that is stored, or compared with a stored one, must come from here:
// a machine whose own clock is wrong would stall a rate limit for every process, or erase a case early.
func (b *Bus) Now() time.Time {
	if b.conn == nil {
		return time.Now()
	}
	return b.clock.now(time.Now, b.serverTime)
}

func (b *Bus) serverTime(patience time.Duration) (time.Time, error) {
	var info struct {
		At time.Time `json:"ts"`
	}
	err := b.call(context.Background(), patience, jetstream.DefaultAPIPrefix+"STREAM.INFO."+stateStream, nil, &info)
	return info.At, err
}

func (c *clock) now(local func() time.Time, ask func(time.Duration) (time.Time, error)) time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	// The wall clock parts from the monotonic one when it is set, and also when the machine sleeps. Only the server can tell which.
	now := local()
	if age := now.Sub(c.asked); age >= c.life || (now.Round(0).Sub(c.asked.Round(0))-age).Abs() > clockTolerance {
		_ = c.read(local, ask, readingPatience) // The last reading stands.
		now = local()
	}
	stores := c.told.Add(now.Sub(c.taken))
	if c.told.IsZero() || stores.Sub(now.Round(0)).Abs() <= clockTolerance+c.doubt {
		return now
	}
	return stores
}

func (c *clock) read(local func() time.Time, ask func(time.Duration) (time.Time, error), patience time.Duration) error {
	sent := local()
	told, err := ask(patience)
	if c.asked, c.life = local(), requestTimeout; err != nil {
		return err
	}
	c.doubt = c.asked.Sub(sent) / 2
	c.told, c.taken, c.life = told, sent.Add(c.doubt), readingLife
	return nil
}
