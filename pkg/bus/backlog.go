package bus

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/pkg/ledger"
)

// Backlog is the state of one queue, over all its streams and priorities.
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
	var backlogs []Backlog
	for _, q := range append([]Queue{intakeQueue}, workQueues()...) {
		backlog, err := b.backlog(ctx, q)
		if err != nil {
			return nil, err
		}
		backlogs = append(backlogs, backlog)
	}
	return backlogs, nil
}

func (b *Bus) backlog(ctx context.Context, q Queue) (Backlog, error) {
	backlog := Backlog{Queue: q.Name}
	err := b.eachConsumer(ctx, q, func(stream string, q Queue, info *jetstream.ConsumerInfo) error {
		backlog.Waiting += int(info.NumPending) //nolint:gosec // a count of messages
		backlog.Taken += info.NumAckPending
		backlog.Pulls += info.NumWaiting
		backlog.Paused = backlog.Paused || info.Paused
		if info.NumPending == 0 && info.NumAckPending == 0 {
			return nil
		}
		queued, err := b.firstAfter(ctx, stream, q, info.AckFloor.Stream)
		if backlog.Oldest.IsZero() || !queued.IsZero() && queued.Before(backlog.Oldest) {
			backlog.Oldest = queued
		}
		return err
	})
	return backlog, err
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
	for {
		busy := false
		err := b.eachConsumer(ctx, outboxQueue, func(stream string, q Queue, info *jetstream.ConsumerInfo) error {
			queued, err := b.firstAfter(ctx, stream, q, info.AckFloor.Stream)
			busy = busy || !queued.IsZero()
			return err
		})
		if err != nil || !busy || Sleep(ctx, 10*time.Millisecond) != nil {
			return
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
	b.uses.forget() // A priority that has just come into use must not be missed.
	if paused && !role.CallsModel() {
		// Workers take this role's steps outside its queue too, until they have read of the pause.
		defer func() { _ = Sleep(ctx, pauseLife) }()
	}
	return b.eachConsumer(ctx, roleQueue(role), func(stream string, q Queue, _ *jetstream.ConsumerInfo) (err error) {
		if paused {
			_, err = b.js.PauseConsumer(ctx, stream, q.Name, forGood())
		} else {
			_, err = b.js.ResumeConsumer(ctx, stream, q.Name)
		}
		return err
	})
}
