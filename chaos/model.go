//go:build linux

package main

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gavel/gavel/internal/dev/sim"
)

const modelDelay = 150 * time.Millisecond

// call is a completion request as the model saw it.
type call struct {
	worker, step string
	began        time.Time
	// answered stays zero if the caller hung up first.
	answered time.Time
	// impostor is set if the prompt holds the text of a resubmission with other content.
	impostor bool
}

// model serves the simulator to the workers, and logs every call.
type model struct {
	cases, bySecret map[string]*trial
	// outages counts the faults that keep it from answering.
	outages atomic.Int32

	mu    sync.Mutex
	calls []call
	// heard holds trials by the keys of their cases and children.
	heard map[string]*trial
	// traps are sprung by a worker's next call, which waits for them.
	traps map[string]func(step string)
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if m.outages.Load() > 0 {
		http.Error(w, "down for a test", http.StatusServiceUnavailable)
		return
	}
	worker := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	began, index := time.Now(), -1
	sim.Server{Delay: modelDelay, Script: func(c *sim.Call) {
		m.mu.Lock()
		index, m.calls = len(m.calls), append(m.calls, call{worker: worker, step: c.Step, began: began, impostor: strings.Contains(c.Prompt, otherContent)})
		trap := m.traps[worker]
		delete(m.traps, worker)
		t := m.trialOf(c)
		m.mu.Unlock()
		if trap != nil {
			trap(c.Step)
		}
		if t != nil {
			t.called(c)
		}
	}}.ServeHTTP(w, r)
	if index >= 0 && r.Context().Err() == nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.calls[index].answered = time.Now()
	}
}

// trialOf goes by the evidence, since a child has a key of its own, and else by an earlier call, since a verdict check is shown none.
func (m *model) trialOf(c *sim.Call) *trial {
	key, _, _ := strings.Cut(c.Step, "-")
	if t := m.bySecret[secretPattern.FindString(c.Prompt)]; t != nil {
		m.heard[key] = t
	}
	return m.heard[key]
}

// duringCall runs act while the worker waits for an answer, and returns that call's
// step. If the worker makes no call in time, act runs anyway and the step is empty.
func (m *model) duringCall(worker string, patience time.Duration, act func()) (step string) {
	sprung := make(chan string, 1)
	var once sync.Once
	trap := func(step string) { once.Do(func() { act(); sprung <- step }) }
	m.mu.Lock()
	m.traps[worker] = trap
	m.mu.Unlock()
	defer time.AfterFunc(patience, func() { trap("") }).Stop()
	return <-sprung
}

func (m *model) log() []call {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.calls)
}
