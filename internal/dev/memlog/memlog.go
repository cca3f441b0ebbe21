// Package memlog is a bus.Broker in memory. It forgets nothing, so that it can also answer as a leader that is behind would.
package memlog

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gavel/gavel/pkg/bus"
)

// Log is safe for concurrent use. Its streams and buckets exist as soon as they are named.
type Log struct {
	mu        sync.Mutex
	streams   map[string]*stream
	objects   map[[2]string][]byte
	listeners map[*func()]string
}

type stream struct {
	// messages[i] has sequence i+1.
	messages []*stored
	// version counts the appends and removals.
	version int
	queues  map[string]*queue
}

// stored is a message, and the versions of its stream that hold it.
type stored struct {
	bus.Message
	from, until int
}

func (m *stored) in(version int) bool { return m.from <= version && version < m.until }

// New returns an empty store.
func New() *Log {
	return &Log{streams: map[string]*stream{}, objects: map[[2]string][]byte{}, listeners: map[*func()]string{}}
}

// lock returns a stream, with the log locked.
func (l *Log) lock(name string) *stream {
	l.mu.Lock()
	if l.streams[name] == nil {
		l.streams[name] = &stream{queues: map[string]*queue{}}
	}
	return l.streams[name]
}

func matches(filter, subject string) bool {
	for filter != ">" {
		wanted, restOfFilter, moreWanted := strings.Cut(filter, ".")
		token, rest, more := strings.Cut(subject, ".")
		if more != moreWanted || wanted != "*" && wanted != token {
			return false
		}
		if !more {
			break
		}
		filter, subject = restOfFilter, rest
	}
	return true
}

func (s *stream) last(filter string, version int) *stored {
	for _, m := range slices.Backward(s.messages) {
		if m.in(version) && matches(filter, m.Subject) {
			return m
		}
	}
	return nil
}

// Append implements bus.Log.
func (l *Log) Append(_ context.Context, name string, msg *bus.Message, filter string, after uint64) (uint64, error) {
	s := l.lock(name)
	defer l.mu.Unlock()
	if filter != "" {
		var moved bus.Moved
		if last := s.last(filter, s.version); last != nil {
			moved.Last = last.Sequence
		}
		if moved.Last != after {
			return 0, moved
		}
	}
	s.version++
	if strings.HasPrefix(name, "KV_") {
		if old := s.last(msg.Subject, s.version); old != nil {
			old.until = s.version
		}
	}
	m := &stored{*msg, s.version, math.MaxInt}
	m.Sequence, m.Time = uint64(len(s.messages))+1, time.Now()
	s.messages = append(s.messages, m)
	return m.Sequence, nil
}

// Count implements bus.Log.
func (l *Log) Count(_ context.Context, name, filter string) (map[string]int, error) {
	s := l.lock(name)
	defer l.mu.Unlock()
	counts := map[string]int{}
	for _, m := range s.messages {
		if m.in(s.version) && matches(filter, m.Subject) {
			counts[m.Subject]++
		}
	}
	return counts, nil
}

// Remove implements bus.Log.
func (l *Log) Remove(_ context.Context, name string, seq uint64, _ bool) error {
	s := l.lock(name)
	defer l.mu.Unlock()
	if 0 < seq && seq <= uint64(len(s.messages)) && s.messages[seq-1].in(s.version) {
		s.version++
		s.messages[seq-1].until = s.version
	}
	return nil
}

// Purge implements bus.Log.
func (l *Log) Purge(_ context.Context, name, filter string, through uint64) error {
	s := l.lock(name)
	defer l.mu.Unlock()
	s.version++
	for _, m := range s.messages {
		if m.Sequence <= through && m.in(s.version) && (filter == "" || matches(filter, m.Subject)) {
			m.until = s.version
		}
	}
	return nil
}

// Last implements bus.Log.
func (l *Log) Last(_ context.Context, name, filter string) (*bus.Message, error) {
	return l.LastBehind(0, name, filter)
}

// Next implements bus.Log.
func (l *Log) Next(_ context.Context, name, filter string, from uint64) (*bus.Message, error) {
	return l.NextBehind(0, name, filter, from)
}

// LastBehind is Last on a replica that has yet to apply the stream's latest writes.
func (l *Log) LastBehind(writes int, name, filter string) (*bus.Message, error) {
	s := l.lock(name)
	defer l.mu.Unlock()
	if m := s.last(filter, s.version-writes); m != nil {
		return &m.Message, nil
	}
	return nil, bus.ErrNotFound
}

// NextBehind is likewise Next.
func (l *Log) NextBehind(writes int, name, filter string, from uint64) (*bus.Message, error) {
	s := l.lock(name)
	defer l.mu.Unlock()
	for _, m := range s.messages {
		if m.Sequence >= from && m.in(s.version-writes) && matches(filter, m.Subject) {
			return &m.Message, nil
		}
	}
	return nil, bus.ErrNotFound
}

// PutObject implements bus.Broker.
func (l *Log) PutObject(_ context.Context, bucket, name string, data []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, stored := l.objects[[2]string{bucket, name}]; !stored {
		l.objects[[2]string{bucket, name}] = data
	}
	return nil
}

// Object implements bus.Broker.
func (l *Log) Object(_ context.Context, bucket, name string) ([]byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if data, stored := l.objects[[2]string{bucket, name}]; stored {
		return data, nil
	}
	return nil, bus.ErrNotFound
}

// FreeBytes knows no limit.
func (*Log) FreeBytes(context.Context) (int64, error) { return math.MaxInt64, nil }

// SetIntake does nothing, since the store is never full.
func (*Log) SetIntake(context.Context, bool) error { return nil }

// Signal implements bus.Broker.
func (l *Log) Signal(subject string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for heard, filter := range l.listeners {
		if matches(filter, subject) {
			(*heard)()
		}
	}
}

// Listen implements bus.Broker.
func (l *Log) Listen(subject string, heard func()) (stop func(), err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.listeners[&heard] = subject
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.listeners, &heard)
	}, nil
}

// Paused is false, since nothing pauses its queues.
func (*Log) Paused(context.Context, bus.Queue) (bool, error) { return false, nil }
