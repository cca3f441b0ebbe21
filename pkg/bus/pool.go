package bus

import (
	"context"
	"slices"
	"sync"
)

// pool is the slots that a queue's lanes share in one process. A lane that has less than
// its guarantee may go beyond them, so that calls which hang in another cannot stop it.
type pool struct {
	slots, guarantee int

	mu sync.Mutex
	// held counts the messages in hand, and running those of them that have a slot.
	held, running tally
	// waiting is in order of arrival.
	waiting []waiter
	// freed is closed, and replaced, whenever held falls.
	freed chan struct{}
}

type tally struct {
	all    int
	byLane [mostLanes]int
}

func (t *tally) add(lane, delta int) {
	t.all += delta
	t.byLane[lane] += delta
}

type waiter struct {
	lane int
	turn chan struct{}
}

func newPool(slots int) *pool {
	return &pool{slots: slots, guarantee: max(1, slots/4), freed: make(chan struct{})}
}

func (p *pool) room(t *tally, lane int) int { return max(p.slots-t.all, p.guarantee-t.byLane[lane]) }

// awaitRoom returns how many messages a lane could start now, or 0 once ctx has ended.
func (p *pool) awaitRoom(ctx context.Context, lane int) int {
	for ctx.Err() == nil {
		p.mu.Lock()
		free, freed := p.room(&p.held, lane), p.freed
		p.mu.Unlock()
		if free > 0 {
			return free
		}
		select {
		case <-freed:
		case <-ctx.Done():
		}
	}
	return 0
}

// hold takes a message in hand. Its turn may not be at once, since several requests can deliver into the same room.
func (p *pool) hold(lane int) (turn <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := waiter{lane, make(chan struct{})}
	p.held.add(lane, 1)
	p.waiting = append(p.waiting, w)
	p.admit()
	return w.turn
}

func (p *pool) release(lane int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.held.add(lane, -1)
	p.running.add(lane, -1)
	p.admit()
	close(p.freed)
	p.freed = make(chan struct{})
}

func (p *pool) admit() {
	p.waiting = slices.DeleteFunc(p.waiting, func(w waiter) bool {
		if p.room(&p.running, w.lane) <= 0 {
			return false
		}
		p.running.add(w.lane, 1)
		close(w.turn)
		return true
	})
}
