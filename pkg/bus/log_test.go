package bus_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

// step is a record that queues a task for a role, so that different roles give different subjects.
func step(id string, n int, role ledger.Role) ledger.Record {
	return ledger.Record{
		Format: ledger.Format, N: n, Ref: ledger.Ref{Namespace: ledger.Live, Playbook: book, ID: id},
		Ledger: ledger.Ledger{Status: ledger.Running, Pending: []ledger.Task{{Role: role, Queued: n}}},
	}
}

func TestAppendNeedsTheCasesOwnHead(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	_, err := s.bus.Head(s.ctx, key("a"))
	is(t, err, bus.ErrNotFound)

	first := must(s.bus.Append(s.ctx, key("a"), 0, step("a", 0, ledger.Gate)))(t)
	other := must(s.bus.Append(s.ctx, key("b"), 0, step("b", 0, ledger.Gate)))(t)
	second := must(s.bus.Append(s.ctx, key("a"), first.Seq, step("a", 1, ledger.Blue)))(t)
	for _, stale := range []uint64{0, first.Seq, other.Seq, second.Seq + 1} {
		_, err := s.bus.Append(s.ctx, key("a"), stale, step("a", 1, ledger.Red))
		is(t, err, bus.ErrConflict)
	}
	equal(t, "head", s.head("a").Hash, second.Hash)
	equal(t, "refreshed head", refreshed(t, s.bus, first).Hash, second.Hash)
	equal(t, "record 0", must(s.bus.Record(s.ctx, key("a"), 0))(t).Hash, first.Hash)
	for _, n := range []int{-1, 2} {
		_, err := s.bus.Record(s.ctx, key("a"), n)
		is(t, err, bus.ErrNotFound)
	}

	huge := step("a", 2, ledger.Red)
	huge.Engine = strings.Repeat("x", 9<<20)
	_, err = s.bus.Append(s.ctx, key("a"), second.Seq, huge)
	is(t, err, bus.ErrTooLarge)
}

// If a new server words this differently, Refresh still works but reads the head every time.
func (s *site) checkProbe() {
	s.submit("probed", "another")
	head := s.head("probed")
	filter := strings.Join(strings.Split(s.stored("probed")[0].Subject, ".")[:4], ".") + ".>"
	_, err := s.js.Publish(s.ctx, strings.Replace(filter, ">", "probe", 1), nil, jetstream.WithExpectLastSequenceForSubject(math.MaxInt64, filter))
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	if !ok {
		s.t.Fatalf("the probe got %v", err)
	}
	equal(s.t, "the refusal", refusal.Description, fmt.Sprintf("wrong last sequence: %d", head.Seq))
	equal(s.t, "the probe", must(s.bus.Probe(s.ctx, head.Key))(s.t), head.Seq)
	equal(s.t, "messages after probing", len(s.stored("probed")), 1)
}

func TestTheProbesRefusalNamesTheHead(t *testing.T) {
	t.Parallel()
	embedded(t).checkProbe()
}

