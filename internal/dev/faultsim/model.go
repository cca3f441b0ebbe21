package faultsim

import (
	"bytes"
	"crypto/sha256"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/gavel/gavel/internal/dev/sim"
)

// RoundTrip is the model. A call takes its turn like any request.
func (p *process) RoundTrip(call *http.Request) (*http.Response, error) {
	if !strings.HasSuffix(call.URL.Path, "/chat/completions") {
		return respond(http.StatusNotFound, nil), nil
	}
	w, step := p.world, call.Header.Get("X-Gavel-Step")
	return ask(call.Context(), p, modelCall, "call the model for "+step, func(from *actor, _ int) (*http.Response, error) {
		w.witnessCall(from, step)
		switch {
		case w.strikes("model's refusal", 0.5):
			return respond(http.StatusBadRequest, []byte(`{"error": {"message": "refused"}}`)), nil
		case w.strikes("model's outage", 0.5):
			return respond(http.StatusServiceUnavailable, nil), nil
		}
		return respond(http.StatusOK, w.plot.reply(call)), nil
	})
}

func respond(status int, body []byte) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(body))}
}

// reply depends on the prompt alone, so it is worked out once, and no schedule changes another.
func (p *plot) reply(call *http.Request) []byte {
	prompt, _ := io.ReadAll(call.Body) // It is in memory.
	key := sha256.Sum256(prompt)
	known, ok := p.replies.Load(key)
	if !ok {
		// Without the step's header, the scripted model remembers nothing.
		request, recorder := httptest.NewRequest(http.MethodPost, "/v1/chat/completions", bytes.NewReader(prompt)), httptest.NewRecorder()
		sim.Server{Script: p.script}.ServeHTTP(recorder, request)
		known, _ = p.replies.LoadOrStore(key, recorder.Body.Bytes())
	}
	reply, _ := known.([]byte)
	return reply
}
