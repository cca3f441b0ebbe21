package bus

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

// A synced write costs far more than a step that calls no model. So a message can carry, before its own record,
// those that queued only a task which their writer took at once. The subject is the last record's.

// MostCarried bounds the records that one message carries before its own.
const MostCarried = 3

// pauseLife is how long a process goes by what it has read of a role's pause.
const pauseLife = 250 * time.Millisecond

// Write is what one message stores.
type Write struct {
	// Carried holds the stored bytes of the records just before Record.
	Carried [][]byte
	Record  ledger.Record
}

// CanCarry reports whether a record needs no message of its own once its task is taken: nobody else reads it, and that role is not paused.
func (b *Bus) CanCarry(ctx context.Context, key string, record ledger.Record) bool {
	if kept, _ := b.openings.Peek(key); kept.secret == "" || record.Case != nil || readerOf(record) != readByNone {
		return false
	}
	queued := record.Queued()
	return len(queued) == 1 && len(record.Ledger.Pending) == 1 && !b.paused(ctx, queued[0].Role)
}

// pause is what a process has read of a role's pause, in a read that began at a time.
type pause struct {
	mu     sync.Mutex
	paused bool
	at     time.Time
}

// paused takes a role that it cannot ask about for paused.
func (b *Bus) paused(ctx context.Context, role ledger.Role) bool {
	kept, _ := b.pauses.LoadOrStore(role, &pause{})
	p, _ := kept.(*pause)
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.at) >= pauseLife {
		began := time.Now()
		brief, cancel := context.WithTimeout(ctx, pauseLife)
		defer cancel()
		paused, err := b.broker.Paused(brief, roleQueue(role))
		if p.paused, p.at = paused || err != nil, began; p.paused {
			p.at = time.Now() // Those who have waited need not ask again.
		}
	}
	return p.paused
}

func (b natsBroker) Paused(ctx context.Context, q Queue) (bool, error) {
	consumer, err := b.js.Consumer(ctx, logStreamName(0), q.Name)
	return err == nil && consumer.CachedInfo().Paused, err
}

// withCarried splits a message's text into its last record and those before it.
func withCarried(text []byte) (last []byte, carried [][]byte) {
	lines := bytes.Split(text, []byte("\n"))
	return lines[len(lines)-1], lines[:len(lines)-1]
}

// Carried returns the records that came in the same message, before this one. They have no sequence, or they would pass for the head.
func (e Entry) Carried() ([]Entry, error) {
	entries := make([]Entry, len(e.carried))
	for i, data := range e.carried {
		record, err := ledger.DecodeOwnRecord(data)
		if err != nil {
			return nil, mismatch{err}
		}
		entries[i] = Entry{Record: record, Key: e.Key, Data: data}
	}
	return entries, nil
}

// carriedRecord returns record n, which has no message of its own, from the next message up to head.
func (b *Bus) carriedRecord(ctx context.Context, head Entry, n int) (Entry, error) {
	next := head
	for m := n + 1; m < head.N && m <= n+MostCarried; m++ {
		entry, err := b.last(ctx, head.Key, recordFilter(head.Key, m))
		if err == nil {
			next = entry
			break
		}
		if !errors.Is(err, ErrNotFound) {
			return Entry{}, err
		}
	}
	carried, err := next.Carried()
	if err != nil {
		return Entry{}, err
	}
	if i := slices.IndexFunc(carried, func(e Entry) bool { return e.N == n }); i >= 0 {
		return carried[i], nil
	}
	return Entry{}, ErrNotFound
}
