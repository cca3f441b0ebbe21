package tools

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gavel/gavel/pkg/gate"
)

func TestBadArgumentsNeverReachTheServer(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		echoURI(w, r)
	})
	box, spec := newBox(t), get(base+"/?id={id}&on={on}&via={via}", "id", "on:date")
	spec.Args["via"] = Arg{Field: gate.Field{Type: "enum", Values: []string{"post", "van"}, Default: "post"}}

	for want, args := range map[string]values{
		`no argument "host"`:                {"id": "a", "on": "2026-03-04", "host": "b"},
		"argument id: a value is missing":   {"on": "2026-03-04"},
		"argument id: it must be a single":  {"id": []string{"a"}, "on": "2026-03-04"},
		"argument id: it is over the limit": {"id": strings.Repeat("a", 1025), "on": "2026-03-04"},
		"argument id: it is not UTF-8":      {"id": "a\x00b", "on": "2026-03-04"},
		`argument on: "soon"`:               {"id": "a", "on": "soon"},
		"is not one of post, van":           {"id": "a", "on": "2026-03-04", "via": "air"},
	} {
		wantError(t, box, spec, args, want)
	}
	wantError(t, box, get(base+"/{id}"), nil, "declared wrongly")
	if n := requests.Load(); n != 0 {
		t.Errorf("the server got %d requests", n)
	}
	wantText(t, box, spec, values{"id": 7, "on": "4 March 2026"}, "/?id=7&on=2026-03-04&via=post")

	spec.Args["on"] = Arg{Field: gate.Field{Type: "date"}, From: "born"}
	wantError(t, box, spec, values{"id": "a", "on": token}, "the fact born is missing or is not a valid date")
}

func TestCallsInFlightEndWithTheirContextOrTheBox(t *testing.T) {
	t.Parallel()
	arrived := make(chan struct{})
	spec := get(serve(t, func(_ http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		<-r.Context().Done()
	}))
	var box Box

	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-arrived; cancel() }()
	if _, err := box.Call(ctx, spec, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}

	go func() { <-arrived; box.Close() }()
	wantError(t, &box, spec, nil, "closed")
	wantError(t, &box, spec, nil, "closed")
	box.Close()
}

func TestOneHostGetsABoundedNumberOfConnections(t *testing.T) {
	t.Parallel()
	var (
		inFlight atomic.Int32
		release  = make(chan struct{})
		calls    sync.WaitGroup
	)
	box, spec := newBox(t), get(serve(t, func(http.ResponseWriter, *http.Request) {
		if inFlight.Add(1) <= maxConns {
			<-release
		}
	}))
	for range maxConns {
		calls.Go(func() { wantText(t, box, spec, nil, "no content") })
	}
	eventually(t, "every connection is busy", func() bool { return inFlight.Load() == maxConns })
	wantError(t, box, hurried(spec), nil, "no answer within")
	close(release)
	calls.Wait()
}
