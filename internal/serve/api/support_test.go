package api_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/serve/api"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newBed holds each case whose evidence says "doubtful": its judge scores the facts low.
func newBed(t *testing.T, workers int) *testbed.Bed {
	t.Parallel()
	return testbed.New(t, testbed.Options{
		Playbook: testbed.Playbook + "outputs: {amount: {type: money, min: 0}}\n", Workers: workers,
		Script: func(call *sim.Call) {
			if scores, ok := call.Answer["scores"].(map[string]any); ok && strings.Contains(call.Prompt, "doubtful") {
				scores["facts"] = map[string]any{"score": 1, "reason": "Unproven."}
			}
		},
	})
}

func kettle(id string, more ...string) string {
	return fmt.Sprintf(`{"id": %s, "facts": {"order_id": "A-7"}%s}`, must(json.Marshal(id)), strings.Join(append([]string{""}, more...), ", "))
}

const doubtful = `"evidence": [{"id": "note", "text": "A doubtful story."}]`

func secretOf(name string) string { return name + strings.Repeat("-", 24) }

func staff() *auth.Door {
	var entries []string
	for name, right := range map[string]string{"shop": "submitter", "ana": "reviewer", "ben": "reviewer", "root": "admin"} {
		entries = append(entries, name+":"+right+":"+secretOf(name))
	}
	return auth.NewDoor(must(auth.Parse(strings.Join(entries, ","))), nil)
}

type settings struct {
	// tokens is nil for an open server.
	tokens    *auth.Door
	perSecond int
	claimFor  time.Duration
}

// server stands for one process: it has its own connection and index.
type server struct {
	t             *testing.T
	url, indexDir string
	header        http.Header
	actions       *actions.Service
	drain         context.CancelFunc
}

func serve(t *testing.T, bed *testbed.Bed, s settings) server {
	ctx, drain := context.WithCancel(bed.Ctx)
	if s.claimFor == 0 {
		s.claimFor = time.Hour
	}
	dir := t.TempDir()
	c := actions.New(ctx, bed.Connect(), actions.Options{IndexDir: dir, ClaimFor: s.claimFor})
	site := &api.Site{Health: &api.Health{}, Door: cmp.Or(s.tokens, auth.OpenDoor())}
	site.Serve(api.New(c, site.Door, s.perSecond), http.NotFoundHandler())
	listener := must(api.Listen("127.0.0.1:0", true, site))
	t.Cleanup(func() { drain(); listener.Close(); c.Close() })
	return server{t: t, url: listener.URL, indexDir: dir, header: http.Header{}, actions: c, drain: drain}
}

func (s server) with(name, value string) server {
	s.header = s.header.Clone()
	s.header.Set(name, value)
	return s
}

func (s server) as(name string) server { return s.with("Authorization", "Bearer "+secretOf(name)) }

func (s server) open(method, path string, body io.Reader) *http.Response {
	request := must(http.NewRequestWithContext(s.t.Context(), method, s.url+path, body))
	request.Header, request.Host = s.header, s.header.Get("Host")
	return must(http.DefaultClient.Do(request))
}

type answer struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

func (s server) send(method, path string, body io.Reader) answer {
	response := s.open(method, path, body)
	defer func() { _ = response.Body.Close() }()
	return answer{s.t, response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

func (s server) get(path string) answer { return s.send(http.MethodGet, path, nil) }

func (s server) post(path, body string) answer {
	return s.send(http.MethodPost, path, strings.NewReader(body))
}

func (a answer) is(status int, holds ...string) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("got %d, want %d: %.600s", a.status, status, a.body)
	}
	if kind := a.header.Get("Content-Type"); status >= 400 && kind != "application/problem+json" {
		a.t.Errorf("a refusal came as %s", kind)
	}
	for _, text := range holds {
		if !strings.Contains(a.body, text) {
			a.t.Errorf("%s is not in %.1500s", text, a.body)
		}
	}
	return a
}

func decode[T any](a answer) (value T) {
	a.t.Helper()
	if err := json.Unmarshal([]byte(a.body), &value); err != nil {
		a.t.Fatal(err)
	}
	return value
}

func named(id string) string { return "?id=" + url.QueryEscape(id) }

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
