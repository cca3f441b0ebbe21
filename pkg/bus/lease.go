package bus

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"
)

// leaseLife is how long work waits for a process that has died.
const leaseLife = 15 * time.Second

// Lease gives some work to one process at a time. It only saves effort: the work must be safe to do twice at once.
type Lease struct {
	bus          *Bus
	name, holder string
	held         bool
	asked        time.Time
}

// Lease is not safe for concurrent use.
func (b *Bus) Lease(name string) *Lease { return &Lease{bus: b, name: name, holder: rand.Text()} }

// Held takes or renews the lease.
func (l *Lease) Held(ctx context.Context) bool {
	if time.Since(l.asked) > leaseLife/3 {
		l.asked = time.Now()
		l.held = l.holdUntil(ctx, l.bus.Now().Add(leaseLife)) == nil
	}
	return l.held
}

// Release lets another process take over at once.
func (l *Lease) Release(ctx context.Context) {
	if l.held {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = l.holdUntil(ctx, time.Time{}) // Else it runs out.
	}
}

var errLeased = errors.New("another process has the lease")

func (l *Lease) holdUntil(ctx context.Context, until time.Time) error {
	return l.bus.UpdateMeter(ctx, l.name, func(old []byte) ([]byte, error) {
		var holder Claim
		if json.Unmarshal(old, &holder) == nil && holder.By != l.holder && l.bus.Now().Before(holder.Until) {
			return nil, errLeased
		}
		return json.Marshal(Claim{By: l.holder, Until: until})
	})
}
