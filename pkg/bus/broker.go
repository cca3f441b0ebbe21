package bus

import (
	"context"
	"errors"
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"
)

// Message is one message of a stream.
type Message = jetstream.RawStreamMsg

// Log is what decides a case's fate: streams of messages with a conditional append, and queues that read
// them. Filters are NATS subjects with wildcards. A key-value bucket is a stream too.
type Log interface {
	// Append stores msg if the last message that matches filter is at sequence after, or if filter is empty.
	// It refuses with Moved, or with a bare ErrConflict while a rival's write is in flight.
	Append(ctx context.Context, stream string, msg *Message, filter string, after uint64) (seq uint64, err error)
	// Last returns the last message that matches, and Next the first from a sequence on, or ErrNotFound.
	Last(ctx context.Context, stream, filter string) (*Message, error)
	Next(ctx context.Context, stream, filter string, from uint64) (*Message, error)
	// Remove deletes a message, if it is still there. Unless they are overwritten, its bytes stay on disk for a while.
	Remove(ctx context.Context, stream string, seq uint64, overwrite bool) error
	// Purge deletes, up to a sequence, the messages that match filter, or all of them if it is empty.
	Purge(ctx context.Context, stream, filter string, through uint64) error
	// Count gives the number of messages on each subject that matches.
	Count(ctx context.Context, stream, filter string) (map[string]int, error)
	// Consume runs until ctx ends and the messages in hand are finished. It takes those whose Unmarked subject matches the queue's filter.
	Consume(ctx context.Context, streams []string, q Queue, shift Shift, handle Handler)
}

// Broker is all that the engine needs of NATS. Whatever a worker, an act or the outbox does must go
// through it, so that it can be simulated. Administration and subscriptions use JetStream directly.
type Broker interface {
	Log
	// PutObject keeps an object that has the name already.
	PutObject(ctx context.Context, bucket, name string, data []byte) error
	Object(ctx context.Context, bucket, name string) ([]byte, error)
	// FreeBytes is the room for new cases. It is math.MaxInt64 where there is no limit.
	FreeBytes(ctx context.Context) (int64, error)
	// OpenLane readies the queues for a playbook's tasks of some priority, and returns their lane. It comes before any such task is stored.
	OpenLane(ctx context.Context, playbook string, priority int) (lane int, err error)
	// Paused reports whether a queue's deliveries have been stopped.
	Paused(ctx context.Context, q Queue) (bool, error)
	// SetIntake lets producers publish, or turns them away.
	SetIntake(ctx context.Context, open bool) error
	// AwaitOutbox returns once the outbox has nothing left to do, or ctx ends.
	AwaitOutbox(ctx context.Context)
	// Signal reaches, with no guarantee, those who listen on a subject.
	Signal(subject string)
	Listen(subject string, heard func()) (stop func(), err error)
}

// Handler is called in order of delivery, with a count that starts at 1. The work that it
// returns runs concurrently, and the message comes again until that returns nil.
type Handler func(msg *Message, delivery int) (work func(context.Context) error)

// Moved is the ErrConflict of an append that expected another sequence than Last.
type Moved struct{ Last uint64 }

func (Moved) Error() string { return ErrConflict.Error() }
func (Moved) Unwrap() error { return ErrConflict }

// On returns the store that another broker holds. It can run the engine and a client's acts, and nothing that needs JetStream itself.
func On(broker Broker, storeID string, log zerolog.Logger) *Bus {
	b := blank(log)
	b.broker, b.layout = broker, layout{Format: storeFormat, ID: storeID, Streams: 1}
	return b
}

func blank(log zerolog.Logger) *Bus {
	// Either fails only for a size of zero.
	openings, _ := lru.New[string, opening](keptOpenings)
	vetted, _ := lru.New[placed, struct{}](keptOpenings)
	return &Bus{log: log, openings: openings, vetted: vetted, stay: shortestStay}
}

// Broker returns what the store rests on.
func (b *Bus) Broker() Broker { return b.broker }

// each visits, in order, the messages that match filter.
func (b *Bus) each(ctx context.Context, stream, filter string, visit func(*Message) error) error {
	for from := uint64(1); ; {
		msg, err := b.broker.Next(ctx, stream, filter, from)
		if errors.Is(err, ErrNotFound) {
			return nil
		}
		if err == nil {
			err = visit(msg)
		}
		if err != nil {
			return err
		}
		from = msg.Sequence + 1
	}
}

func keySubject(bucket, key string) string { return fmt.Sprintf("$KV.%s.%s", bucket, key) }

// readFromLeader reads a key. The client library would take a follower's word, and a
// follower that is behind could make a playbook seem unknown, and its cases be rejected.
func (b *Bus) readFromLeader(ctx context.Context, bucket, key string) (value []byte, revision uint64, err error) {
	msg, err := b.broker.Last(ctx, "KV_"+bucket, keySubject(bucket, key))
	if err != nil {
		return nil, 0, err
	}
	return msg.Data, msg.Sequence, nil
}

// updateKey writes a key that is still at a revision, which is 0 for a new one.
func (b *Bus) updateKey(ctx context.Context, bucket, key string, value []byte, revision uint64) error {
	subject := keySubject(bucket, key)
	_, err := b.broker.Append(ctx, "KV_"+bucket, &Message{Subject: subject, Data: value}, subject, revision)
	return err
}

func (b *Bus) putKey(ctx context.Context, bucket, key string, value []byte) error {
	_, err := b.broker.Append(ctx, "KV_"+bucket, &Message{Subject: keySubject(bucket, key), Data: value}, "", 0)
	return err
}

// readKeys reads every key that matches filter and has not been deleted, and gives the newest revision that it saw.
func (b *Bus) readKeys(ctx context.Context, bucket, filter string) (values map[string][]byte, revision uint64, _ error) {
	values = map[string][]byte{}
	err := b.each(ctx, "KV_"+bucket, keySubject(bucket, filter), func(msg *Message) error {
		key := msg.Subject[len(keySubject(bucket, "")):]
		revision = msg.Sequence
		if values[key] = msg.Data; len(msg.Data) == 0 {
			delete(values, key)
		}
		return nil
	})
	return values, revision, err
}

// changedKeys is readKeys, but takes one read and gives no values if they are still at a revision. Zero stands for none read yet.
func (b *Bus) changedKeys(ctx context.Context, bucket, filter string, known uint64) (values map[string][]byte, revision uint64, _ error) {
	if known > 0 {
		if _, revision, err := b.readFromLeader(ctx, bucket, filter); revision == known || err != nil && !errors.Is(err, ErrNotFound) {
			return nil, known, err
		}
	}
	return b.readKeys(ctx, bucket, filter)
}
