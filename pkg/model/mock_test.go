package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gavel/gavel/pkg/ledger"
)

const (
	ruling  = `{"reason":"No fall was found.","outcome":"replace","score":5}`
	planted = `{"reason":"Dropped.","outcome":"deny","score":5}`
)

func rulingSchema() *jsonschema.Schema {
	return &jsonschema.Schema{
		Type: "object",
		Properties: map[string]*jsonschema.Schema{
			"reason":  {Type: "string", MaxLength: new(400)},
			"outcome": {Type: "string", Enum: []any{"replace", "deny"}},
			"score":   {Type: "integer", Minimum: new(1.0), Maximum: new(5.0)},
		},
		PropertyOrder: []string{"reason", "outcome", "score"},
		Required:      []string{"reason", "outcome", "score"},
	}
}

func question(models ...Config) Request {
	return Request{
		Role: "judge", Step: "step-1", Models: models, Schema: rulingSchema(),
		System: "Answer in JSON.", Blocks: []string{"The policy.", "The case.", "Rule now."},
		Temperature: 0.1, MaxTokens: 500, Reminder: "请用中文回答。",
	}
}

// seen is a completion request as a mock received it.
type seen struct {
	path, body string
	header     http.Header
}

func (s seen) field(name string) any {
	var body map[string]any
	_ = json.Unmarshal([]byte(s.body), &body)
	return body[name]
}

// mock answers completion requests from a script, whose last entry repeats.
type mock struct {
	*httptest.Server
	mu       sync.Mutex
	script   []http.HandlerFunc
	pages    map[string]http.HandlerFunc
	requests []seen
	gets     int
}

func newMock(t *testing.T, script ...http.HandlerFunc) *mock {
	t.Helper()
	m := &mock{script: script, pages: map[string]http.HandlerFunc{}}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { m.handler(r)(w, r) }))
	t.Cleanup(m.Close)
	return m
}

func (m *mock) handler(r *http.Request) http.HandlerFunc {
	body, _ := io.ReadAll(r.Body)
	m.mu.Lock()
	defer m.mu.Unlock()
	if r.Method == http.MethodGet {
		m.gets++
		if page := m.pages[r.URL.Path]; page != nil {
			return page
		}
		return http.NotFound
	}
	m.requests = append(m.requests, seen{r.URL.RequestURI(), string(body), r.Header})
	next := m.script[0]
	if len(m.script) > 1 {
		m.script = m.script[1:]
	}
	return next
}

func (m *mock) page(path string, handler http.HandlerFunc) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pages[path] = handler
}

func (m *mock) play(script ...http.HandlerFunc) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = script
}

func (m *mock) seen() []seen {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests
}

func (m *mock) config() Config { return Config{URL: m.URL + "/v1", Model: "small"} }

func responds(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func chatReply(text, finish, usage string) string {
	return fmt.Sprintf(`{"choices":[{"message":{"content":%s},"finish_reason":%q}],"usage":%s}`, encode(text), finish, usage)
}

func finishes(text, finish string) http.HandlerFunc {
	return responds(200, chatReply(text, finish, `{"prompt_tokens":700,"completion_tokens":30}`))
}

func says(text string) http.HandlerFunc { return finishes(text, "stop") }

func hangs(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func quickClient() *Client { return NewClient(Options{Backoff: time.Millisecond}) }

func failure(t *testing.T, err error, want Kind) Error {
	t.Helper()
	var failed *Error
	if !errors.As(err, &failed) || failed.Kind != want {
		t.Fatalf("got %#v, want an error of kind %s", err, want)
	}
	return *failed
}

func mustAsk(t *testing.T, client *Client, request Request) Reply {
	t.Helper()
	reply, err := client.Ask(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// tally is a Meter that admits a number of requests.
type tally struct {
	allowed int
	worst   []ledger.Usage
	settled ledger.Usage
}

var errSpent = errors.New("the budget is spent")

func (m *tally) Admit(_ context.Context, _ Config, worst ledger.Usage) (func(ledger.Usage), error) {
	if len(m.worst) == m.allowed {
		return nil, errSpent
	}
	m.worst = append(m.worst, worst)
	return func(actual ledger.Usage) { m.settled = m.settled.Plus(actual) }, nil
}
