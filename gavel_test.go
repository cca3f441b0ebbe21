package gavel_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gavel/gavel"
	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
)

func open(t *testing.T, data, book string, models gavel.Models) *gavel.Gavel {
	t.Helper()
	g := must(gavel.Open(t.Context(), gavel.Options{Data: data, Models: models}))
	t.Cleanup(g.Close)
	must(g.Activate(t.Context(), "testdata/"+book+".yaml"))
	return g
}

func endpoint(t *testing.T, handler http.Handler) model.Config {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return model.Config{URL: server.URL + "/v1", Model: "sim"}
}

var order = gavel.Case{ID: "r-1", Facts: map[string]any{"order_id": "A-7"}}

func TestAFunctionIsATool(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		tools        map[string]gavel.Tool
		result, fail string
	}{
		"that answers": {tools: map[string]gavel.Tool{"delivery": func(_ context.Context, args map[string]any) (string, error) {
			return fmt.Sprint(args["order"], " was delivered"), nil
		}}, result: "A-7 was delivered"},
		"that panics":    {tools: map[string]gavel.Tool{"delivery": func(context.Context, map[string]any) (string, error) { panic("A-7") }}, fail: "the function panicked"},
		"that is absent": {fail: `this process has no function named "delivery"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := open(t, t.TempDir(), "lookup", gavel.Models{Model: endpoint(t, sim.Server{}), Tools: c.tools})
			must(g.Decide(t.Context(), order))
			records := must(g.Records(t.Context(), "lookup", order.ID))
			lookups := records[len(records)-1].Ledger.Lookups
			if len(lookups) != 1 || lookups[0].Result != c.result || !strings.HasPrefix(lookups[0].Error, c.fail) {
				t.Errorf("the look-ups are %+v", lookups)
			}
		})
	}
}

func TestDecidePaysForNothingTwiceAcrossCallsAndRestarts(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	data, models := t.TempDir(), gavel.Models{Model: endpoint(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			calls.Add(1)
		}
		sim.Server{}.ServeHTTP(w, r)
	}))}
	g := open(t, data, "lookup", models)
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() { must(g.Decide(t.Context(), order)) })
	}
	callers.Wait()
	g.Close()
	if _, err := g.Decide(t.Context(), order); !errors.Is(err, gavel.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}

	g = open(t, data, "lookup", models)
	if result := must(g.Decide(t.Context(), order)); result.Status != ledger.Decided || int64(result.Usage.Calls) != calls.Load() {
		t.Errorf("%s with %d calls on record, and %d made", result.Status, result.Usage.Calls, calls.Load())
	}
	if _, err := g.Decide(t.Context(), gavel.Case{ID: order.ID, Facts: map[string]any{"order_id": "B-8"}}); !errors.Is(err, client.ErrConflict) {
		t.Errorf("other content: %v", err)
	}
}

func TestDecideSaysWhenItHasNoModelAndStoresNothing(t *testing.T) {
	t.Parallel()
	g := open(t, t.TempDir(), "lookup", gavel.Models{})
	_, err := g.Decide(t.Context(), order)
	if _, lacking := errors.AsType[*gavel.NoModelError](err); !lacking {
		t.Errorf("with no model: %v", err)
	}
	if _, err := g.Get(t.Context(), "lookup", order.ID); !errors.Is(err, client.ErrNotFound) {
		t.Errorf("the case: %v", err)
	}
}

func TestDecideGivesUpOnARefusedKeyAndLeavesTheCaseResumable(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	g := open(t, data, "lookup", gavel.Models{Model: endpoint(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error": {"message": "no such key"}}`, http.StatusUnauthorized)
	}))})
	_, err := g.Decide(t.Context(), order)
	if _, outage := errors.AsType[*model.Error](err); !outage {
		t.Fatalf("with a refused key: %v", err)
	}
	g.Close()
	g = open(t, data, "lookup", gavel.Models{Model: endpoint(t, sim.Server{})})
	if result := must(g.Decide(t.Context(), order)); result.Status != ledger.Decided {
		t.Errorf("resumed, it is %s", result.Status)
	}
}

func TestASecondProgramOnADirectoryLeavesTheWorkToTheFirstAndThenTakesOver(t *testing.T) {
	t.Parallel()
	data, late := t.TempDir(), map[string]any{"price": 5, "days": 31}
	first := open(t, data, "returns", gavel.Models{})
	must(first.Decide(t.Context(), gavel.Case{ID: "a", Facts: late}))
	second := open(t, data, "returns", gavel.Models{})
	if result := must(second.Decide(t.Context(), gavel.Case{ID: "b", Facts: late})); result.Outcome != "deny" || second.Hosting() {
		t.Errorf("%q, hosting %t", result.Outcome, second.Hosting())
	}
	first.Close()
	if result := must(second.Decide(t.Context(), gavel.Case{ID: "c", Facts: late})); result.Outcome != "deny" || !second.Hosting() {
		t.Errorf("%q, hosting %t", result.Outcome, second.Hosting())
	}
}

func TestSettingsThatCannotWorkAreRefused(t *testing.T) {
	t.Parallel()
	for want, opts := range map[string]gavel.Options{
		"not both":               {NATS: "nats://127.0.0.1:1", Listen: "127.0.0.1:0"},
		"without authentication": {Listen: "0.0.0.0:0"},
		"the reader":             {Models: gavel.Models{Reader: "nobody"}},
		"the default model":      {Models: gavel.Models{Model: model.Config{URL: "http://127.0.0.1:1"}}},
	} {
		opts.Data = t.TempDir()
		if _, err := gavel.Open(t.Context(), opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	if err := open(t, t.TempDir(), "returns", gavel.Models{}).Serve(t.Context(), gavel.Serving{Roles: []ledger.Role{"jugde"}}); err == nil {
		t.Error("a misspelt role was served")
	}
}
