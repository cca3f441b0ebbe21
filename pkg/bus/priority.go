package bus

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/pkg/ledger"
)

// A role's queue and the outbox have a consumer for each priority. All but the ordinary one are made when a case
// first needs them, so a store pays only for the priorities that it uses. They take the subjects in which the
// role, or the outbox's token, has a mark such as blue-p1. A case's own filter matches these as it does the rest.

const (
	priorityMark = "-p"
	usesPriority = "priority-"
)

// mark is what a priority adds to a token, and to a consumer's name.
func mark(priority int) string {
	if priority == ledger.Ordinary {
		return ""
	}
	return priorityMark + strconv.Itoa(priority)
}

// Unmarked returns a subject as it would be for an ordinary case, so that a Queue's Filter can be tried on it.
func Unmarked(subject string) string {
	if !strings.Contains(subject, priorityMark) {
		return subject
	}
	tokens := strings.Split(subject, ".")
	for i := 5; i < len(tokens); i++ {
		tokens[i], _, _ = strings.Cut(tokens[i], priorityMark)
	}
	return strings.Join(tokens, ".")
}

// at returns the consumer that takes a queue's messages of one priority.
func (q Queue) at(priority int) Queue {
	q.Name += mark(priority)
	q.Filter = strings.Replace(q.Filter+".", "."+q.token+".", "."+q.token+mark(priority)+".", 1)
	q.Filter = strings.TrimSuffix(q.Filter, ".")
	return q
}

// workQueues are those that have priorities.
func workQueues() []Queue {
	var queues []Queue
	for _, role := range ledger.Roles() {
		queues = append(queues, roleQueue(role))
	}
	return append(queues, outboxQueue)
}

// priorities lists those that have consumers, the most urgent first.
func (b *Bus) priorities(ctx context.Context) ([]int, error) {
	var open []int
	for priority := ledger.MostUrgent; priority <= ledger.LeastUrgent; priority++ {
		switch used, err := b.used(ctx, usesPriority+strconv.Itoa(priority)); {
		case err != nil:
			return nil, err
		case used || priority == ledger.Ordinary:
			open = append(open, priority)
		}
	}
	return open, nil
}

// eachConsumer visits a queue's consumers, on every stream and at every priority.
func (b *Bus) eachConsumer(ctx context.Context, q Queue, visit func(stream string, q Queue, info *jetstream.ConsumerInfo) error) error {
	streams, priorities, err := []string{submitStream}, []int{ledger.Ordinary}, error(nil)
	if q.token != "" {
		streams = b.logStreams()
		if priorities, err = b.priorities(ctx); err != nil {
			return err
		}
	}
	for _, priority := range priorities {
		for _, stream := range streams {
			consumer, err := b.js.Consumer(ctx, stream, q.at(priority).Name)
			if err == nil {
				err = visit(stream, q.at(priority), consumer.CachedInfo())
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// OpenPriority sets the key last. Nothing is stored at a priority before that, so its consumers can start
// at the log's end: one that started at the beginning would stall publishing while it caught up.
func (b natsBroker) OpenPriority(ctx context.Context, priority int) error {
	ctx = undated{ctx}
	key := usesPriority + strconv.Itoa(priority)
	if used, err := b.used(ctx, key); used || err != nil {
		return err
	}
	leave, err := b.opening.enter(ctx, priority, 1)
	if err != nil {
		return err
	}
	defer leave()
	if used, err := b.used(ctx, key); used || err != nil {
		return err
	}
	for i, name := range b.logStreams() {
		info, err := b.streamInfo(ctx, name)
		if err != nil {
			return err
		}
		for _, q := range workQueues() {
			q.after = info.State.LastSeq
			if err := persevere(ctx, func() error { return ensureAt(ctx, b.logs[i], q, priority) }); err != nil {
				return err
			}
		}
	}
	return b.use(ctx, key)
}

// ensureAt makes a queue's consumers for some priorities, and pauses them if the ordinary one is paused.
func ensureAt(ctx context.Context, stream jetstream.Stream, q Queue, priorities ...int) error {
	for _, priority := range priorities {
		if err := ensureConsumer(ctx, stream, q.at(priority)); err != nil {
			return err
		}
	}
	for _, priority := range priorities {
		if priority == ledger.Ordinary {
			continue
		}
		ordinary, err := stream.Consumer(ctx, q.Name)
		if err == nil && ordinary.CachedInfo().Paused {
			_, err = stream.PauseConsumer(ctx, q.at(priority).Name, forGood())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func forGood() time.Time { return time.Now().AddDate(100, 0, 0) }
