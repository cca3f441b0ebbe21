package bus

import (
	"context"
	"slices"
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
	usesClass    = "class"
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
	tokens := strings.Split(subject, ".")
	for i := 5; i < len(tokens); i++ {
		tokens[i], _, _ = strings.Cut(tokens[i], "-")
	}
	return strings.Join(tokens, ".")
}

// class is a priority in a lane.
type class struct{ priority, lane int }

var ordinary = class{priority: ledger.Ordinary}

func (c class) mark() string { return mark(c.priority) + laneSuffix(c.lane) }

// keyedClass has the key that says a class is open.
type keyedClass struct {
	class
	key string
}

var everyClass = func() (all []keyedClass) {
	for priority := ledger.MostUrgent; priority <= ledger.LeastUrgent; priority++ {
		for lane := range mostLanes {
			c := class{priority, lane}
			all = append(all, keyedClass{c, usesPrefix + usesClass + c.mark()})
		}
	}
	return all
}()

func (q Queue) in(lane int) Queue {
	if q.laned {
		q.lane = lane
	}
	return q
}

// at returns the consumer that takes the messages of one priority, in the queue's lane.
func (q Queue) at(priority int) Queue {
	if q.token == "" {
		return q
	}
	marked := class{priority, q.lane}.mark()
	q.Name += marked
	q.Filter = strings.TrimSuffix(strings.Replace(q.Filter+".", "."+q.token+".", "."+q.token+marked+".", 1), ".")
	return q
}

func (q Queue) of(c class) Queue { return q.in(c.lane).at(c.priority) }

// among returns the classes for which a queue has consumers of its own, given those that are open.
func (q Queue) among(classes []class) (own []class) {
	for _, c := range classes {
		if c.lane = q.in(c.lane).lane; !slices.Contains(own, c) {
			own = append(own, c)
		}
	}
	return own
}

// workQueues are those that have priorities.
func workQueues() []Queue {
	var queues []Queue
	for _, role := range ledger.Roles() {
		queues = append(queues, roleQueue(role))
	}
	return append(queues, outboxQueue)
}

// classes lists those that have consumers, the most urgent first.
func (b *Bus) classes(ctx context.Context) (open []class, _ error) {
	keys, err := b.usesKeys(ctx)
	if err != nil {
		return nil, err
	}
	for _, c := range everyClass {
		if c.class == ordinary || keys[c.key] != nil {
			open = append(open, c.class)
		}
	}
	return open, nil
}

// eachConsumer visits a queue's consumers, on every stream and in every class.
func (b *Bus) eachConsumer(ctx context.Context, q Queue, visit func(stream string, q Queue, info *jetstream.ConsumerInfo) error) error {
	streams, classes, err := []string{submitStream}, []class{ordinary}, error(nil)
	if q.token != "" {
		streams = b.logStreams()
		if classes, err = b.classes(ctx); err != nil {
			return err
		}
	}
	for _, c := range q.among(classes) {
		for _, stream := range streams {
			consumer, err := b.js.Consumer(ctx, stream, q.of(c).Name)
			if err == nil {
				err = visit(stream, q.of(c), consumer.CachedInfo())
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// OpenLane opens the lane's ordinary class too, which is the one that a process asks first.
func (b natsBroker) OpenLane(ctx context.Context, playbook string, priority int) (lane int, err error) {
	ctx = undated{ctx}
	if lane, err = b.laneOf(ctx, playbook); err != nil {
		return 0, err
	}
	if err := b.openClass(ctx, class{ledger.Ordinary, lane}); err != nil {
		return 0, err
	}
	return lane, b.openClass(ctx, class{priority, lane})
}

// openClass sets the key last. Nothing is stored in a class before that, so its consumers can start
// at the log's end: one that started at the beginning would stall publishing while it caught up.
func (b *Bus) openClass(ctx context.Context, c class) error {
	if c == ordinary {
		return nil
	}
	key := usesClass + c.mark()
	if used, err := b.used(ctx, key); used || err != nil {
		return err
	}
	leave, err := b.opening.enter(ctx, 0, 1)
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
			if err := persevere(ctx, func() error { return ensureIn(ctx, b.logs[i], q, c) }); err != nil {
				return err
			}
		}
	}
	return b.use(ctx, key)
}

// ensureIn makes a queue's consumers for some classes, and pauses them if the ordinary one is paused.
func ensureIn(ctx context.Context, stream jetstream.Stream, q Queue, classes ...class) error {
	classes = q.among(classes)
	for _, c := range classes {
		if err := ensureConsumer(ctx, stream, q.of(c)); err != nil {
			return err
		}
	}
	for _, c := range classes {
		if c == ordinary {
			continue
		}
		first, err := stream.Consumer(ctx, q.Name)
		if err == nil && first.CachedInfo().Paused {
			_, err = stream.PauseConsumer(ctx, q.of(c).Name, forGood())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func forGood() time.Time { return time.Now().AddDate(100, 0, 0) }