func TestRacingWritersNeverForkACaseOnThreeReplicas(t *testing.T) {
	t.Parallel()
	s, servers := cluster(t)
	// Processes that start together must agree on one store.
	writers := make([]*bus.Bus, len(servers))
	var starting sync.WaitGroup
	for i, srv := range servers {
		starting.Go(func() {
			var err error
			if writers[i], err = bus.Connect(s.ctx, srv.ClientURL(), bus.Options{Create: true}); err != nil {
				t.Error(err)
			}
		})
	}
	if starting.Wait(); t.Failed() {
		return
	}
	s.open(bus.Options{}).load(testbed.Playbook)
	for _, writer := range writers {
		t.Cleanup(writer.Close)
		equal(t, "store id", writer.StoreID(), s.bus.StoreID())
	}
	s.checkProbe()

	const cases, records = 20, 15
	var racing sync.WaitGroup
	for c := range cases {
		for w, writer := range writers {
			racing.Go(func() {
				id := strconv.Itoa(c)
				for s.ctx.Err() == nil {
					head, err := writer.Head(s.ctx, key(id))
					switch {
					case errors.Is(err, bus.ErrNotFound):
						head.N = -1
					case err != nil:
						continue
					case head.N == records-1:
						return
					}
					next := step(id, head.N+1, ledger.Roles()[w])
					next.Prev = head.Hash
					_, _ = writer.Append(s.ctx, key(id), head.Seq, next)
				}
			})
		}
	}
	s.until("the race is under way", func() bool {
		head, err := s.bus.Head(s.ctx, key("0"))
		return err == nil && head.N >= 3
	})
	leader := slices.IndexFunc(servers, func(srv *server.Server) bool { return srv.JetStreamIsStreamLeader("$G", "GAVEL_LOG_0") })
	if leader >= 0 {
		check(t, servers[leader].JetStreamStepdownStream("$G", "GAVEL_LOG_0"))
	}
	racing.Wait()

	for c := range cases {
		stored, previous := s.stored(strconv.Itoa(c)), ""
		equal(t, "records", len(stored), records)
		for _, record := range s.history(strconv.Itoa(c)) {
			equal(t, "the hash before", record.Prev, previous)
			previous = record.Hash
		}
	}
}

func TestMetersLoseNoUpdateAcrossProcesses(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	var adding sync.WaitGroup
	for _, b := range []*bus.Bus{s.bus, s.connect(bus.Options{})} {
		for range 15 {
			adding.Go(func() {
				if err := b.UpdateMeter(s.ctx, "any name *", func(old []byte) ([]byte, error) { return append(old, 'x'), nil }); err != nil {
					t.Error(err)
				}
			})
		}
	}
	adding.Wait()
	equal(t, "updates", len(s.meter("any name *")), 30)
}

func (s *site) meter(name string) (value string) {
	s.t.Helper()
	onlyReading := errors.New("only reading")
	is(s.t, s.bus.UpdateMeter(s.ctx, name, func(old []byte) ([]byte, error) {
		value = string(old)
		return nil, onlyReading
	}), onlyReading)
	return value
}

func TestOnlyActivateReplacesAnActivePlaybook(t *testing.T) {
	t.Parallel()
	s := emptyDir(t).open(bus.Options{})
	equal(t, "at first", len(must(s.bus.ActivePlaybooks(s.ctx))(t)), 0)
	check(t, s.bus.ActivateFirst(s.ctx, "a", "1"))
	check(t, s.bus.ActivateFirst(s.ctx, "a", "2"))
	check(t, s.bus.ActivateFirst(s.ctx, "b", "1"))
	check(t, s.bus.Activate(s.ctx, "b", "3"))
	equal(t, "active", fmt.Sprint(must(s.bus.ActivePlaybooks(s.ctx))(t)), "map[a:1 b:3]")
	_, err := s.bus.Playbook(s.ctx, "unknown")
	is(t, err, bus.ErrNotFound)
}

func TestAPausedRoleGetsNoTasksUntilItIsResumed(t *testing.T) {
	t.Parallel()
	s := emptyDir(t).open(bus.Options{Streams: 3}).load(testbed.Playbook)
	check(t, s.bus.SetPaused(s.ctx, ledger.Red, true))
	s.work()
	ids := []string{"a", "b", "c", "d"}
	s.submit(ids...)
	s.until("every case waits for red, who is asking for work", func() bool {
		red := s.backlog("red")
		return red.Waiting == len(ids) && red.Pulls > 0
	})
	if red := s.backlog("red"); !red.Paused || red.Taken != 0 || red.Oldest.IsZero() {
		t.Errorf("red's backlog is %+v", red)
	}
	check(t, s.bus.SetPaused(s.ctx, ledger.Red, false))
	for _, id := range ids {
		s.decidedOnce(id)
	}
	s.drain("red")
	if red := s.backlog("red"); red.Paused || !red.Oldest.IsZero() {
		t.Errorf("red's backlog is %+v", red)
	}
}
