package model

import (
	"strings"
	"testing"
)

func TestServersAreRecognisedOnce(t *testing.T) {
	for list, want := range map[string]struct {
		window  int
		grammar bool
	}{
		`{"data":[{"id":"x.gguf","owned_by":"llamacpp","meta":{"n_ctx":4096,"n_ctx_train":32768}}]}`:                        {4096, true},
		`{"data":[{"id":"x.gguf","owned_by":"llamacpp","meta":{"n_ctx_train":32768}}]}`:                                     {0, true},
		`{"data":[{"id":"big","owned_by":"vllm","max_model_len":9},{"id":"small","owned_by":"vllm","max_model_len":8192}]}`: {8192, true},
		`{"data":[{"id":"small","owned_by":"someone"}]}`:                                                                    {0, false},
		`<html>`: {0, false},
	} {
		m, client := newMock(t, says(ruling)), quickClient()
		m.page("/v1/models", responds(200, list))
		mustAsk(t, client, question(m.config()))
		window, grammar := client.Window(t.Context(), m.config()), strings.Contains(m.seen()[0].body, "maxLength")
		if window != want.window || grammar != want.grammar || m.gets != 1 {
			t.Errorf("%s: window %d, grammar %v, after %d look-ups", list, window, grammar, m.gets)
		}
	}
}

func TestAServerThatIsStartingIsAskedAgain(t *testing.T) {
	m, client := newMock(t, says(ruling)), quickClient()
	cfg := m.config()
	m.page("/v1/models", responds(503, ""))
	loading := client.Window(t.Context(), cfg)
	m.page("/v1/models", responds(200, `{"data":[{"id":"small","owned_by":"vllm","max_model_len":8192}]}`))
	ready := client.Window(t.Context(), cfg)
	cfg.ContextTokens = 2048
	if configured := client.Window(t.Context(), cfg); loading != 0 || ready != 8192 || configured != 2048 {
		t.Errorf("windows %d, %d, %d", loading, ready, configured)
	}
}

func TestOllamaIsForbiddenToTruncate(t *testing.T) {
	m := newMock(t, responds(200, `{"message":{"content":`+string(encode(ruling))+`},"done":true,"done_reason":"stop","prompt_eval_count":90,"eval_count":20}`))
	m.page("/v1/models", responds(200, `{"data":[{"id":"small:latest","owned_by":"library"}]}`))
	cfg := m.config()
	mustAsk(t, quickClient(), question(cfg))
	if path := m.seen()[0].path; path != "/v1/chat/completions" {
		t.Errorf("behind a proxy that passes only /v1, asked %s", path)
	}

	m.page("/api/ps", responds(200, `{"models":[{"name":"small:latest","context_length":4096}]}`))
	client := quickClient()
	if got := client.Window(t.Context(), cfg); got != 4096 {
		t.Errorf("window %d, want 4096", got)
	}
	cfg.ContextTokens = 16384
	usage := mustAsk(t, client, question(cfg)).Usage
	sent := m.seen()[1]
	if sent.path != "/api/chat" || sent.field("truncate") != false || sent.field("shift") != false ||
		!strings.Contains(sent.body, `"num_ctx":16384`) || sent.field("format") == nil || usage.InputTokens != 90 || usage.OutputTokens != 20 {
		t.Errorf("sent %s %s; usage %+v", sent.path, sent.body, usage)
	}
}

func TestOllamaIsKnownWhoeverOwnsItsModels(t *testing.T) {
	for status, want := range map[int]string{200: "/api/chat", 404: "/v1/chat/completions", 401: "/v1/chat/completions"} {
		m, client := newMock(t, says(ruling)), quickClient()
		m.page("/v1/models", responds(200, `{"data":[{"id":"hf.co/team/small:Q4_K_M","owned_by":"team"}]}`))
		m.page("/api/ps", responds(status, `{"models":[]}`))
		mustAsk(t, client, question(m.config()))
		mustAsk(t, client, question(m.config()))
		if path := m.seen()[0].path; path != want || m.gets != 2 {
			t.Errorf("HTTP %d: asked %s after %d look-ups", status, path, m.gets)
		}
	}
}
