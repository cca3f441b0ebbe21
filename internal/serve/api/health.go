package api

import (
	"context"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

const pingTimeout = 2 * time.Second

// Health answers /healthz, /readyz and /metrics. Until Serve is called the process is alive and not ready.
type Health struct {
	serving atomic.Pointer[serving]
}

type serving struct {
	ended   <-chan struct{}
	ping    func(context.Context) error
	metrics http.Handler
}

// Serve makes the process ready while ping succeeds, until ctx ends.
func (h *Health) Serve(ctx context.Context, ping func(context.Context) error, metrics http.Handler) {
	h.serving.Store(&serving{ctx.Done(), ping, metrics})
}

func (h *Health) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s := h.serving.Load()
	switch path := r.URL.Path; {
	case path == "/healthz":
		// A restart cures neither a NATS outage nor a model's, so neither counts here.
		_, _ = io.WriteString(w, "ok\n")
	case path != "/readyz" && path != "/metrics":
		http.Error(w, "Gavel serves /healthz, /readyz and /metrics", http.StatusNotFound)
	case s == nil:
		http.Error(w, "starting", http.StatusServiceUnavailable)
	case path == "/metrics":
		s.metrics.ServeHTTP(w, r)
	default:
		s.ready(w, r)
	}
}

func (s *serving) ready(w http.ResponseWriter, r *http.Request) {
	select {
	case <-s.ended:
		http.Error(w, "draining", http.StatusServiceUnavailable)
		return
	default:
	}
	ctx, cancel := context.WithTimeout(r.Context(), pingTimeout)
	defer cancel()
	if s.ping(ctx) != nil {
		http.Error(w, "JetStream does not answer", http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}
