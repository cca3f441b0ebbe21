package bus_test

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/store/server"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

// neighbour stands for another process on the same data directory: a lock belongs to an open file.
func (s *site) neighbour() *site {
	other := &site{t: s.t, ctx: s.ctx, path: s.path}
	other.useDir()
	return other
}

func TestOthersConnectToTheOwnerAndOneTakesOverWhenItLeaves(t *testing.T) {
	t.Parallel()
	owner := emptyDir(t)
	equal(t, "a store at first", server.HoldsStore(owner.path), false)
	owner.open(bus.Options{}).load(testbed.Playbook).submit("a")
	equal(t, "a store", server.HoldsStore(owner.path), true)
	guests := []*site{owner.neighbour().open(bus.Options{}), owner.neighbour().open(bus.Options{})}
	equal(t, "the guest's server", guests[0].dir.Address(), owner.dir.Address())

	owner.bus.Close()
	owner.dir.Close()
	guests[0].submit("b")
	for _, id := range []string{"a", "b"} {
		equal(t, id, must(guests[1].client.Get(owner.ctx, book, id))(t).Status, ledger.Running)
	}
	equal(t, "the new server", guests[0].dir.Address(), guests[1].dir.Address())
}

func TestAPassingOwnerHandsTheDirectoryToAHost(t *testing.T) {
	t.Parallel()
	watcher := embedded(t)
	watcher.submit("a")
	verdicts := make(chan bus.Event, 1)
	watcher.background(func(ctx context.Context) {
		_ = watcher.bus.Subscribe(ctx, bus.Subscription{From: 1, Types: []ledger.EventType{ledger.EventVerdict}}, func(event bus.Event) error {
			verdicts <- event
			return nil
		})
	})
	events := must(watcher.js.Stream(watcher.ctx, "GAVEL_EVENTS"))(t)
	watcher.until("it is subscribed", func() bool { return must(events.Info(watcher.ctx))(t).State.Consumers == 1 })

	host := watcher.neighbour()
	equal(t, "hosting", must(host.dir.Host(host.ctx))(t), true)
	equal(t, "hosted, to the watcher", watcher.dir.Hosted(), true)
	equal(t, "hosted, to the host", host.dir.Hosted(), false)
	brief, cancel := context.WithTimeout(host.ctx, 100*time.Millisecond)
	defer cancel()
	equal(t, "a second host", must(watcher.neighbour().dir.Host(brief))(t), false)

	host.open(bus.Options{}).work()
	select {
	case <-verdicts:
	case <-host.ctx.Done():
		t.Fatal("the watcher's subscription did not follow the directory")
	}
	equal(t, "the watcher's server", watcher.dir.Address(), host.dir.Address())
}

func TestTheNoteOfAKilledOwnerIsIgnored(t *testing.T) {
	t.Parallel()
	first := embedded(t)
	first.submit("a")
	note := filepath.Join(first.path, "owner.json")
	equal(t, "the note's mode", must(os.Stat(note))(t).Mode().Perm(), 0o600)
	left := must(os.ReadFile(note))(t)
	first.bus.Close()
	first.dir.Close()
	check(t, os.WriteFile(note, left, 0o600))
	equal(t, "the case", first.neighbour().open(bus.Options{}).head("a").ID, "a")
}

func TestThePrivateServerNeedsItsToken(t *testing.T) {
	t.Parallel()
	dir := must(server.OpenDir(t.TempDir(), zerolog.Nop()))(t)
	defer dir.Close()
	defer must(dir.Connect(t.Context(), bus.Options{}))(t).Close()
	_, err := nats.Connect(dir.Address())
	refused(t, err, "Authorization Violation")
}

func TestAnOpenAddressWithoutATokenIsRefusedBeforeAnythingStarts(t *testing.T) {
	t.Parallel()
	s := emptyDir(t)
	for _, address := range []string{"0.0.0.0:0", ":0", "[::]:0"} {
		refused(t, s.dir.Listen(address, ""), "without authentication")
	}
	equal(t, "files", len(must(os.ReadDir(s.path))(t)), 0)
	refused(t, s.dir.Listen("127.0.0.1", ""), "missing port")
	check(t, s.dir.Listen("127.0.0.1:0", ""))
}

func TestAPortInUseIsReported(t *testing.T) {
	t.Parallel()
	taken := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer func() { check(t, taken.Close()) }()
	s := emptyDir(t)
	check(t, s.dir.Listen(taken.Addr().String(), dirToken))
	s.refusesAtOnce(bus.Options{}, "did not start")
	s.neighbour().open(bus.Options{})
}
