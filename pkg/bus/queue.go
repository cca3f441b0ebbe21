package bus

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/pkg/ledger"
)

const (
	// ackWait is how long a dead worker keeps its task. A live one reports progress well within it.
	ackWait       = 10 * time.Second
	progressEvery = ackWait / 4
	// pullExpiry is long, since a cluster syncs about four writes on every node for a pull that gets nothing.
	// It is no longer than ackWait, since a change of leader can swallow a pull. Heartbeats cost such writes too.
	pullExpiry = ackWait
	pullRetry  = 250 * time.Millisecond
	// longestRetry is short because every delivery counts towards it, also those that a fault swallowed.
	longestRetry = 4 * time.Second
	// quietTries, which span three seconds, are not logged if a read missed: a busy cluster's leader can be that far behind.
	quietTries = 4
	// manyPending keeps the server's default of 1,000 from limiting the cases in flight.
	manyPending = 100_000
)

// Queue is a durable consumer, on one stream or on every log stream.
type Queue struct {
	Name, Filter string
	// token is the part of Filter that a priority marks. It is empty for a queue that has no priorities.
	token string
	// laned is set for a role's queue, and lane for one of its lanes.
	laned      bool
	lane       int
	maxPending int
	// yields is set for a queue that takes less while the store recovers from a fault.
	yields bool
	// after is the sequence past which a new consumer starts.
	after uint64
}

var (
	intakeQueue = Queue{Name: "intake", maxPending: manyPending, yields: true}
	outboxQueue = Queue{Name: "outbox", Filter: readerFilter(readByOutbox), token: readByOutbox, maxPending: manyPending}
)

// ensureConsumer leaves MaxDeliver unlimited: giving up on a case is a committed record, never a dropped message.
func ensureConsumer(ctx context.Context, stream jetstream.Stream, q Queue) error {
	_, err := stream.Consumer(ctx, q.Name)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		config := jetstream.ConsumerConfig{Durable: q.Name, FilterSubject: q.Filter, AckWait: ackWait, MaxAckPending: q.maxPending, MaxWaiting: 4096}
		if q.after > 0 {
			config.DeliverPolicy, config.OptStartSeq = jetstream.DeliverByStartSequencePolicy, q.after+1
		}
		_, err = stream.CreateConsumer(ctx, config)
	}
	return err
}

// Later asks for a message to be delivered again after a wait. It is not logged as a fault.
type Later struct{ Wait time.Duration }

func (l Later) Error() string { return "put off for " + l.Wait.String() }

// Shift is the life of a consuming loop.
type Shift struct {
	// Work is the context of the handlers. It outlives the loop's own, so that they can finish.
	Work context.Context
	// Slots bounds the messages handled at once.
	Slots int
}

// puller feeds one queue's messages to a handler.
type puller struct {
	bus    *Bus
	queue  Queue
	shift  Shift
	handle Handler

	pool    *pool
	running sync.WaitGroup
	// dispatched is set once a dispatcher does the pulling.
	dispatched atomic.Bool
}

func (b natsBroker) Consume(ctx context.Context, streams []string, q Queue, shift Shift, handle Handler) {
	slots := newPool(shift.Slots)
	var lanes sync.WaitGroup
	defer lanes.Wait()
	start := func(lane int) {
		p := &puller{bus: b.Bus, queue: q.in(lane), shift: shift, handle: handle, pool: slots}
		lanes.Go(func() { p.serve(ctx, streams) })
	}
	start(0)
	for started := map[int]bool{0: true}; q.laned && ctx.Err() == nil; _ = Sleep(ctx, usesLife/4) {
		classes, _ := b.classes(undated{ctx}) // The next round asks again.
		for _, c := range classes {
			if !started[c.lane] {
				started[c.lane] = true
				start(c.lane)
			}
		}
	}
}

func (p *puller) serve(ctx context.Context, streams []string) {
	if p.queue.token != "" {
		d := &dispatcher{puller: p, streams: streams, stirred: make(chan struct{}, 1)}
		p.dispatched.Store(d.learn(ctx))
		p.running.Go(func() { d.dispatch(ctx) })
	}
	for _, stream := range streams {
		p.running.Go(func() { p.pullFrom(ctx, stream, len(streams)) })
	}
	p.running.Wait()
}

