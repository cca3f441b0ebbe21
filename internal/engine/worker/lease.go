package worker

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/playbook"
)

// A busy process charges a day's meter ahead, for a block of calls, and hands back what is left within a second.
// The meter never shows less than is used or under way, so no ceiling is passed. A process that dies loses its block.
const (
	leaseLife = time.Second
	// leaseParts keeps a block to this part of the room that is left. A small budget is thus charged call by call.
	leaseParts = 64
	// leaseIdle is how long an unused lease is remembered.
	leaseIdle = time.Hour
)

// leases are a process's, by meter and ceiling: what one ceiling has granted may not fit under another.
type leases struct {
	mu  sync.Mutex
	all map[leaseKey]*lease
}

type leaseKey struct {
	meter   string
	ceiling playbook.Ceiling
}

// lease is the part of a day's budget that this process has in hand.
type lease struct {
	leaseKey
	bus *bus.Bus
	// asked is guarded by leases.mu.
	asked time.Time

	mu   sync.Mutex
	held tally
	// expiry is nil unless a block is in hand.
	expiry *time.Timer
	// recent counts the calls since a time that is at most leaseLife ago, and so says how large a block would be used.
	recent int
	since  time.Time
	// handing is held while a block is on its way back.
	handing sync.Mutex
}

func (ls *leases) of(b *bus.Bus, meter string, ceiling playbook.Ceiling) *lease {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	key := leaseKey{meter, ceiling}
	l := ls.all[key]
	if l == nil {
		l = &lease{leaseKey: key, bus: b}
		kept := map[leaseKey]*lease{key: l}
		for key, other := range ls.all {
			if time.Since(other.asked) < leaseIdle {
				kept[key] = other
			}
		}
		ls.all = kept
	}
	l.asked = time.Now()
	return l
}

// close hands back all that is in hand. No call may be under way.
func (ls *leases) close() {
	for _, l := range ls.all {
		l.handBack()
	}
}

var errInHand = errors.New("another call has leased a block meanwhile")

// reserve charges the most that a call can use. If there is no room for that, need is what its step waits for.
func (l *lease) reserve(ctx context.Context, worst, need tally) error {
	wanted := l.count()
	if l.take(worst) {
		return nil
	}
	// What is in hand goes back with the same write, so that a process never waits for its own remainder.
	var back, block tally
	err := l.change(ctx, func(spent tally) (tally, error) {
		if back == (tally{}) && l.take(worst) {
			return spent, errInHand
		}
		back = back.plus(l.empty(), 1)
		spent = spent.plus(back, -1).plus(worst, 1)
		if limit := l.ceiling.Passed(spent.usage(), 1); limit != "" {
			return spent, daySpent{need, limit}
		}
		calls := wanted
		for calls > 0 && l.ceiling.Passed(spent.plus(worst, calls*leaseParts).usage(), 1) != "" {
			calls /= 2
		}
		block = tally{}.plus(worst, calls)
		return spent.plus(block, 1), nil
	})
	// After any other error the write may have been stored, so neither amount is in hand.
	switch _, refused := errors.AsType[daySpent](err); {
	case errors.Is(err, errInHand):
		return nil
	case refused:
		l.hold(back)
	case err == nil:
		l.hold(block)
	}
	return err
}

// correct adds to the charge for a call that has ended or, as is usual, takes from it.
func (l *lease) correct(ctx context.Context, amount tally) {
	if amount != (tally{}) && !l.take(amount) {
		_ = l.change(ctx, func(spent tally) (tally, error) { return spent.plus(amount, 1), nil })
	}
}

func (l *lease) change(ctx context.Context, change func(spent tally) (tally, error)) error {
	return l.bus.UpdateMeter(ctx, l.meter, func(stored []byte) (_ []byte, err error) {
		var spent tally
		if stored != nil {
			err = json.Unmarshal(stored, &spent)
		}
		if err == nil {
			spent, err = change(spent)
		}
		if err != nil {
			return nil, err
		}
		return json.Marshal(spent)
	})
}

// count notes a call, and returns how many came just before it.
func (l *lease) count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.since) > leaseLife {
		l.recent, l.since = 0, time.Now()
	}
	l.recent++
	return l.recent - 1
}

// take charges the block in hand, if there is one and it is enough.
func (l *lease) take(amount tally) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	left := l.held.plus(amount, -1)
	if l.expiry == nil || left.Calls < 0 || left.Tokens < 0 || left.Cost < 0 {
		return false
	}
	l.held = left
	return true
}

func (l *lease) hold(amount tally) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held = l.held.plus(amount, 1); l.expiry == nil && amount != (tally{}) {
		l.expiry = time.AfterFunc(leaseLife, l.handBack)
	}
}

func (l *lease) empty() (held tally) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.expiry != nil {
		l.expiry.Stop()
	}
	held, l.held, l.expiry = l.held, tally{}, nil
	return held
}

func (l *lease) handBack() {
	l.handing.Lock()
	defer l.handing.Unlock()
	if held := l.empty(); held != (tally{}) {
		ctx, cancel := context.WithTimeout(context.Background(), lastWords)
		defer cancel()
		// A refund that is lost errs on the side of the limit.
		_ = l.change(ctx, func(spent tally) (tally, error) { return spent.plus(held, -1), nil })
	}
}
