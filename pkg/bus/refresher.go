package bus

import (
	"sync"
	"sync/atomic"
	"time"
)

// staleness is the age up to which a reading serves while another is under way.
const staleness = 3 * requestTimeout

// refresher times the readings of something that writes need. One caller reads it again, and the others
// go on by the last reading, since to wait for a slow or lost request would stop the whole process.
type refresher struct {
	turn sync.Mutex
	at   atomic.Pointer[time.Time]
}

func (r *refresher) within(age time.Duration) bool {
	at := r.at.Load()
	return at != nil && time.Since(*at) <= age
}

// ensure calls read unless there is a reading within life, or one within stale while another caller is at it.
func (r *refresher) ensure(life, stale time.Duration, read func() error) error {
	switch {
	case r.within(life):
		return nil
	case !r.within(stale):
		r.turn.Lock()
	case !r.turn.TryLock():
		return nil
	}
	defer r.turn.Unlock()
	if r.within(life) {
		return nil
	}
	err := read()
	if err == nil {
		r.at.Store(new(time.Now()))
	}
	return err
}

// forget makes the next caller wait for a reading that begins after this call.
func (r *refresher) forget() {
	r.turn.Lock()
	defer r.turn.Unlock()
	r.at.Store(nil)
}
