package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

type rivals = map[string]float64

// tokensOf splits a completion at each |. The token after the i-th ^ has the i-th rivals.
func tokensOf(marked string, contests ...rivals) (text string, tokens []fields) {
	entry := func(token string, probability float64) fields {
		raw := []int{}
		for _, b := range []byte(token) {
			raw = append(raw, int(b))
		}
		return fields{"token": fmt.Sprintf("%+q", token), "bytes": raw, "logprob": max(math.Log(probability), ruledOut)}
	}
	for token := range strings.SplitSeq(marked, "|") {
		contest := rivals{token: 0.99, "zz": 0.01}
		if bare, contested := strings.CutPrefix(token, "^"); contested {
			token, contest, contests = bare, contests[0], contests[1:]
		}
		written, top := entry(token, contest[token]), []fields{}
		for rival, probability := range contest {
			top = append(top, entry(rival, probability))
		}
		written["top_logprobs"] = top
		text, tokens = text+token, append(tokens, written)
	}
	return text, tokens
}

func saysWithOdds(text string, tokens []fields) http.HandlerFunc {
	body, _ := json.MarshalIndent(fields{"choices": []fields{{"message": fields{"content": text}, "logprobs": fields{"content": tokens}}}}, "", "  ")
	return responds(200, string(body))
}

func picking(cfg Config) Request {
	text := &jsonschema.Schema{Type: "string"}
	item := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{"pick": text}}
	return Request{Models: []Config{cfg}, Blocks: []string{"Pick."}, Odds: true, Schema: &jsonschema.Schema{
		Type: "object", PropertyOrder: []string{"why", "pick", "more"},
		Properties: map[string]*jsonschema.Schema{"why": text, "pick": text, "more": {Type: "array", Items: item}},
	}}
}

func wantOdds(t *testing.T, reply Reply, n int, want rivals) {
	t.Helper()
	got, ok := reply.Odds("pick", n, []string{"A", "B"})
	if ok != (want != nil) || !maps.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
		t.Errorf("got %v and %v, want %v", got, ok, want)
	}
}

func TestOdds(t *testing.T) {
	usual, other := rivals{"A": 0.6, "B": 0.3}, rivals{"A": 0.1, "B": 0.8}
	for name, c := range map[string]struct {
		marked   string
		contests []rivals
		n        int
		want     rivals
	}{
		"a letter alone":      {`{"|pick|":| "|^A|"}`, []rivals{{"A": 0.5, "▁A": 0.05, "a": 0.05, "B": 0.3, "Apple": 0.1}}, 0, usual},
		"glued to its quotes": {`{"pick":|^ "A"|}`, []rivals{{` "A"`: 0.5, `"A`: 0.1, ` "B`: 0.3, `B`: 0.05, ` "`: 0.05}}, 0, usual},
		"only a rival glued":  {`{"pick":|^"|^A|"}`, []rivals{{`"`: 0.6, `"B`: 0.4}, {"A": 0.9, "B": 0.1}}, 0, rivals{"A": 0.54, "B": 0.46}},
		"an unlisted choice":  {`{"pick":"|^A|"}`, []rivals{{"A": 1, "C": 1e-12}}, 0, rivals{"A": 1, "B": 0}},
		"a split character":   {"{\"why\":\"|\xe9\x80|\x80|\",\"pick\":\"|^A|\"}", []rivals{usual}, 0, usual},
		"the key in a string": {`{"why":"\"pick\":\"|^B|\"","pick":"|^A|"}`, []rivals{other, usual}, 0, usual},
		"a draft":             {`<think>|{"pick":"|^A|"}|</think>|{"pick":"|^A|"}`, []rivals{other, usual}, 0, usual},
		"a dropped field":     {`{"x":{"pick":"|^B|"},"pick":"|^A|"}`, []rivals{other, usual}, 0, usual},
		"another order":       {`{"more":[{"pick":"|^B|"},{"pick":"|^A|"}],"pick":"|^B|"}`, []rivals{other, usual, other}, 2, usual},
		"too few values":      {`{"pick":"|^A|"}`, []rivals{usual}, 1, nil},
		"after a sampler":     {`{"pick":"|^A|"}`, []rivals{{"A": 1, "B": 0}}, 0, nil},
		"logits":              {`{"pick":"|^A|"}`, []rivals{{"A": 20, "B": 9}}, 0, nil},
		"not a choice":        {`{"pick":"|^C|"}`, []rivals{{"C": 0.5, "B": 0.4}}, 0, nil},
		"over a mebibyte":     {`{"why":"` + strings.Repeat("| reasonable", 900) + `","pick":"|^A|"}`, []rivals{usual}, 0, usual},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t, saysWithOdds(tokensOf(c.marked, c.contests...)))
			wantOdds(t, mustAsk(t, quickClient(), picking(m.config())), c.n, c.want)
		})
	}
}

func TestOddsOfAnotherTextAreNotUsed(t *testing.T) {
	_, tokens := tokensOf(`{"pick":"|^B|"}`, rivals{"A": 0.1, "B": 0.8})
	m := newMock(t, saysWithOdds(`{"pick":"A"}`, tokens))
	wantOdds(t, mustAsk(t, quickClient(), picking(m.config())), 0, nil)
}

func TestOddsFromOllama(t *testing.T) {
	text, tokens := tokensOf(`{"pick":"|^A|"}`, rivals{"A": 0.6, "B": 0.3})
	m := newMock(t, responds(200, string(encode(fields{"done": true, "message": fields{"content": text}, "logprobs": tokens}))))
	m.page("/api/ps", responds(200, `{"models":[]}`))
	cfg := m.config()
	cfg.Provider = "ollama"
	wantOdds(t, mustAsk(t, quickClient(), picking(cfg)), 0, rivals{"A": 0.6, "B": 0.3})
}

func TestOddsAreAskedOnlyWhereGiven(t *testing.T) {
	for name, want := range map[string]bool{
		"llamacpp m": true, "vllm m": true, "ollama m": true, "generic m": true, "openai gpt-4.1": true, "azure gpt-4o": true,
		"openai gpt-5": false, "openai o3": false, "azure judge": false, "anthropic claude-haiku-4-5": false,
		"gemini gemini-2.5-pro": false, "generic claude-haiku-4-5": false, "openrouter openai/gpt-4.1": false,
	} {
		m := newMock(t, says(`{"pick":"A"}`))
		provider, model, _ := strings.Cut(name, " ")
		wantOdds(t, mustAsk(t, quickClient(), picking(Config{Provider: provider, URL: m.URL, Model: model})), 0, nil)
		if got := m.seen()[0].field("top_logprobs") != nil; got != want {
			t.Errorf("%s: asked is %v", name, got)
		}
	}
}

func TestRejectedOddsAreNotAskedAgain(t *testing.T) {
	for status, message := range map[int]string{400: "unknown field", 403: "You are not allowed to request logprobs from this model"} {
		m := newMock(t, responds(status, `{"error":{"message":"`+message+`"}}`), says(`{"pick":"A"}`))
		client := quickClient()
		if usage := mustAsk(t, client, picking(m.config())).Usage; usage.Calls != 2 || usage.Unanswered != 1 {
			t.Errorf("HTTP %d: used %+v", status, usage)
		}
		mustAsk(t, client, picking(m.config()))
		for i, request := range m.seen() {
			if asked := request.field("logprobs") != nil; asked != (i == 0) {
				t.Errorf("HTTP %d: request %d is %s", status, i, request.body)
			}
		}
	}
}
