package bus

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/pkg/ledger"
)

// Backlog is the state of one queue, over all its streams.
type Backlog struct {
	// Queue is a role's name, intake or outbox.
	Queue string
	// Waiting tasks have not been delivered. Taken ones are under way or put off.
	Waiting, Taken int
	// Oldest is when the oldest unfinished task was queued. It is zero when there is none.
	Oldest time.Time
	Paused bool
	// Pulls counts the open requests for work. It is 0 when no process serves the queue, or all are busy.
	Pulls int
}

// Backlogs reports on intake, each role and the outbox.
func (b *Bus) Backlogs(ctx context.Context) ([]Backlog, error) {
	ctx = undated{ctx}
	intake, err := b.backlog(ctx, []string{submitStream}, intakeQueue)
	if err != nil {
		return nil, err
	}
	backlogs := []Backlog{intake}
	var queues []Queue
	for _, role := range ledger.Roles() {
		queues = append(queues, roleQueue(role))
	}
	for _, q := range append(queues, outboxQueue) {
		backlog, err := b.backlog(ctx, b.logStreams(), q)
		if err != nil {
			return nil, err
		}
		backlogs = append(backlogs, backlog)
	}
	return backlogs, nil
}

func (b *Bus) backlog(ctx context.Context, streams []string, q Queue) (Backlog, error) {
	backlog := Backlog{Queue: q.Name}
	for _, name := range streams {
		consumer, err := b.js.Consumer(ctx, name, q.Name)
		if err != nil {
			return backlog, err
		}
		info := consumer.CachedInfo()
		backlog.Waiting += int(info.NumPending) //nolint:gosec // a count of messages
		backlog.Taken += info.NumAckPending
		backlog.Pulls += info.NumWaiting
		backlog.Paused = backlog.Paused || info.Paused
		if info.NumPending == 0 && info.NumAckPending == 0 {
			continue
		}
		queued, err := b.firstAfter(ctx, name, q, info.AckFloor.Stream)
		if err != nil {
			return backlog, err
		}
		if backlog.Oldest.IsZero() || !queued.IsZero() && queued.Before(backlog.Oldest) {
			backlog.Oldest = queued
		}
	}
	return backlog, nil
}

// firstAfter returns the time of the queue's first message past a sequence, or zero.
func (b *Bus) firstAfter(ctx context.Context, name string, q Queue, seq uint64) (time.Time, error) {
	msg, err := b.broker.Next(ctx, name, cmp.Or(q.Filter, submitSubject), seq+1)
	if errors.Is(err, ErrNotFound) {
		return time.Time{}, nil
	}
	if err != nil {
		return time.Time{}, err
	}
	return msg.Time, nil
}

// AwaitOutbox returns once the outbox has nothing left to do, or ctx ends.
func (b *Bus) AwaitOutbox(ctx context.Context) { b.broker.AwaitOutbox(ctx) }

func (b natsBroker) AwaitOutbox(ctx context.Context) {
	ctx = undated{ctx}
	// The consumer's own count lags behind a record that has just been stored, so this looks at the log.
	for _, name := range b.logStreams() {
		for {
			consumer, err := b.js.Consumer(ctx, name, outboxQueue.Name)
			if err != nil {
				return
			}
			queued, err := b.firstAfter(ctx, name, outboxQueue, consumer.CachedInfo().AckFloor.Stream)
			if err != nil || queued.IsZero() || Sleep(ctx, 10*time.Millisecond) != nil {
				break
			}
		}
	}
}

// streamInfo uses a handle of its own, since a shared one must not refresh its cache while in use.
func (b *Bus) streamInfo(ctx context.Context, name string) (*jetstream.StreamInfo, error) {
	stream, err := b.js.Stream(ctx, name)
	if err != nil {
		return nil, err
	}
	return stream.CachedInfo(), nil
}

// SetPaused stops or restarts the delivery of a role's tasks to every process. Steps under way finish.
func (b *Bus) SetPaused(ctx context.Context, role ledger.Role, paused bool) error {
	ctx = undated{ctx}
	for _, stream := range b.logs {
		var err error
		if paused {
			_, err = stream.PauseConsumer(ctx, string(role), time.Now().AddDate(100, 0, 0))
		} else {
			_, err = stream.ResumeConsumer(ctx, string(role))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
