package bus_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/internal/store/archive"
	"github.com/gavel/gavel/internal/store/server"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/roles"
)

const book = "kettle"

// site is a NATS server or cluster, with a plain client's view of it and, once opened, a store.
type site struct {
	t   *testing.T
	ctx context.Context
	url string
	js  jetstream.JetStream
	// path holds every server's files.
	path string
	// dir is set for an embedded server.
	dir *server.Dir
	// database is the URL of a PostgreSQL database, if the site has one.
	database string

	bus    *bus.Bus
	client *client.Client
}

func newSite(t *testing.T) *site {
	ctx, cancel := context.WithTimeout(t.Context(), 80*time.Second)
	t.Cleanup(cancel)
	return &site{t: t, ctx: ctx, path: t.TempDir()}
}

// emptyDir is a data directory in which nothing has run.
func emptyDir(t *testing.T) *site {
	s := newSite(t)
	s.useDir()
	return s
}

const dirToken = "a-token"

func (s *site) useDir() {
	s.dir = must(server.OpenDir(s.path, zerolog.Nop()))(s.t)
	s.t.Cleanup(s.dir.Close)
	check(s.t, s.dir.Listen("127.0.0.1:0", dirToken))
}

// embedded is a store with the kettle playbook and no workers.
func embedded(t *testing.T) *site { return emptyDir(t).open(bus.Options{}).load(testbed.Playbook) }

func (s *site) tryConnect(opts bus.Options) (*bus.Bus, error) {
	if s.dir != nil {
		return s.dir.Connect(s.ctx, opts)
	}
	opts.Create = true
	return bus.Connect(s.ctx, s.url, s.withDatabase(opts))
}

func (s *site) withDatabase(opts bus.Options) bus.Options {
	if s.database != "" {
		db := must(archive.Open(s.ctx, s.database))(s.t)
		s.t.Cleanup(db.Close)
		opts.Archive = db
	}
	return opts
}

func (s *site) connect(opts bus.Options) *bus.Bus {
	s.t.Helper()
	b := must(s.tryConnect(opts))(s.t)
	s.t.Cleanup(b.Close)
	return b
}

func (s *site) open(opts bus.Options) *site {
	s.t.Helper()
	s.bus = s.connect(opts)
	s.client = client.New(s.bus)
	s.plainClient()
	return s
}

func (s *site) plainClient() {
	s.t.Helper()
	if s.dir != nil {
		s.url = "nats://" + dirToken + "@" + s.dir.Address()
	}
	conn := must(nats.Connect(s.url))(s.t)
	s.t.Cleanup(conn.Close)
	s.js = must(jetstream.New(conn))(s.t)
}

func (s *site) load(yaml string) *site {
	s.t.Helper()
	must(playbooks.New(s.bus).Add(s.ctx, testbed.LoadPlaybook(s.t, yaml, nil), true))(s.t)
	return s
}

// work runs every role on the simulator, on a connection of its own, until stop is called.
func (s *site) work(changes ...func(*worker.Options)) (stop func()) {
	s.t.Helper()
	endpoint := httptest.NewServer(sim.Server{})
	opts := worker.Options{
		Roles: ledger.Roles(), Concurrency: 4, Drain: time.Minute, Log: zerolog.New(s.t.Output()).Level(zerolog.WarnLevel),
		Runner: roles.Runner{Client: model.NewClient(model.Options{}), Default: model.Config{URL: endpoint.URL + "/v1", Model: "sim"}},
	}
	for _, change := range changes {
		change(&opts)
	}
	b := s.connect(bus.Options{Log: opts.Log})
	halt := s.background(func(ctx context.Context) { worker.Run(ctx, b, opts) })
	stop = func() {
		halt()
		b.Close()
		endpoint.Close()
	}
	s.t.Cleanup(stop)
	return stop
}

func archiving(opts *worker.Options) { opts.ArchiveAfter = time.Nanosecond }

func only(roles ...ledger.Role) func(*worker.Options) {
	return func(opts *worker.Options) { opts.Roles = roles }
}

func (s *site) background(run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(s.ctx)
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	s.t.Cleanup(stop)
	return stop
}

func key(id string) string { return ledger.Ref{Namespace: ledger.Live, Playbook: book, ID: id}.Key() }

func (s *site) submit(ids ...string) {
	s.t.Helper()
	for _, id := range ids {
		must(s.client.Submit(s.ctx, testbed.Kettle(id)))(s.t)
	}
}

// produce submits as a producer does.
func (s *site) produce(c ledger.Case) error {
	_, err := s.js.Publish(s.ctx, "gavel.submit", must(json.Marshal(c))(s.t))
	return err
}

