//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"net/http/httptest"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	// stallLimit bounds set-up, and what a round may take beyond its plan.
	stallLimit = 5 * time.Minute
	// burst is how many cases are submitted together.
	burst = 10
)

type harness struct {
	config
	abort           context.CancelCauseFunc
	cluster         cluster
	workers         []*worker
	model           *model
	witness         *witness
	users           users
	duplicateWindow time.Duration
	// serverFault keeps a majority of the servers up, unless all are meant to be down.
	serverFault sync.Mutex
	background  sync.WaitGroup

	mu     sync.Mutex
	report report
}

func (h *harness) note(change func(*report)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change(&h.report)
}

// run returns an error when the run could not be made, and a report of what it found otherwise.
func run(ctx context.Context, c config) (*report, error) {
	random := rand.New(rand.NewPCG(c.seed, 0)) //nolint:gosec // meant to be repeatable
	trials := planTrials(random, c.cases, 10*c.gap)
	h := &harness{config: c, witness: newWitness(), model: &model{cases: map[string]*trial{}, bySecret: map[string]*trial{}, heard: map[string]*trial{}, traps: map[string]func(string){}}}
	h.report = report{config: c, faults: map[*fault]int{}, found: findings{}}
	for _, t := range trials {
		h.model.cases[t.key], h.model.bySecret[t.secret()] = t, t
	}
	endpoint := httptest.NewServer(h.model)
	defer endpoint.Close()
	ctx, h.abort = context.WithCancelCause(ctx)
	defer h.close()

	began := time.Now()
	if err := h.within(stallLimit, "set-up", func() error { return h.setUp(ctx, endpoint.URL) }); err != nil {
		return nil, err
	}
	acting, stopActing := context.WithCancel(ctx)
	defer stopActing()
	for i := range c.rounds {
		c.logf("round %d of %d", i+1, c.rounds)
		share := trials[i*c.cases/c.rounds : (i+1)*c.cases/c.rounds]
		blackout := c.blackout && i == c.rounds/2
		if h.round(ctx, acting, share, random, blackout); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if blackout {
			// The servers can no longer remember any of these as a duplicate.
			h.users.active.Go(func() {
				for _, t := range trials[:min(len(share), i*c.cases/c.rounds)] {
					h.users.submit(acting, t)
				}
			})
		}
	}
	h.settle(ctx)
	stopActing()
	h.users.active.Wait()
	h.stopWorkers()

	var seen observed
	err := h.within(stallLimit, "reading the streams", func() (err error) { seen, err = h.observe(ctx); return err })
	if err != nil {
		return nil, err
	}
	h.report.took, h.report.natsVersion = time.Since(began), h.cluster.conn.ConnectedServerVersion()
	h.report.check(trials, seen)
	return &h.report, nil
}

// within ends the run if work takes too long.
func (h *harness) within(limit time.Duration, what string, work func() error) error {
	defer time.AfterFunc(limit, func() { h.abort(fmt.Errorf("%s took over %s", what, limit)) }).Stop()
	return work()
}

func (h *harness) close() {
	h.abort(nil)
	h.users.active.Wait()
	h.background.Wait()
	if h.users.client != nil {
		h.users.client.Close()
	}
	for _, w := range h.workers {
		if w.process != nil {
			w.kill()
		}
		_ = w.log.Close() // Nothing is buffered.
	}
	h.cluster.close()
}

func (h *harness) newProxy(ctx context.Context) (*proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p, first := &proxy{listener: listener, cluster: &h.cluster, witness: h.witness, noCAS: h.noCAS}, len(h.workers)
	h.background.Go(func() { p.serve(ctx, first) })
	return p, nil
}

func (h *harness) setUp(ctx context.Context, modelURL string) error {
	if err := h.cluster.start(ctx, h.config); err != nil {
		return err
	}
	if err := h.startWorkers(ctx, modelURL); err != nil {
		return err
	}
	p, err := h.newProxy(ctx)
	if err != nil {
		return err
	}
	h.users.js = h.cluster.js
	if h.users.client, err = client.Connect(ctx, p.url()); err != nil {
		return err
	}
	for _, name := range []string{logStream, eventsStream} {
		if err := retry(ctx, func() error {
			stream, err := h.cluster.js.Stream(ctx, name)
			if err == nil {
				h.background.Go(func() { h.witness.follow(ctx, stream, h.signalParked) })
			}
			return err
		}); err != nil {
			return err
		}
	}
	h.duplicateWindow, err = h.cluster.duplicateWindow(ctx)
	return err
}

