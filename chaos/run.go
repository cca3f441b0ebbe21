//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	// stallLimit bounds set-up, and what a round may take beyond its plan.
	stallLimit = 5 * time.Minute
	// burst is how many cases are submitted together.
	burst = 10
	// window is how many cases may be waiting before the producers hold back, so that a recovery is not a backlog's length.
	window = 300
	// loneEvery is how many rounds share one kill with no other fault.
	loneEvery = 5
)

type harness struct {
	config
	abort    context.CancelCauseFunc
	site     site
	cluster  cluster
	database database
	// storeID opens the database.
	storeID         string
	progress        *progress
	subscribers     []*subscriber
	workers         []*worker
	model           *model
	witness         *witness
	users           users
	duplicateWindow time.Duration
	// serverFault keeps a majority of the servers up, unless all are meant to be down.
	serverFault, databaseFault sync.Mutex
	// serverClock keeps skews from adding up.
	serverClock sync.Mutex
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
	trials := planTrials(random, c.cases, c.cheap, 10*c.gap)
	h := &harness{config: c, progress: newProgress(), witness: newWitness(), model: &model{cases: map[string]*trial{}, bySecret: map[string]*trial{}, heard: map[string]*trial{}, traps: map[string]func(string){}}}
	h.report = report{config: c, found: findings{}}
	for _, t := range trials {
		h.model.cases[t.key], h.model.bySecret[t.secret()] = t, t
	}
	h.witness.leaving = func(key string) {
		if t := h.model.cases[key]; t != nil {
			t.removed.fire()
		}
	}
	h.users.progress, h.users.calm = h.progress, newCue()
	ctx, h.abort = context.WithCancelCause(ctx)
	defer h.close()

	began := time.Now()
	if err := h.within(stallLimit, "set-up", func() error { return h.setUp(ctx) }); err != nil {
		return nil, err
	}
	acting, stopActing := context.WithCancel(ctx)
	defer stopActing()
	h.subscribe(acting, "durable", true)
	deal := &dealer{random: random, gap: c.gap, kinds: h.possibleFaults(), hands: map[*deck][]*fault{}}
	for i := range c.rounds {
		c.logf("round %d of %d", i+1, c.rounds)
		share, plan := trials[i*c.cases/c.rounds:(i+1)*c.cases/c.rounds], round{storm: deal.storm(), length: deal.stormLength()}
		if i%loneEvery == 0 && slices.Contains(deal.kinds, loneKill) {
			plan.lone = []blow{deal.blow(loneKill, 1)}
		}
		blackout := c.blackout && i == c.rounds/2 && slices.Contains(deal.kinds, totalOutage)
		if blackout {
			plan.closing = []blow{deal.blow(totalOutage, 1)}
		} else if c.closing {
			plan.closing = deal.closing()
		}
		if i == c.rounds/2 {
			h.subscribe(acting, "replay under faults", false)
		}
		if h.play(ctx, acting, share, plan); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if blackout {
			// The servers can no longer remember any of these as a duplicate.
			h.users.active.Go(func() {
				for _, t := range trials[:min(window, i*c.cases/c.rounds)] {
					h.users.submit(acting, t)
				}
			})
		}
	}
	h.users.calm.fire()
	h.settle(ctx)
	h.subscribe(acting, "replay at the end", false)
	if events := lasting(h.witness.copies()); len(events) > 0 {
		for _, s := range h.subscribers {
			s.awaitEvent(ctx, events[len(events)-1].seq, h.patience)
		}
	}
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

// possibleFaults are those that were asked for and that the machine allows.
func (h *harness) possibleFaults() []*fault {
	h.report.lacks = h.site.lacks
	for a, reason := range h.site.lacks {
		if reason != nil {
			h.logf("NOT TESTED: %s: %v", a, reason)
		}
	}
	return slices.DeleteFunc(slices.Clone(faults), func(f *fault) bool {
		return !h.only.MatchString(f.name) || slices.ContainsFunc(f.needs, func(a ability) bool { return !h.site.can(a) })
	})
}

// servers are all that store anything.
func (h *harness) servers() []*server {
	if h.database.server == nil {
		return h.cluster.servers
	}
	return append(slices.Clip(h.cluster.servers), h.database.server)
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
	h.database.close()
	h.site.close()
}

func (h *harness) newProxy(ctx context.Context) (*proxy, error) {
	p := &proxy{witness: h.witness, noCAS: h.noCAS}
	for _, s := range h.cluster.servers {
		listener, err := s.listen()
		if err != nil {
			return nil, err
		}
		p.urls = append(p.urls, "nats://"+h.cluster.token+"@"+listener.Addr().String())
		h.background.Go(func() { p.serve(ctx, listener, s.endpoint) })
	}
	return p, nil
}

func (h *harness) setUp(ctx context.Context) error {
	h.site.open(ctx, h.config)
	listener, err := net.Listen("tcp", h.site.address+":0")
	if err != nil {
		return err
	}
	endpoint, modelURL := &http.Server{Handler: h.model, ReadHeaderTimeout: time.Minute}, "http://"+listener.Addr().String()+"/v1"
	context.AfterFunc(ctx, func() { _ = endpoint.Close() })
	h.background.Go(func() { _ = endpoint.Serve(listener) }) // It ends by being closed.
	if err := h.cluster.start(ctx, h.config, &h.site); err != nil {
		return err
	}
	if err := h.database.start(ctx, h.config, &h.site); err != nil {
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
	// The users have no database, so they reach the archive through the workers.
	store, err := bus.Connect(ctx, p.url(), bus.Options{})
	if err != nil {
		return err
	}
	h.users.client, h.storeID = client.New(store), store.StoreID()
	for _, name := range []string{logStream, eventsStream} {
		if err := retry(ctx, func() error {
			stream, err := h.cluster.js.Stream(ctx, name)
			if err == nil {
				h.background.Go(func() { h.witness.follow(ctx, stream, h.notice) })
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
	playbooks, err := writePlaybooks(h.dir, modelURL)
	if err != nil {
		return err
	}
	for i, roles := range crews {
		w := &worker{binary: h.gavel}
		if w.host, err = h.site.addHost(fmt.Sprintf("worker-%d", i), false); err != nil {
			return err
		}
		if w.proxy, err = h.newProxy(ctx); err != nil {
			return err
		}
		if w.log, err = openLog(h.dir, w.name); err != nil {
			return err
		}
		w.args = append([]string{
			"serve", "--nats", w.proxy.url(), "--roles", roles, "--listen", "off", "--log-format", "json",
			"--archive-after", archiveAfter.String(), "--model-url", modelURL, "--model", "sim",
		}, playbooks...)
		if h.database.server != nil {
			w.args = append(w.args, "--database", h.database.url, "--events-bytes", eventsBytes)
		}
		h.workers = append(h.workers, w)
	}
	var starting errgroup.Group
	for _, w := range h.workers {
		starting.Go(func() error { return w.launch(ctx) })
	}
	return starting.Wait()
}

// notice is told of each message that the witness reads.
func (h *harness) notice(m message) {
	h.progress.saw(m)
	if t := h.model.cases[parseSubject(m.subject).key]; t != nil && m.record != nil && m.record.Ledger.Status != ledger.Running {
		if t.parked.fire(); m.record.Ledger.Status.Final() {
			t.finished.fire()
		}
	}
}

// round may kill one worker alone. It then raises a storm, deals one more blow, and waits for the work to resume.
type round struct {
	lone, storm, closing []blow
	length               time.Duration
}

// play has cases arrive throughout the round.
func (h *harness) play(ctx, acting context.Context, trials []*trial, r round) {
	var feeding sync.WaitGroup
	_ = h.within(r.length+h.duplicateWindow+stallLimit, "a round", func() error { // The caller looks at ctx.
		if len(r.lone) > 0 {
			first := trials[:len(trials)/4]
			trials = trials[len(first):]
			feeding.Go(func() { h.feed(acting, first, absence) })
			h.storm(ctx, r.lone)
		}
		// A storm can outlast its cases, so the closing blow has some of its own.
		last := trials[len(trials)-len(r.closing)*len(trials)/3:]
		trials = trials[:len(trials)-len(last)]
		feeding.Go(func() { h.feed(acting, trials, r.length+absence/2) })
		h.storm(ctx, r.storm)
		feeding.Go(func() { h.feed(acting, last, r.length) })
		h.storm(ctx, r.closing)
		ended := time.Now()
		for h.progress.waitingSince(ended) && time.Since(ended) < h.patience && sleep(ctx, 100*time.Millisecond) {
		}
		h.logf("work has resumed, or was given up on, after %.1f s", time.Since(ended).Seconds())
		feeding.Wait()
		return nil
	})
}

// feed spreads cases over a time, and makes up for being held back.
func (h *harness) feed(ctx context.Context, trials []*trial, length time.Duration) {
	due := time.Now()
	for chunk := range slices.Chunk(trials, burst) {
		sleep(ctx, time.Until(due))
		for h.progress.cases() >= window && sleep(ctx, 20*time.Millisecond) {
		}
		for _, t := range chunk {
			h.users.play(ctx, t)
		}
		due = due.Add(length * time.Duration(len(chunk)) / time.Duration(len(trials)))
	}
}

// settle waits until every act is answered and every queue is empty, or nothing is written any more.
func (h *harness) settle(ctx context.Context) {
	h.logf("faults have stopped")
	answered := make(chan struct{})
	go func() { h.users.active.Wait(); close(answered) }()
	began, told := time.Now(), time.Now()
	for sleep(ctx, 250*time.Millisecond) {
		looked := time.Now()
		err := h.cluster.queues(ctx, empty)
		if err == nil && !closed(answered) {
			err = errors.New("some acts have no answer")
		}
		if err != nil && time.Since(told) > 5*time.Second {
			told = time.Now()
			h.logf("%v", err)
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
	h.note(func(r *report) {
		if len(r.harms) > 0 {
			r.settled = time.Since(r.harms[len(r.harms)-1].ended)
		}
	})
}

func (h *harness) stopWorkers() {
	for _, s := range h.servers() {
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
	seen := observed{calls: h.model.log(), waits: h.progress.waits(), subscribers: h.subscribers}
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
	if err == nil && h.database.server != nil {
		err = retry(ctx, func() (err error) {
			seen.rows, seen.oldEvents, err = h.database.read(ctx, h.storeID)
			return err
		})
	}
	h.witness.mu.Lock()
	defer h.witness.mu.Unlock()
	seen.written, seen.purges = slices.Clone(h.witness.written), slices.Clone(h.witness.purges)
	seen.deleted, seen.purged = maps.Clone(h.witness.deleted), maps.Clone(h.witness.purged)
	return seen, err
}
