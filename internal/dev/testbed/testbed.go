// Package testbed runs a whole Gavel inside a test: an embedded NATS server, a
// scripted model with a call log, a playbook, and workers with a connection each.
// Everything stops when the test ends.
package testbed

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/store/server"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/playbook"
)

// patience bounds one test's waiting. It is long, for loaded machines.
const patience = 2 * time.Minute

// Options describes a bed. The zero value is the kettle playbook, the
// simulator's own answers and one worker.
type Options struct {
	// Playbook is YAML, in which $MODEL_URL stands for the scripted model's URL.
	Playbook string
	// Files lie beside the playbook. policy.md defaults to Policy.
	Files map[string]string
	// Script may change each of the simulator's answers. It runs on many goroutines.
	Script func(*sim.Call)
	// Workers is how many to start: one if zero, and none if negative.
	Workers int
}

// Bed is a running Gavel. Its methods fail the test on an error, so call them
// from the test's own goroutine.
type Bed struct {
	// Ctx ends with the test, or when it has waited too long.
	Ctx    context.Context
	Dir    *server.Dir
	Bus    *bus.Bus
	Client *client.Client
	// Book is the playbook that was loaded last.
	Book *playbook.Playbook
	// Path is the data directory, and ModelURL the scripted model's base URL.
	Path, ModelURL string
	// NATSURL reaches the embedded server, token included.
	NATSURL string

	t   testing.TB
	log zerolog.Logger

	mu    sync.Mutex
	calls Calls
	logs  strings.Builder
}

// New starts a bed.
func New(t testing.TB, opts Options) *Bed {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	b := &Bed{Ctx: ctx, Path: t.TempDir(), t: t}
	b.log = zerolog.New(logWriter{b})
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("calls: %v\nlogs:\n%s", b.Calls().Roles(), b.Logs())
		}
	})

	endpoint := httptest.NewServer(sim.Server{Script: func(call *sim.Call) {
		b.record(call)
		if opts.Script != nil {
			opts.Script(call)
		}
	}})
	t.Cleanup(endpoint.Close)
	b.ModelURL = endpoint.URL + "/v1"

	b.Dir = must(server.OpenDir(b.Path, b.log))(t)
	t.Cleanup(b.Dir.Close)
	token := rand.Text()
	if err := b.Dir.Listen("127.0.0.1:0", token); err != nil {
		t.Fatal(err)
	}
	b.Bus = b.Connect()
	t.Cleanup(b.Bus.ShareArchive())
	b.NATSURL = "nats://" + token + "@" + b.Dir.Address()
	b.Client = client.New(b.Bus)
	b.Load(cmp.Or(opts.Playbook, Playbook), opts.Files)
	for range cmp.Or(opts.Workers, 1) {
		b.StartWorker()
	}
	return b
}

// Connect opens another connection to the store, as another process would.
func (b *Bed) Connect() *bus.Bus {
	b.t.Helper()
	connection := must(b.Dir.Connect(b.Ctx, bus.Options{Log: b.log}))(b.t)
	b.t.Cleanup(connection.Close)
	return connection
}

// Load stores a playbook, makes it the active one of its name, and sets Book.
func (b *Bed) Load(yaml string, files map[string]string) *playbook.Playbook {
	b.t.Helper()
	b.Book = LoadPlaybook(b.t, strings.ReplaceAll(yaml, "$MODEL_URL", b.ModelURL), files)
	must(playbooks.New(b.Bus).Add(b.Ctx, b.Book, true))(b.t)
	// A client remembers the active version for a moment.
	b.Client = client.New(b.Bus)
	return b.Book
}

// LoadPlaybook reads a playbook from text, with no server. policy.md defaults to Policy.
func LoadPlaybook(t testing.TB, yaml string, files map[string]string) *playbook.Playbook {
	t.Helper()
	dir := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("playbook.yaml", yaml)
	write("policy.md", Policy)
	for name, text := range files {
		write(name, text)
	}
	return must(playbook.Load(filepath.Join(dir, "playbook.yaml")))(t)
}

// Logs returns all that the server, the connections and the workers have logged, at every level.
func (b *Bed) Logs() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.logs.String()
}

type logWriter struct{ *Bed }

func (w logWriter) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.logs.Write(line)
}

// Until returns once done reports true. It is for states that have no signal of their own.
func (b *Bed) Until(what string, done func() bool) {
	b.t.Helper()
	for !done() {
		if bus.Sleep(b.Ctx, 10*time.Millisecond) != nil {
			b.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}
