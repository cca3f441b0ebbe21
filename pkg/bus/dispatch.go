package bus

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// passes is how many more urgent messages a process takes before it takes one that they have passed.
const passes = 9

// level is a queue's messages of one priority.
type level struct {
	priority int
	sources  []*source
	// passed counts the more urgent messages that were taken since this level's last turn.
	passed int
	// turn rotates the stream that is asked first.
	turn int
}

// source is a level on one stream.
type source struct {
	stream, name string
	consumer     jetstream.Consumer
	// watched is set while a request waits for the source's next message, and so shows that it has none.
	watched atomic.Bool
}

// dispatcher gives a puller's free slots to the most urgent messages, in a store that has several priorities.
type dispatcher struct {
	*puller
	streams []string
	levels  []*level
	// stirred is signalled when a watch ends.
	stirred chan struct{}
}

// learn adds a level for each priority that has come into use, and reports whether there are several.
func (d *dispatcher) learn(ctx context.Context) bool {
	classes, _ := d.bus.classes(undated{ctx}) // The next round asks again.
	for _, c := range d.queue.among(classes) {
		priority := c.priority
		i, known := slices.BinarySearchFunc(d.levels, priority, func(l *level, priority int) int { return l.priority - priority })
		if known || c.lane != d.queue.lane {
			continue
		}
		l := &level{priority: priority}
		for _, stream := range d.streams {
			l.sources = append(l.sources, &source{stream: stream, name: d.queue.at(priority).Name})
		}
		d.levels = slices.Insert(d.levels, i, l)
	}
	return len(d.levels) > 1
}

func (d *dispatcher) dispatch(ctx context.Context) {
	for !d.learn(ctx) {
		if Sleep(ctx, usesLife/4) != nil {
			return
		}
	}
	d.dispatched.Store(true)
	for free := d.awaitSlots(ctx); free > 0; free = d.awaitSlots(ctx) {
		if d.learn(ctx); d.fill(ctx, free) == free {
			continue
		}
		select {
		case <-d.stirred:
		case <-time.After(usesLife / 4):
		case <-ctx.Done():
		}
	}
}

// fill takes up to free messages: first the share of those that have been passed, and then the most urgent.
func (d *dispatcher) fill(ctx context.Context, free int) (taken int) {
	take := func(i, count int) {
		got := d.take(ctx, d.levels[i], count)
		for _, later := range d.levels[i+1:] {
			later.passed += got
		}
		taken += got
	}
	for i, l := range slices.Backward(d.levels) {
		if owed := min(l.passed/passes, free-taken); owed > 0 {
			l.passed -= owed * passes
			take(i, owed)
		}
	}
	for i, l := range d.levels {
		if taken < free {
			l.passed = 0
			take(i, free-taken)
		}
	}
	return taken
}

// take starts up to count of a level's messages, without waiting for any. It watches each source that it finds empty,
// which also keeps a rare priority's consumer moving along the log.
func (d *dispatcher) take(ctx context.Context, l *level, count int) (taken int) {
	l.turn++
	for i := range l.sources {
		s := l.sources[(l.turn+i)%len(l.sources)]
		if taken == count || s.watched.Load() {
			continue
		}
		got, err := d.takeNow(ctx, s, count-taken)
		if taken += got; taken < count {
			d.watch(ctx, s, err)
		}
	}
	return taken
}

func (d *dispatcher) takeNow(ctx context.Context, s *source, count int) (taken int, err error) {
	if s.consumer == nil {
		if s.consumer, err = d.bus.js.Consumer(undated{ctx}, s.stream, s.name); err != nil {
			return 0, err
		}
	}
	batch, err := s.consumer.FetchNoWait(count)
	if err != nil {
		return 0, err
	}
	return d.start(batch), nil
}

// watch waits for one message, or after a failure leaves the source alone for a moment.
func (d *dispatcher) watch(ctx context.Context, s *source, err error) {
	s.watched.Store(true)
	d.running.Go(func() {
		if err == nil {
			err = d.pull(ctx, s.consumer, 1)
		}
		d.backOff(ctx, err)
		s.watched.Store(false)
		select {
		case d.stirred <- struct{}{}:
		default:
		}
	})
}