func (s *site) await(id string, want ledger.Status) ledger.Result {
	s.t.Helper()
	s.until(id+" is stored", func() bool {
		_, err := s.bus.Head(s.ctx, key(id))
		return err == nil
	})
	result := must(s.client.Await(s.ctx, book, id))(s.t)
	if result.Status != want {
		s.t.Fatalf("%s is %s %v, want %s", id, result.Status, result.Reasons, want)
	}
	return result
}

func (s *site) head(id string) bus.Entry {
	s.t.Helper()
	return must(s.bus.Head(s.ctx, key(id)))(s.t)
}

func (s *site) history(id string) []bus.Entry {
	s.t.Helper()
	return must(s.bus.History(s.ctx, s.head(id)))(s.t)
}

func (s *site) until(what string, done func() bool) {
	s.t.Helper()
	for !done() {
		if bus.Sleep(s.ctx, 20*time.Millisecond) != nil {
			s.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (s *site) backlog(queue string) bus.Backlog {
	s.t.Helper()
	backlogs := must(s.bus.Backlogs(s.ctx))(s.t)
	return backlogs[slices.IndexFunc(backlogs, func(b bus.Backlog) bool { return b.Queue == queue })]
}

func (s *site) drain(queues ...string) {
	s.t.Helper()
	for _, queue := range queues {
		s.until(queue+" is empty", func() bool {
			backlog := s.backlog(queue)
			// A queue's count can lag behind a message that has just been stored.
			return backlog.Waiting+backlog.Taken == 0 && (queue != "intake" || len(s.messages("GAVEL_SUBMIT", ">")) == 0)
		})
	}
}

func (s *site) messages(stream, filter string) (all []*jetstream.RawStreamMsg) {
	s.t.Helper()
	handle := must(s.js.Stream(s.ctx, stream))(s.t)
	for seq := uint64(1); ; {
		msg, err := handle.GetMsg(s.ctx, seq, jetstream.WithGetMsgSubject(filter))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return all
		}
		check(s.t, err)
		all, seq = append(all, msg), msg.Sequence+1
	}
}

// events takes * for either argument.
func (s *site) events(event ledger.EventType, key string) []*jetstream.RawStreamMsg {
	s.t.Helper()
	return s.messages("GAVEL_EVENTS", "gavel.events."+string(event)+".*."+key+".*")
}

// stored is all that a one-stream log holds of a case, seats included.
func (s *site) stored(id string) []*jetstream.RawStreamMsg {
	s.t.Helper()
	return s.messages("GAVEL_LOG_0", "gavel.*.*."+key(id)+".>")
}

// filesWith lists the files that hold some text.
func (s *site) filesWith(text string) (files []string) {
	s.t.Helper()
	check(s.t, filepath.WalkDir(s.path, func(path string, entry fs.DirEntry, err error) error {
		var data []byte
		if err == nil && !entry.IsDir() {
			data, err = os.ReadFile(path) //nolint:gosec // the test's own directory
		}
		if bytes.Contains(data, []byte(text)) {
			files = append(files, filepath.ToSlash(strings.TrimPrefix(path, s.path)))
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}))
	return files
}

// marked is a case whose id, text and metadata all hold a random marker.
func marked() (c ledger.Case, marker string) {
	marker = rand.Text()
	c = testbed.Kettle("id-" + marker)
	c.Facts["order_id"], c.Metadata = marker, map[string]any{"customer": marker}
	c.Evidence[0].Text = marker + " " + c.Evidence[0].Text
	return c, marker
}

func resultOf(t *testing.T, msg *jetstream.RawStreamMsg) (result ledger.Result) {
	t.Helper()
	check(t, json.Unmarshal(msg.Data, &result))
	return result
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func refused(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got error %v, want %v", err, want)
	}
}

// ballast fills the log with parked cases that do not compress.
func (s *site) ballast(size int) {
	s.t.Helper()
	for ; size > 0; size -= 256 << 10 {
		noise := make([]byte, 256<<10)
		_, _ = rand.Read(noise)
		ref := ledger.Ref{Namespace: "ballast", Playbook: book, ID: rand.Text()}
		must(s.bus.Append(s.ctx, ref.Key(), 0, ledger.Record{
			Format: ledger.Format, Ref: ref, Case: &ledger.Case{ID: ref.ID, Facts: map[string]any{"noise": noise}},
			Ledger: ledger.Ledger{Status: ledger.NeedsInfo},
		}))(s.t)
	}
}
