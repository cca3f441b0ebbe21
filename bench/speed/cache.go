//go:build linux

package main

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	"github.com/pkoukk/tiktoken-go"
)

// measureCache counts what a provider's prefix cache could reuse of the requests that it is really sent.
func measureCache(ctx context.Context, r *rig, cases map[string][]spoken) error {
	tokenizer, err := newTokenizer()
	if err != nil {
		return err
	}
	answers := map[string]string{}
	for _, calls := range cases {
		for _, call := range calls {
			answers[call.step] = call.reply
		}
	}
	for _, host := range []struct {
		provider, model string
		least           int
	}{{"openai", "gpt-5.6-terra", 1024}, {"openrouter", "anthropic/claude-sonnet-5.5", 512}} {
		cache := &prefixCache{tokenizer: tokenizer, least: host.least, held: map[string]bool{}, answers: answers}
		server := httptest.NewServer(cache)
		err := r.decideRefunds(ctx, "debate", "--model-url", server.URL+"/v1", "--model-provider", host.provider, "--model", host.model)
		if server.Close(); err != nil {
			return err
		}
		share := func(tokens int) float64 { return 100 * float64(tokens) / float64(cache.input) }
		r.row("Prefix cache, "+host.model, "%.0f%% of the input is read from it (%.0f%% in a debate alone) and %.0f%% written; %d tokens a call with any schema, billed as %.0f",
			share(cache.read), share(cache.own), share(cache.written), cache.input/cache.calls,
			(float64(cache.input)+0.25*float64(cache.written)-0.9*float64(cache.read))/float64(cache.calls))
	}
	return nil
}

// prefixCache keeps marked prefixes as hosted providers document it: the reply's schema comes
// first, and a prefix under the least length is not kept. Nothing expires.
type prefixCache struct {
	tokenizer *tiktoken.Tiktoken
	least     int
	// answers are by step.
	answers map[string]string

	mu                   sync.Mutex
	held                 map[string]bool
	input, read, written int
	// own is what would be read if no other case had been decided.
	calls, own int
}

type markedRequest struct {
	Key      string `json:"prompt_cache_key"`
	Messages []struct {
		Content markedParts `json:"content"`
	} `json:"messages"`
	Format struct {
		Schema json.RawMessage `json:"json_schema"`
	} `json:"response_format"`
}

type markedPart struct {
	Text       string `json:"text"`
	Control    any    `json:"cache_control"`
	Breakpoint any    `json:"prompt_cache_breakpoint"`
}

// markedParts is a list of parts, or a plain string.
type markedParts []markedPart

func (p *markedParts) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*p = markedParts{{}}
		return json.Unmarshal(data, &(*p)[0].Text)
	}
	return json.Unmarshal(data, (*[]markedPart)(p))
}

// ServeHTTP replays the simulator's answers. It makes them from a schema, which a hosted model may not be sent.
func (c *prefixCache) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request markedRequest
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	step := r.Header.Get("X-Gavel-Step")
	key, _, _ := strings.Cut(step, "-")
	c.count(key, request)
	message := map[string]any{"content": c.answers[step]}
	_ = json.NewEncoder(w).Encode(map[string]any{"choices": []any{map[string]any{"message": message}}}) // A caller that has gone fails its own run.
}

func (c *prefixCache) count(caseKey string, request markedRequest) {
	c.mu.Lock()
	defer c.mu.Unlock()
	prefix := request.Key + string(request.Format.Schema)
	length, read, own, kept := len(c.tokenizer.EncodeOrdinary(string(request.Format.Schema))), 0, 0, 0
	for _, message := range request.Messages {
		for _, part := range message.Content {
			prefix, length = prefix+part.Text, length+len(c.tokenizer.EncodeOrdinary(part.Text))
			if length < c.least || (part.Control == nil && part.Breakpoint == nil) {
				continue
			}
			if c.held[prefix] {
				read = length
			}
			if c.held[caseKey+prefix] {
				own = length
			}
			c.held[prefix], c.held[caseKey+prefix], kept = true, true, length
		}
	}
	c.calls, c.own = c.calls+1, c.own+own
	c.input, c.read, c.written = c.input+length, c.read+read, c.written+kept-read
}
