package api

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gavel/gavel/internal/cases/auth"
)

// Site is all that --listen serves. It answers probes at once, and the rest after Serve.
type Site struct {
	Health *Health
	Door   *auth.Door

	parts   atomic.Pointer[parts]
	origins http.CrossOriginProtection
}

type parts struct{ api, console http.Handler }

// Serve opens the API and the console.
func (s *Site) Serve(api, console http.Handler) { s.parts.Store(&parts{api, console}) }

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path := r.URL.Path
	if path == "/metrics" && s.Door.Limited() {
		// They count the cases of every playbook.
		if caller, err := identify(s.Door, r); err != nil || !caller.Unlimited(auth.Reader) {
			writeProblem(w, http.StatusUnauthorized, "some rights here are limited, so metrics need a token that is not: send one, or scrape --metrics-listen")
			return
		}
	}
	if path == "/healthz" || path == "/readyz" || path == "/metrics" {
		s.Health.ServeHTTP(w, r)
		return
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	isAPI := strings.HasPrefix(path, "/v1/") || path == documentPath
	switch served := s.parts.Load(); {
	case s.Door.Open() && !auth.IsLoopback((&url.URL{Host: r.Host}).Hostname()):
		// Another site can point its own name at 127.0.0.1, and would then count as the same origin.
		writeProblem(w, http.StatusForbidden, "without tokens, Gavel answers only to localhost or a loopback address: set GAVEL_TOKENS to use another name")
	case s.Door.Open() && cameThroughProxy(r):
		// A proxy on this machine would make an admin of everyone who reaches the proxy.
		writeProblem(w, http.StatusForbidden, "without tokens, Gavel does not answer through a proxy: set GAVEL_TOKENS")
	case s.origins.Check(r) != nil, fromAnotherSite(r) && (isAPI || r.Header.Get("Sec-Fetch-Mode") != "navigate"):
		writeProblem(w, http.StatusForbidden, "a page of another site cannot call Gavel")
	case served == nil:
		writeProblem(w, http.StatusServiceUnavailable, "Gavel is starting")
	case isAPI:
		served.api.ServeHTTP(w, r)
	default:
		served.console.ServeHTTP(w, r)
	}
}

// fromAnotherSite covers reads too, which could not be seen but would hold a stream or a wait.
func fromAnotherSite(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return site == "cross-site" || site == "same-site"
}

func cameThroughProxy(r *http.Request) bool {
	marks := []string{"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-Ip"}
	return slices.ContainsFunc(marks, func(name string) bool { return r.Header.Get(name) != "" })
}