// startWorkers starts them together, so that they race to make the store.
func (h *harness) startWorkers(ctx context.Context, modelURL string) error {
	playbooks, err := writePlaybooks(h.dir)
	if err != nil {
		return err
	}
	for i, roles := range crews {
		w := &worker{name: fmt.Sprintf("worker-%d", i), binary: h.gavel}
		if w.proxy, err = h.newProxy(ctx); err != nil {
			return err
		}
		if w.log, err = openLog(h.dir, w.name); err != nil {
			return err
		}
		w.args = append([]string{
			"serve", "--nats", w.proxy.url(), "--roles", roles, "--listen", "off", "--log-format", "json",
			"--archive-after", archiveAfter.String(), "--model-url", modelURL + "/" + w.name + "/v1", "--model", "sim",
		}, playbooks...)
		h.workers = append(h.workers, w)
	}
	var starting errgroup.Group
	for _, w := range h.workers {
		starting.Go(func() error { return w.launch(ctx) })
	}
	return starting.Wait()
}

func (h *harness) signalParked(m message) {
	at := parseSubject(m.subject)
	if t := h.model.cases[at.key]; t != nil && at.isRecord() {
		if record, err := ledger.DecodeRecord(m.data); err == nil && record.Ledger.Status != ledger.Running {
			t.parked.fire()
		}
	}
}

// round kills one worker alone and then raises a storm, with cases arriving throughout.
func (h *harness) round(ctx, acting context.Context, trials []*trial, random *rand.Rand, blackout bool) {
	lone, storm := blow{fault: loneKill, worker: random.IntN(len(crews))}, planStorm(random, h.gap, blackout)
	var length time.Duration
	for _, b := range storm {
		length += b.after
	}
	var feeding sync.WaitGroup
	defer feeding.Wait()
	feed := func(trials []*trial, length time.Duration) {
		feeding.Go(func() {
			for chunk := range slices.Chunk(trials, burst) {
				for _, t := range chunk {
					h.users.play(acting, t)
				}
				sleep(ctx, length*time.Duration(len(chunk))/time.Duration(len(trials)))
			}
		})
	}
	_ = h.within(length+h.duplicateWindow+stallLimit, "a round", func() error { // The caller looks at ctx.
		feed(trials[:len(trials)/5], absence)
		h.strike(ctx, lone)
		feed(trials[len(trials)/5:], length+absence/2)
		h.storm(ctx, storm)
		return nil
	})
}

// settle waits until every act is answered and every queue is empty, or nothing is written any more.
func (h *harness) settle(ctx context.Context) {
	h.logf("faults have stopped")
	answered := make(chan struct{})
	go func() { h.users.active.Wait(); close(answered) }()
	began := time.Now()
	for sleep(ctx, 250*time.Millisecond) {
		looked := time.Now()
		err := h.cluster.queues(ctx, empty)
		if err == nil && !closed(answered) {
			err = errors.New("some acts have no answer")
		}
		quiet := h.witness.quietFor()
		// A write during the look could have moved work from one queue to another.
		if err == nil && quiet > time.Since(looked)+time.Second {
			break
		}
		if min(quiet, time.Since(began)) > h.patience || time.Since(began) > 10*h.patience {
			h.note(func(r *report) { r.found.add(stuck, "the store", "%v", err) })
			break
		}
	}
	h.note(func(r *report) { r.settled = time.Since(began) })
}

func (h *harness) stopWorkers() {
	for _, s := range h.cluster.servers {
		h.expectAlive(s.name, s.process)
	}
	var draining sync.WaitGroup
	for _, w := range h.workers {
		h.expectAlive(w.name, w.process)
		w.signal(syscall.SIGTERM)
		draining.Go(func() { h.expectDrained(w, "") })
	}
	draining.Wait()
}

// observe reads what is left in every stream, and waits for the witness to get as far.
func (h *harness) observe(ctx context.Context) (observed, error) {
	seen := observed{calls: h.model.log()}
	err := retry(ctx, func() error {
		seen.left = nil
		infos, err := h.cluster.streams(ctx)
		for _, info := range infos {
			stream, err := h.cluster.js.Stream(ctx, info.Config.Name)
			if err != nil {
				return err
			}
			if _, err := h.witness.readFrom(ctx, stream, 0, func(m message) { seen.left = append(seen.left, m) }); err != nil {
				return err
			}
		}
		if err == nil && slices.ContainsFunc(seen.left, func(m message) bool { return !h.witness.hasRead(m.place()) }) {
			err = errors.New("the witness is behind")
		}
		return err
	})
	h.witness.mu.Lock()
	defer h.witness.mu.Unlock()
	seen.written, seen.deleted, seen.purges = slices.Clone(h.witness.written), maps.Clone(h.witness.deleted), slices.Clone(h.witness.purges)
	return seen, err
}