// pullFrom asks for no more messages than there are free slots, since one that
// waits in a buffer is one that an idle process could have had.
func (p *puller) pullFrom(ctx context.Context, stream string, sharers int) {
	var consumer jetstream.Consumer
	for free := p.awaitSlots(ctx); free > 0 && !p.dispatched.Load(); free = p.awaitSlots(ctx) {
		var err error
		if consumer == nil {
			consumer, err = p.bus.js.Consumer(undated{ctx}, stream, p.queue.at(ledger.Ordinary).Name)
		}
		if err == nil {
			err = p.pull(ctx, consumer, max(1, free/sharers))
		}
		p.backOff(ctx, err)
	}
}

func (p *puller) backOff(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		p.bus.log.Debug().Err(err).Str("queue", p.queue.Name).Msg("pull failed")
		_ = Sleep(ctx, pullRetry) // The caller's loop sees the context.
	}
}

// awaitSlots returns how many messages could start now, or 0 once ctx has ended.
func (p *puller) awaitSlots(ctx context.Context) int {
	for {
		free := p.pool.awaitRoom(ctx, p.queue.lane)
		if p.queue.yields {
			free -= p.bus.recovery.yielded(p.shift.Slots)
		}
		if free > 0 || Sleep(ctx, yieldPoll) != nil {
			return max(free, 0)
		}
	}
}

func (p *puller) pull(ctx context.Context, consumer jetstream.Consumer, count int) error {
	connected, release := p.bus.recovery.disconnected.until(ctx)
	defer release()
	pull, cancel := context.WithTimeout(connected, pullExpiry)
	defer cancel()
	batch, err := consumer.Fetch(count, jetstream.FetchContext(pull))
	if err != nil {
		return err
	}
	p.start(batch)
	return batch.Error()
}

// start sets each of a batch's messages going as it arrives, and counts them.
func (p *puller) start(batch jetstream.MessageBatch) (started int) {
	for msg := range batch.Messages() {
		stored, count, err := delivered(msg)
		if err != nil {
			continue // It comes again.
		}
		started++
		turn, work := p.pool.hold(p.queue.lane), p.handle(stored, count)
		p.running.Go(func() {
			defer p.pool.release(p.queue.lane)
			p.settle(msg, count, p.run(msg, turn, work))
		})
	}
	return started
}

func (p *puller) run(msg jetstream.Msg, turn <-chan struct{}, work func(context.Context) error) error {
	defer keep(msg)()
	<-turn
	// One message must not end the process, and then each process that is handed it.
	return p.bus.Contain(p.queue.Name, func() error { return work(undated{p.shift.Work}) })
}

// keep stops a message from being redelivered until release is called.
func keep(msg jetstream.Msg) (release func()) {
	var released atomic.Bool
	var report func()
	report = func() {
		if !released.Load() {
			_ = msg.InProgress() // If it is lost the task may run twice, and still commits once.
			time.AfterFunc(progressEvery, report)
		}
	}
	first := time.AfterFunc(progressEvery, report)
	return func() {
		released.Store(true)
		first.Stop()
	}
}

// settle ignores failures to reply: the server then redelivers after ackWait, which is always safe.
func (p *puller) settle(msg jetstream.Msg, count int, err error) {
	if err == nil {
		_ = msg.Ack()
		return
	}
	if p.shift.Work.Err() != nil {
		_ = msg.Nak()
		return
	}
	wait := min(longestRetry, 100*time.Millisecond<<min(count, 16))
	if later, ok := errors.AsType[Later](err); ok {
		wait = max(wait, later.Wait)
	} else if count > quietTries || !errors.Is(err, ErrBehind) && !errors.Is(err, ErrNotFound) {
		p.bus.log.Warn().Err(err).Str("queue", p.queue.Name).Str("subject", msg.Subject()).Msg("will try again")
	}
	_ = msg.NakWithDelay(wait)
}
