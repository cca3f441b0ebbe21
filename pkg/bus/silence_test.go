package bus_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

type mutable struct {
	io.Writer
	mute *atomic.Bool
}

func (m mutable) Write(data []byte) (int, error) {
	if m.mute.Load() {
		return len(data), nil
	}
	return m.Writer.Write(data)
}

// proxy passes one connection on to address, and drops its requests once mute is set.
func proxy(t *testing.T, address string, mute *atomic.Bool) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	server := must(net.Dial("tcp", address))(t)
	t.Cleanup(func() { _, _ = listener.Close(), server.Close() })
	go func() {
		if client, err := listener.Accept(); err == nil {
			go func() { _, _ = io.Copy(mutable{server, mute}, client) }()
			_, _ = io.Copy(client, server)
			_ = client.Close()
		}
	}()
	return listener.Addr().String()
}

func TestALostRequestDoesNotWaitForTheCallersDeadline(t *testing.T) {
	t.Parallel()
	s, srv := outside(t, nil)
	var mute atomic.Bool
	s.url = proxy(t, srv.Addr().String(), &mute)
	b, ctx := s.connect(bus.Options{}), s.ctx
	failure := func(_ any, err error) error { return err }
	tombstone := bus.Entry{Key: key("a"), Record: ledger.Record{Ledger: ledger.Ledger{Status: ledger.Erased}}}

	mute.Store(true)
	var calls sync.WaitGroup
	for name, call := range map[string]func() error{
		"Ping":            func() error { return b.Ping(ctx) },
		"Head":            func() error { return failure(b.Head(ctx, key("a"))) },
		"Append":          func() error { return failure(b.Append(ctx, key("a"), 0, step("a", 0, ledger.Gate))) },
		"Open":            func() error { return b.Open(ctx, key("a"), step("a", 0, ledger.Gate)) },
		"Reject":          func() error { return b.Reject(ctx, ledger.Result{}, "1") },
		"Scrub":           func() error { return b.Scrub(ctx, tombstone) },
		"EraseRejections": func() error { return failure(b.EraseRejections(ctx, nil)) },
		"Backlogs":        func() error { return failure(b.Backlogs(ctx)) },
		"SetPaused":       func() error { return b.SetPaused(ctx, ledger.Red, true) },
		"Changes":         func() error { return b.Changes(ctx, nil, nil) },
		"Subscribe":       func() error { return b.Subscribe(ctx, bus.Subscription{}, nil) },
		"UpdateMeter":     func() error { return b.UpdateMeter(ctx, "a", nil) },
		"Activate":        func() error { return b.Activate(ctx, "a", "1") },
		"ActivateFirst":   func() error { return b.ActivateFirst(ctx, "a", "1") },
		"ActivePlaybooks": func() error { return failure(b.ActivePlaybooks(ctx)) },
		"Backup":          func() error { return failure(b.Backup(ctx, io.Discard)) },
	} {
		calls.Go(func() {
			if err := call(); err == nil || ctx.Err() != nil || bus.Lasting(err) {
				t.Errorf("%s returned %v, with the caller's context at %v", name, err, ctx.Err())
			}
		})
	}
	calls.Wait()
}

// severing ends its connection at the first request after cut is set.
type severing struct {
	net.Conn
	cut *atomic.Bool
}

func (s severing) Write(data []byte) (int, error) {
	if bytes.Contains(data, []byte("$JS.API")) && s.cut.CompareAndSwap(true, false) {
		return 0, errors.Join(net.ErrClosed, s.Close())
	}
	return s.Conn.Write(data)
}

func TestSubscribingOutlastsARequestLostWithItsConnection(t *testing.T) {
	t.Parallel()
	s, srv := outside(t, nil)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = listener.Close() })
	var cut atomic.Bool
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := net.Dial("tcp", srv.Addr().String()); err == nil {
				go func() { _, _ = io.Copy(severing{server, &cut}, client) }()
				go func() { _, _ = io.Copy(client, server); _ = client.Close() }()
			}
		}
	}()
	s.url = listener.Addr().String()
	b := s.connect(bus.Options{})
	if err := b.Reject(s.ctx, ledger.Result{}, "1"); err != nil {
		t.Fatal(err)
	}

	cut.Store(true)
	arrived := errors.New("the event arrived")
	if err := b.Subscribe(s.ctx, bus.Subscription{From: 1, Durable: "audit"}, func(bus.Event) error { return arrived }); !errors.Is(err, arrived) || cut.Load() {
		t.Errorf("got %v", err)
	}
}

func TestRequestsToASlowLogWaitInTheProcess(t *testing.T) {
	t.Parallel()
	s, srv := outside(t, nil)
	var mute atomic.Bool
	s.url = proxy(t, srv.Addr().String(), &mute)
	b := s.connect(bus.Options{})
	mute.Store(true)
	before := b.Sent()
	ctx, cancel := context.WithTimeout(s.ctx, 2*time.Second)
	defer cancel()
	var calls sync.WaitGroup
	for range bus.LaneWidth {
		calls.Go(func() { _, _ = b.Head(ctx, key("a")) })
		calls.Go(func() { _, _ = b.Append(ctx, key("a"), 0, step("a", 0, ledger.Gate)) })
	}
	time.Sleep(time.Second)
	if sent := b.Sent() - before; sent == 0 || sent > bus.LaneWidth+1 { // One more looks up the playbook's queues.
		t.Errorf("%d requests were sent", sent)
	}
	calls.Wait()
}
