//go:build linux

package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

// subscriber follows the events from the first, through Gavel's client.
type subscriber struct {
	name string
	// durable ones may hear an event twice. The others replay, and may not.
	durable bool

	mu sync.Mutex
	// heard holds the hash of each event's body, by sequence.
	heard     map[uint64]string
	last      uint64
	lastHeard time.Time
	disorder  []string
}

func (h *harness) subscribe(ctx context.Context, name string, durable bool) {
	s := &subscriber{name: name, durable: durable, heard: map[uint64]string{}, lastHeard: time.Now()}
	h.subscribers = append(h.subscribers, s)
	h.background.Go(func() {
		_ = retry(ctx, func() error { // It ends with the context.
			from := client.Subscription{From: s.last + 1}
			if durable {
				from = client.Subscription{From: 1, Durable: name}
			}
			err := h.users.client.Subscribe(ctx, from, s.hear)
			return fmt.Errorf("the subscription ended: %w", err)
		})
	})
}

func (s *subscriber) hear(event client.Event) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, again := s.heard[event.Seq]; event.Seq <= s.last && (!again || !s.durable) {
		s.disorder = append(s.disorder, fmt.Sprintf("event %d came after %d", event.Seq, s.last))
	}
	s.heard[event.Seq], s.last, s.lastHeard = ledger.Hash(event.Body), max(s.last, event.Seq), time.Now()
	return nil
}

// awaitEvent returns once the subscriber has come as far as a sequence, or has heard nothing for too long.
func (s *subscriber) awaitEvent(ctx context.Context, seq uint64, patience time.Duration) {
	for began := time.Now(); ; {
		s.mu.Lock()
		done := s.last >= seq || min(time.Since(s.lastHeard), time.Since(began)) > patience
		s.mu.Unlock()
		if done || !sleep(ctx, 50*time.Millisecond) {
			return
		}
	}
}

// lasting returns the events that no erasure has withdrawn, in order.
func lasting(written []message) (events []message) {
	buried := map[address]bool{}
	for _, m := range written {
		if at := parseSubject(m.subject); at.family == "erased" {
			at.family = "events"
			buried[at] = true
		}
	}
	for _, m := range written {
		if at := parseSubject(m.subject); at.family == "events" && !buried[at] {
			events = append(events, m)
		}
	}
	return events
}

func (r *report) checkSubscribers(subscribers []*subscriber, written []message) {
	events, bodies := lasting(written), map[uint64]string{}
	for _, m := range written {
		if parseSubject(m.subject).family == "events" {
			bodies[m.seq] = ledger.Hash(m.data)
		}
	}
	r.events, r.subscribers = len(events), len(subscribers)
	for _, s := range subscribers {
		s.mu.Lock()
		for _, m := range events {
			if s.heard[m.seq] == "" {
				r.found.add(missedEvents, fmt.Sprint(s.name, " ", m.seq), "%s never came", m.subject)
			}
		}
		for seq, body := range s.heard {
			if body != bodies[seq] {
				r.found.add(missedEvents, fmt.Sprint(s.name, " ", seq), "it is not the event that was published")
			}
		}
		for _, disorder := range s.disorder {
			r.found.add(missedEvents, s.name+": "+disorder, "out of order")
		}
		s.mu.Unlock()
	}
}
