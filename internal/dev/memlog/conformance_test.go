package memlog_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/cases/verify"
	"github.com/gavel/gavel/internal/dev/memlog"
	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/roles"
)

const (
	logStream = "GAVEL_LOG_0"
	caseA     = "gavel.log.0.a.>"
)

// store is one side of the suite.
type store struct {
	*testing.T
	bus.Broker
	bus *bus.Bus
	ctx context.Context
}

// What the simulation proves holds of NATS only as far as the two behave alike.
func TestTheMemoryLogBehavesAsNATSDoes(t *testing.T) {
	brokers := map[string]func(*testing.T) *bus.Bus{
		"memory": func(t *testing.T) *bus.Bus { return bus.On(memlog.New(), t.Name(), zerolog.Nop()) },
		"nats":   func(t *testing.T) *bus.Bus { return testbed.New(t, testbed.Options{Workers: -1}).Bus },
	}
	for name, test := range map[string]func(store){
		"compare-and-set": compareAndSet, "rivals": rivals, "reads": reads, "removal": removal, "keys": keys,
		"objects": objects, "signals": signals, "queues": queues, "a whole case": wholeCase,
	} {
		for side, open := range brokers {
			t.Run(name+"/"+side, func(t *testing.T) {
				t.Parallel()
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				b := open(t)
				test(store{t, b.Broker(), b, ctx})
			})
		}
	}
}

func (s store) want(got, want any) {
	s.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Errorf("got %v, want %v", got, want)
	}
}

func (s store) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// add appends to the log, and describes the outcome.
func (s store) add(tail, filter string, after uint64) string {
	seq, err := s.Append(s.ctx, logStream, &bus.Message{Subject: "gavel.log.0." + tail, Data: []byte(tail)}, filter, after)
	if moved, ok := errors.AsType[bus.Moved](err); ok && errors.Is(err, bus.ErrConflict) {
		return fmt.Sprint("moved to ", moved.Last)
	}
	return fmt.Sprint(seq, " ", err)
}

func read(msg *bus.Message, err error) string {
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%d %s", msg.Sequence, msg.Data)
}

func compareAndSet(s store) {
	s.want(s.add("a.0", caseA, 1), "moved to 0")
	s.want(s.add("a.0", caseA, 0), "1 <nil>")
	s.want(s.add("b.0", "gavel.log.0.b.>", 0), "2 <nil>")
	s.want(s.add("a.1", caseA, 0), "moved to 1")
	s.want(s.add("a.1", caseA, 2), "moved to 1")
	s.want(s.add("a.1", caseA, 1), "3 <nil>")
	s.want(s.add("a.2", "", 0), "4 <nil>")
	s.want(s.add("c.2", "gavel.log.*.*.2", 0), "moved to 4")
}

func rivals(s store) {
	var stored atomic.Int32
	var writers sync.WaitGroup
	for i := range 20 {
		writers.Go(func() {
			if strings.HasSuffix(s.add(fmt.Sprint("a.", i), caseA, 0), "<nil>") {
				stored.Add(1)
			}
		})
	}
	writers.Wait()
	s.want(stored.Load(), 1)
}

func reads(s store) {
	for _, tail := range []string{"a.0.x", "b.0.x", "a.1.y", "a", "ab.0.x"} {
		s.add(tail, "", 0)
	}
	for filter, want := range map[string]string{
		"a.>": "3 a.1.y", "a": "4 a", "*.0.x": "5 ab.0.x", "a.0.*": "1 a.0.x", "a.*": "not found", "a.0.x.>": "not found", "c.>": "not found",
	} {
		s.want(read(s.Last(s.ctx, logStream, "gavel.log.0."+filter)), want)
	}
	for from, want := range map[uint64]string{1: "1 a.0.x", 2: "3 a.1.y", 3: "3 a.1.y", 4: "not found", 9: "not found"} {
		s.want(read(s.Next(s.ctx, logStream, caseA, from)), want)
	}
	before := time.Now().Add(-time.Second)
	_, err := s.Append(s.ctx, logStream, &bus.Message{Subject: "gavel.log.0.h", Header: map[string][]string{"ce-id": {"7"}}}, "gavel.log.0.h", 0)
	s.ok(err)
	msg, err := s.Last(s.ctx, logStream, "gavel.log.0.h")
	s.ok(err)
	s.want([]any{msg.Subject, msg.Header.Get("ce-id"), msg.Time.After(before)}, "[gavel.log.0.h 7 true]")
}

func removal(s store) {
	for i := range 3 {
		s.add(fmt.Sprint("a.", i), "", 0)
	}
	s.ok(s.Remove(s.ctx, logStream, 3, false))
	s.ok(s.Remove(s.ctx, logStream, 3, true))
	s.ok(s.Remove(s.ctx, logStream, 1, true))
	s.want(read(s.Last(s.ctx, logStream, caseA)), "2 a.1")
	s.want(read(s.Next(s.ctx, logStream, caseA, 1)), "2 a.1")
	s.want(s.add("a.3", caseA, 3), "moved to 2")
	s.want(s.add("a.3", caseA, 2), "4 <nil>")
}

