package cli

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	// asGavel makes the test binary run main.
	asGavel = "TEST_BINARY_IS_GAVEL"
	// debateCalls is the simulator's debate: two rounds, the facts and two rulings.
	debateCalls = 8
	longEnough  = 2 * time.Minute
)

func TestMain(m *testing.M) {
	if os.Getenv(asGavel) != "" {
		os.Exit(Main())
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GAVEL_") {
			_ = os.Unsetenv(name)
		}
	}
	completionPatience = longEnough
	// These tests mostly wait. The command line is parsed later, and so still wins.
	_ = flag.Set("test.parallel", "6")
	os.Exit(m.Run())
}

// desk is one user's directory, with a playbook and a model whose calls are logged.
type desk struct {
	*testing.T
	dir, data, book, url string

	mu     sync.Mutex
	steps  []string
	script func(*sim.Call)
	// front, if set, may answer a completion request in the simulator's place.
	front func(http.ResponseWriter, *http.Request) (answered bool)
}

func newDesk(t *testing.T) *desk {
	t.Parallel()
	d := &desk{T: t, dir: t.TempDir()}
	d.data = filepath.Join(d.dir, "data")
	d.write("policy.md", testbed.Policy)
	d.book = d.write("kettle.yaml", testbed.Playbook)
	server := httptest.NewServer(http.HandlerFunc(d.serveModel))
	t.Cleanup(server.Close)
	d.url = server.URL + "/v1"
	return d
}

func (d *desk) serveModel(w http.ResponseWriter, r *http.Request) {
	d.mu.Lock()
	script, front := d.script, d.front
	completion := r.Method == http.MethodPost
	if completion {
		d.steps = append(d.steps, r.Header.Get("X-Gavel-Step"))
	}
	d.mu.Unlock()
	if !completion || front == nil || !front(w, r) {
		sim.Server{Script: script}.ServeHTTP(w, r)
	}
}

func (d *desk) setScript(script func(*sim.Call)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.script = script
}

func (d *desk) setFront(front func(http.ResponseWriter, *http.Request) bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.front = front
}

// calls returns the X-Gavel-Step of every completion request so far.
func (d *desk) calls() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.steps)
}

func (d *desk) wantCalls(want int) {
	d.Helper()
	if got := len(d.calls()); got != want {
		d.Fatalf("the model got %d calls, want %d", got, want)
	}
}

// hold keeps a role's calls waiting until release. Each call is announced on arrived.
func (d *desk) hold(role string) (arrived <-chan string, release func()) {
	steps, open := make(chan string, 100), make(chan struct{})
	d.setScript(func(call *sim.Call) {
		if call.Role == role {
			steps <- call.Step
			select {
			case <-open:
			case <-call.Gone:
			}
		}
	})
	return steps, sync.OnceFunc(func() { close(open) })
}

// refuse has red's calls about some cases rejected, which fails those cases.
func (d *desk) refuse(ids ...string) {
	d.setScript(func(call *sim.Call) {
		if call.Role == "red" && slices.ContainsFunc(ids, func(id string) bool { return strings.Contains(call.Prompt, "order-"+id) }) {
			call.Status, call.Text = http.StatusBadRequest, new(`{"error": {"message": "no"}}`)
		}
	})
}

func (d *desk) write(name, content string) string {
	d.Helper()
	path := filepath.Join(d.dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		d.Fatal(err)
	}
	return path
}

// kettle is one case as a line. An id that starts with "blocked" lacks the hard field.
func kettle(id string) string {
	c := ledger.Case{ID: id, Facts: map[string]any{"order_id": "order-" + id}, Metadata: map[string]any{"customer": "customer-" + id[:1]}}
	if strings.HasPrefix(id, "blocked") {
		c.Facts = nil
	}
	line, _ := json.Marshal(c)
	return string(line) + "\n"
}

func (d *desk) cases(ids ...string) string {
	var lines strings.Builder
	for _, id := range ids {
		lines.WriteString(kettle(id))
	}
	return d.write(strings.Join(ids, "+")+".jsonl", lines.String())
}

// working adds the playbook and the model to a command.
func (d *desk) working(args ...string) []string {
	return append([]string{args[0], "--playbook", d.book, "--model-url", d.url, "--model", "sim"}, args[1:]...)
}

func (d *desk) decide(args ...string) output {
	return d.gavel(d.working(append([]string{"decide"}, args...)...)...)
}

// gavel runs a command inside this process, on the desk's data directory unless it names a store.
func (d *desk) gavel(args ...string) output {
	ctx, cancel := context.WithTimeout(d.Context(), longEnough)
	defer cancel()
	var stdout, stderr transcript
	code := run(ctx, d.located(args), &stdout, &stderr)
	return output{d.T, args, code, stdout.String(), stderr.String()}
}

func (d *desk) located(args []string) []string {
	if slices.Contains(args, "--data") || slices.Contains(args, "--nats") {
		return args
	}
	return append(slices.Clone(args), "--data", d.data)
}

func (d *desk) wantNoDataDirectory() {
	d.Helper()
	if _, err := os.Stat(d.data); err == nil {
		d.Fatal("a data directory was made")
	}
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(longEnough):
		t.Fatal("nothing arrived")
	}
	return value
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (d *desk) read(path string) string { return string(must(os.ReadFile(path))) }
