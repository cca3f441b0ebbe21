//go:build linux

package main

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gavel/gavel/internal/dev/sim"
)

// model is the simulator with replies of about replyBytes. Every debate takes the same steps, so it
// works each step's reply out once, and leaves the cores to what is being measured.
type model struct {
	*httptest.Server
	delay, calls atomic.Int64
	// routed is set where cases take different routes, so that a step's number no longer tells its reply.
	routed  atomic.Bool
	replies sync.Map
}

// Under these paths the model is dead: it refuses every call, or never answers one.
const refusingPath, silentPath = "/refusing/v1", "/silent/v1"

// plainReply is for the floor and the peers, which send no schema.
var plainReply, _ = json.Marshal(map[string]any{"choices": []any{map[string]any{"message": map[string]any{"content": prose(0, replyBytes)}}}})

func newModel() *model {
	m := &model{}
	m.Server = httptest.NewServer(m)
	return m
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	switch {
	case strings.HasPrefix(r.URL.Path, refusingPath):
		http.Error(w, "down", http.StatusServiceUnavailable)
		return
	case strings.HasPrefix(r.URL.Path, silentPath):
		_, _ = io.Copy(io.Discard, r.Body) // Only then is the caller's leaving noticed.
		<-r.Context().Done()
		return
	}
	m.calls.Add(1)
	due, reply := time.Now().Add(time.Duration(m.delay.Load())), plainReply
	_, serial, fromGavel := strings.Cut(r.Header.Get("X-Gavel-Step"), "-")
	if kept, known := m.replies.Load(serial); known && !m.routed.Load() {
		reply, _ = kept.([]byte)
	} else if fromGavel {
		recorder := httptest.NewRecorder()
		sim.Server{Script: fillOut}.ServeHTTP(recorder, r)
		if reply = recorder.Body.Bytes(); !m.routed.Load() {
			m.replies.Store(serial, reply)
		}
	}
	_, _ = io.Copy(io.Discard, r.Body) // A caller that has gone fails its own run.
	time.Sleep(time.Until(due))
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(reply) //nolint:gosec // JSON, to the programs under measurement
}

// fillOut lengthens a reply's free texts in equal parts, and rates every case low-risk.
func fillOut(call *sim.Call) {
	if call.Asks("risk") {
		call.Answer["risk"] = "low"
	}
	encoded, _ := json.Marshal(call.Answer) // JSON values only.
	const mark = "Simulated answer"
	each, seed := (replyBytes-len(encoded))/max(1, strings.Count(string(encoded), mark)), uint64(len(call.Prompt))
	var fill func(any) any
	fill = func(value any) any {
		switch v := value.(type) {
		case string:
			if seed++; strings.HasPrefix(v, mark) {
				return prose(seed, len(v)+max(0, each))
			}
		case []any:
			for i := range v {
				v[i] = fill(v[i])
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				v[key] = fill(v[key])
			}
		}
		return value
	}
	fill(call.Answer)
}