func keys(s store) {
	const bucket, key = "KV_GAVEL_METERS", "$KV.GAVEL_METERS.k"
	for revision, value := range []string{"old", "new"} {
		_, err := s.Append(s.ctx, bucket, &bus.Message{Subject: key, Data: []byte(value)}, key, uint64(revision))
		s.ok(err)
	}
	s.want(read(s.Next(s.ctx, bucket, key, 1)), "2 new")
}

func objects(s store) {
	const bucket = "GAVEL_PLAYBOOKS"
	_, err := s.Object(s.ctx, bucket, "v")
	s.want(err, bus.ErrNotFound)
	s.ok(s.PutObject(s.ctx, bucket, "v", []byte("first")))
	s.ok(s.PutObject(s.ctx, bucket, "v", []byte("second")))
	data, err := s.Object(s.ctx, bucket, "v")
	s.want([]any{string(data), err}, "[first <nil>]")
}

func signals(s store) {
	heard := make(chan string, 2)
	for _, subject := range []string{"gavel.settled.a", "gavel.settled.b"} {
		stop, err := s.Listen(subject, func() { heard <- subject })
		s.ok(err)
		defer stop()
	}
	s.Signal("gavel.settled.b")
	s.want(s.await(heard), "gavel.settled.b")
}

func (s store) await(from <-chan string) string {
	s.Helper()
	select {
	case value := <-from:
		return value
	case <-s.ctx.Done():
		s.Fatal("nothing came")
		return ""
	}
}

func queues(s store) {
	for _, tail := range []string{"a.0.gate.none", "a.1.blue.none", "b.0.gate.none", "c.0.gate.none"} {
		s.add(tail, "", 0)
	}
	s.ok(s.Remove(s.ctx, logStream, 3, false))
	ctx, stop := context.WithCancel(s.ctx)
	came := make(chan string, 10)
	var consuming sync.WaitGroup
	consuming.Go(func() {
		gate := bus.Queue{Name: "gate", Filter: "gavel.*.*.*.*.gate.*"}
		s.Consume(ctx, []string{logStream}, gate, bus.Shift{Work: s.ctx, Slots: 4}, func(msg *bus.Message, delivery int) func(context.Context) error {
			came <- fmt.Sprint(read(msg, nil), " #", delivery)
			return func(context.Context) error {
				if msg.Sequence == 1 && delivery == 1 {
					return bus.Later{Wait: 300 * time.Millisecond}
				}
				return nil
			}
		})
	})
	began := time.Now()
	s.want([]string{s.await(came), s.await(came), s.await(came)}, "[1 a.0.gate.none #1 4 c.0.gate.none #1 1 a.0.gate.none #2]")
	s.want(time.Since(began) >= 300*time.Millisecond, true)
	stop()
	consuming.Wait()
	s.want(len(came), 0)
}

func wholeCase(s store) {
	book := testbed.LoadPlaybook(s, testbed.Playbook+"protocol: ensemble\nensemble: {size: 2, protocol: vote}", nil)
	_, err := playbooks.New(s.bus).Add(s.ctx, book, true)
	s.ok(err)
	ctx, stop := context.WithCancel(s.ctx)
	var serving sync.WaitGroup
	defer serving.Wait()
	defer stop()
	serving.Go(func() {
		worker.Run(ctx, s.bus, worker.Options{
			Roles: ledger.Roles(), Concurrency: 4, ArchiveAfter: time.Nanosecond,
			Runner: roles.Runner{Client: sim.InProcess(sim.Server{}), Default: model.Config{URL: sim.Nowhere, Model: "sim"}},
		})
	})
	c, ref := client.New(s.bus), ledger.Ref{Namespace: ledger.Live, Playbook: book.Name, ID: s.Name()}
	_, err = c.Submit(s.ctx, testbed.Kettle(ref.ID))
	s.ok(err)
	result, err := c.Await(s.ctx, ref.Playbook, ref.ID)
	s.want([]any{result.Status, len(result.Children), err}, "[decided 2 <nil>]")
	var head bus.Entry
	for !head.Archived() {
		s.ok(bus.Sleep(s.ctx, 10*time.Millisecond))
		head, err = s.bus.Head(s.ctx, ref.Key())
		s.ok(err)
	}
	_, err = s.bus.Published(s.ctx, head, ledger.EventVerdict)
	s.ok(err)
	file, err := verify.Export(s.ctx, s.bus, ref)
	s.ok(err)
	s.want(verify.Verify(file, verify.Trusted{}).Verified, true)
	s.ok(c.Erase(s.ctx, ref.Playbook, ref.ID))
	_, err = s.bus.Published(s.ctx, head, ledger.EventVerdict)
	s.want(err, bus.ErrNotFound)
}
