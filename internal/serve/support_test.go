package serve_test

import (
	"context"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/serve/api"
	"github.com/gavel/gavel/internal/serve/console"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func secretOf(name string) string { return name + strings.Repeat("-", 24) }

// process is one `gavel serve`: it has its own connection and index.
type process struct {
	url   string
	pages []string
}

func start(t *testing.T, bed *testbed.Bed, door *auth.Door) process {
	ctx, drain := context.WithCancel(bed.Ctx)
	c := actions.New(ctx, bed.Connect(), actions.Options{ClaimFor: time.Hour})
	site, pages := &api.Site{Health: &api.Health{}, Door: door}, console.New(c, door)
	site.Health.Serve(ctx, bed.Bus.Ping, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	site.Serve(api.New(c, door, 0), pages)
	listener := must(api.Listen("127.0.0.1:0", true, site))
	t.Cleanup(func() { drain(); listener.Close(); c.Close() })
	return process{listener.URL, pages.Patterns()}
}

// person has a browser that follows no redirect, and perhaps a token for the API.
type person struct {
	t       *testing.T
	url     string
	bearer  string
	browser *http.Client
}

func (p process) visitor(t *testing.T) person {
	browser := &http.Client{Jar: must(cookiejar.New(nil)), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return person{t: t, url: p.url, browser: browser}
}

// holder signs in with a token, if its right allows that.
func (p process) holder(t *testing.T, name string) person {
	holder := p.visitor(t)
	holder.bearer = secretOf(name)
	holder.send("POST /sign-in", url.Values{"token": {holder.bearer}}.Encode())
	return holder
}

type answer struct {
	status         int
	location, body string
}

// open takes "METHOD /path?query", or a whole address in place of the path.
func (p person) open(request, body string) *http.Response {
	method, address, _ := strings.Cut(request, " ")
	if strings.HasPrefix(address, "/") {
		address = p.url + address
	}
	r := must(http.NewRequestWithContext(p.t.Context(), method, address, strings.NewReader(body)))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if strings.HasPrefix(body, "--part") {
		r.Header.Set("Content-Type", "multipart/form-data; boundary=part")
	}
	if p.bearer != "" {
		r.Header.Set("Authorization", "Bearer "+p.bearer)
	}
	return must(p.browser.Do(r))
}

// send leaves an event stream unread.
func (p person) send(request, body string) answer {
	response := p.open(request, body)
	defer func() { _ = response.Body.Close() }()
	a := answer{status: response.StatusCode, location: response.Header.Get("Location")}
	if response.Header.Get("Content-Type") != "text/event-stream" {
		a.body = string(must(io.ReadAll(response.Body)))
	}
	return a
}

func (p person) expect(request, body string, status int, holds ...string) answer {
	p.t.Helper()
	a := p.send(request, body)
	if a.status != status {
		p.t.Fatalf("%s gave %d, want %d: %.2000s", request, a.status, status, a.body)
	}
	for _, text := range holds {
		if !strings.Contains(a.location+a.body, text) {
			p.t.Errorf("%s lacks %q: %s %.3000s", request, text, a.location, a.body)
		}
	}
	return a
}
