package memlog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/gavel/gavel/pkg/bus"
)

const (
	poll      = time.Millisecond
	retryWait = 10 * time.Millisecond
)

type queue struct {
	// seen is how many of the stream's messages have been looked at.
	seen    int
	pending []*Delivery
}

// Delivery is a message on a queue.
type Delivery struct {
	log   *Log
	queue *queue
	msg   *stored

	count int
	taken bool
	due   time.Time
}

// Pending returns a queue's messages that have not been acknowledged or removed, oldest first.
func (l *Log) Pending(name string, q bus.Queue) []*Delivery {
	s := l.lock(name)
	defer l.mu.Unlock()
	state := s.queues[q.Name]
	if state == nil {
		state = &queue{}
		s.queues[q.Name] = state
	}
	for ; state.seen < len(s.messages); state.seen++ {
		if m := s.messages[state.seen]; matches(cmp.Or(q.Filter, ">"), bus.Unmarked(m.Subject)) {
			state.pending = append(state.pending, &Delivery{log: l, queue: state, msg: m})
		}
	}
	state.pending = slices.DeleteFunc(state.pending, func(d *Delivery) bool { return !d.msg.in(s.version) })
	return slices.Clone(state.pending)
}

// Due reports whether the message is waiting to be delivered.
func (d *Delivery) Due() bool {
	d.log.mu.Lock()
	defer d.log.mu.Unlock()
	return d.isDue()
}

func (d *Delivery) isDue() bool { return !d.taken && !time.Now().Before(d.due) }

// Take delivers the message if it is due, and counts its deliveries.
func (d *Delivery) Take() (msg *bus.Message, count int, ok bool) {
	d.log.mu.Lock()
	defer d.log.mu.Unlock()
	if !d.isDue() {
		return nil, 0, false
	}
	d.taken = true
	d.count++
	return &d.msg.Message, d.count, true
}

// Settle acknowledges the message, or on an error has it come again.
func (d *Delivery) Settle(err error) {
	d.log.mu.Lock()
	defer d.log.mu.Unlock()
	if err == nil {
		d.queue.pending = slices.DeleteFunc(d.queue.pending, func(other *Delivery) bool { return other == d })
		return
	}
	later, _ := errors.AsType[bus.Later](err)
	d.taken, d.due = false, time.Now().Add(max(retryWait, later.Wait))
}

// Forget makes the message due as if it had never been delivered, as a server's crash can.
func (d *Delivery) Forget() {
	d.log.mu.Lock()
	defer d.log.mu.Unlock()
	d.taken, d.count, d.due = false, 0, time.Time{}
	if !slices.Contains(d.queue.pending, d) {
		d.queue.pending = append(d.queue.pending, d)
	}
}

// Consume implements bus.Log.
func (l *Log) Consume(ctx context.Context, streams []string, q bus.Queue, shift bus.Shift, handle bus.Handler) {
	slots := make(chan struct{}, shift.Slots)
	var running sync.WaitGroup
	defer running.Wait()
	for bus.Sleep(ctx, poll) == nil {
		for _, name := range streams {
			for _, delivery := range l.Pending(name, q) {
				if len(slots) == cap(slots) {
					break
				}
				if msg, count, ok := delivery.Take(); ok {
					slots <- struct{}{}
					work := handle(msg, count)
					running.Go(func() {
						delivery.Settle(work(shift.Work))
						<-slots
					})
				}
			}
		}
	}
}

// AwaitOutbox does not wait: what the outbox has left stays on its queue.
func (*Log) AwaitOutbox(context.Context) {}

// OpenLane has nothing to make: a queue here takes every playbook and priority, in order of age.
func (*Log) OpenLane(context.Context, string, int) (int, error) { return 0, nil }
