package memlog

import (
	"context"
	"slices"
	"sync"

	"github.com/gavel/gavel/pkg/bus"
)

// Archive is a bus.Archive in memory. The zero value is empty.
type Archive struct {
	mu     sync.Mutex
	last   uint64
	cases  []bus.ArchivedCase
	events []bus.ArchivedEvent
}

// PutCases implements bus.Archive.
func (a *Archive) PutCases(_ context.Context, cases []bus.ArchivedCase) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, c := range cases {
		a.cases = slices.DeleteFunc(a.cases, func(old bus.ArchivedCase) bool { return old.Key == c.Key && c.Erased && !old.Erased })
		if !slices.ContainsFunc(a.cases, func(old bus.ArchivedCase) bool { return old.Key == c.Key }) {
			a.last++
			c.Seq = a.last
			a.cases = append(a.cases, c)
		}
	}
	return nil
}

// Case implements bus.Archive.
func (a *Archive) Case(_ context.Context, key string) (bus.ArchivedCase, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if i := slices.IndexFunc(a.cases, func(c bus.ArchivedCase) bool { return c.Key == key }); i >= 0 {
		return a.cases[i], nil
	}
	return bus.ArchivedCase{}, bus.ErrNotFound
}

// Cases implements bus.Archive.
func (a *Archive) Cases(_ context.Context, after uint64) ([]bus.ArchivedCase, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.cases), func(c bus.ArchivedCase) bool { return c.Seq <= after }), nil
}

// PutEvents implements bus.Archive.
func (a *Archive) PutEvents(_ context.Context, events []bus.ArchivedEvent) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, e := range events {
		switch i := slices.IndexFunc(a.events, func(old bus.ArchivedEvent) bool { return old.Tail == e.Tail }); {
		case i < 0:
			a.events = append(a.events, e)
		case e.Data == nil:
			a.events[i].Header, a.events[i].Data = nil, nil
		}
	}
	return nil
}

// Events implements bus.Archive.
func (a *Archive) Events(_ context.Context, q bus.EventQuery) ([]bus.ArchivedEvent, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.events), func(e bus.ArchivedEvent) bool {
		if q.Tail != "" {
			return e.Tail != q.Tail
		}
		return e.Data == nil || e.Seq < q.From || q.Key != "" && e.Key != q.Key || q.Rejections && !e.Rejection
	}), nil
}

// Ends implements bus.Archive.
func (a *Archive) Ends(context.Context) (bus.Ends, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	ends := bus.Ends{Case: a.last}
	for _, e := range a.events {
		ends.Event = max(ends.Event, e.Seq)
	}
	return ends, nil
}
