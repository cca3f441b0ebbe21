package bus_test

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

func TestIntakeYieldsAfterAFault(t *testing.T) {
	t.Parallel()
	for troubled, want := range map[bool]int32{false: 16, true: 2} {
		s := embedded(t)
		for i := range 20 {
			check(t, s.produce(testbed.Kettle(fmt.Sprint(i))))
		}
		if troubled {
			s.bus.NoteTrouble()
		}
		var inHand atomic.Int32
		stop := s.background(func(ctx context.Context) {
			s.bus.ServeIntake(ctx, bus.Shift{Work: ctx, Slots: 16}, func(bus.Submission) func(context.Context) error {
				inHand.Add(1)
				return func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
			})
		})
		s.until("the slots are full", func() bool { return inHand.Load() >= want })
		time.Sleep(200 * time.Millisecond)
		equal(t, "submissions in hand", inHand.Load(), want)
		stop()
	}
}

func TestAQueueDoesNotWaitOutAPullThatWentDownWithTheServer(t *testing.T) {
	t.Parallel()
	s, srv := outside(t, nil)
	s.open(bus.Options{}).load(testbed.Playbook)
	var taken atomic.Bool
	s.background(func(ctx context.Context) {
		s.bus.ServeRole(ctx, ledger.Gate, bus.Shift{Work: ctx, Slots: 1}, func(context.Context, bus.Delivery) error { taken.Store(true); return nil })
	})
	s.until("a pull waits", func() bool {
		return must(s.js.Consumer(s.ctx, "GAVEL_LOG_0", "gate"))(t).CachedInfo().NumWaiting > 0
	})
	pulled := time.Now()
	// The pull hears nothing of the shutdown, as in a crash.
	for _, conn := range must(srv.Connz(nil))(t).Conns {
		check(t, srv.DisconnectClientByID(conn.Cid))
	}
	address, _ := srv.Addr().(*net.TCPAddr)
	srv.Shutdown()
	srv.WaitForShutdown()
	s.startServer("n0", func(opts *server.Options) { opts.Port = address.Port })
	must(s.client.Submit(s.ctx, testbed.Kettle("a")))(t)
	s.until("the task is taken", taken.Load)
	if waited := time.Since(pulled); waited > 8*time.Second {
		t.Errorf("it waited %s", waited)
	}
}

func TestClusterReadThatWasLostIsRepeatedAtAnElection(t *testing.T) {
	t.Parallel()
	s, servers := cluster(t)
	s.open(bus.Options{}).load(testbed.Playbook)
	must(s.client.Submit(s.ctx, testbed.Kettle("a")))(t)
	var mute atomic.Bool
	s.url = proxy(t, servers[0].Addr().String(), &mute)
	b := s.connect(bus.Options{})

	mute.Store(true)
	before, read := b.Sent(), make(chan error, 1)
	go func() { _, err := b.RouteHead(s.ctx, key("a")); read <- err }()
	s.until("the read is sent", func() bool { return b.Sent() > before })
	time.Sleep(200 * time.Millisecond)
	mute.Store(false)
	must(s.js.Conn().RequestWithContext(s.ctx, "$JS.API.STREAM.LEADER.STEPDOWN.GAVEL_LOG_0", nil))(t)
	check(t, <-read)
}

func TestTheKeysThatEveryWriteNeedsCostOneReadASecond(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	for i := range 10 {
		check(t, s.bus.NoteDeadline(s.ctx, fmt.Sprint("book", i)))
	}
	other := s.connect(bus.Options{})
	had := func(playbook string) bool { return must(other.HadDeadline(s.ctx, playbook))(t) }
	equal(t, "a deadline", had("book9"), true)
	time.Sleep(1100 * time.Millisecond)
	before := other.Sent()
	equal(t, "a deadline", had("late"), false)
	equal(t, "requests", other.Sent()-before, 1)

	check(t, s.bus.NoteDeadline(s.ctx, "late"))
	s.until("the new key is seen", func() bool { return had("late") })
}
