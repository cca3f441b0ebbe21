//go:build linux

package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"syscall"
	"time"
)

const (
	// absence outlasts the 10 seconds after which a silent worker's task goes to another.
	absence = 12 * time.Second
	// drainLimit is the default --drain, and time to exit.
	drainLimit = 35 * time.Second
	// callPatience is how long a fault waits to catch its worker in a model call.
	callPatience = 2 * time.Second
)

// fault is one kind of harm. Its inflict returns once the harm is undone.
type fault struct {
	name     string
	perRound int
	inflict  func(*harness, context.Context, blow) error
}

var (
	workerKill   = &fault{"worker killed", 8, (*harness).killWorker}
	leaderKill   = &fault{"log leader killed", 2, (*harness).killLeader}
	loneKill     = &fault{"worker killed with no other fault", 0, (*harness).killAlone}
	totalOutage  = &fault{"all servers killed", 0, (*harness).killServers}
	workerFreeze = &fault{"worker frozen", 1, (*harness).freezeWorker}
	workerCut    = &fault{"worker cut off", 1, (*harness).cutWorker}
	workerTerm   = &fault{"worker sent SIGTERM", 2, (*harness).terminateWorker}

	faults = []*fault{workerKill, loneKill, leaderKill, totalOutage, workerFreeze, workerCut, workerTerm}
)

// blow is a fault with all its choices made, so that the seed alone fixes them.
type blow struct {
	*fault
	// after is the time since the blow before.
	after  time.Duration
	worker int
	// lag is from the start of a model call to the blow. It reaches past the answer, into the commit.
	lag time.Duration
	// down is how long a killed process stays down.
	down time.Duration
}

func planStorm(random *rand.Rand, gap time.Duration, blackout bool) []blow {
	var storm []blow
	add := func(f *fault) {
		between := func(from, to time.Duration) time.Duration { return from + time.Duration(random.Int64N(int64(to-from))) }
		b := blow{fault: f, after: between(0, 2*gap), worker: random.IntN(len(crews)), down: between(gap/4, 2*gap)}
		if random.IntN(2) == 0 {
			b.lag = between(modelDelay, modelDelay+15*time.Millisecond)
		}
		storm = append(storm, b)
	}
	for _, f := range faults {
		for range f.perRound {
			add(f)
		}
	}
	if blackout {
		add(totalOutage)
	}
	random.Shuffle(len(storm), func(i, j int) { storm[i], storm[j] = storm[j], storm[i] })
	return storm
}

// storm lets the blows overlap, and returns when all are undone.
func (h *harness) storm(ctx context.Context, blows []blow) {
	var open sync.WaitGroup
	defer open.Wait()
	for _, b := range blows {
		if !sleep(ctx, b.after) {
			return
		}
		open.Go(func() { h.strike(ctx, b) })
	}
}

func (h *harness) strike(ctx context.Context, b blow) {
	if err := b.inflict(h, ctx, b); err != nil {
		h.abort(fmt.Errorf("%s: %w", b.name, err))
	}
}

func (h *harness) record(b blow, victim string) {
	h.logf("%s: %s", b.name, victim)
	h.note(func(r *report) { r.faults[b.fault]++ })
}

// seize takes the blow's worker or, if another fault has that one, the next that is free.
func (h *harness) seize(b blow) *worker {
	for i := b.worker; ; i++ {
		if w := h.workers[i%len(h.workers)]; w.busy.TryLock() {
			h.expectAlive(w.name, w.process)
			return w
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (h *harness) expectAlive(name string, p *process) {
	if closed(p.exited) {
		h.note(func(r *report) { r.found.add(crashed, name, "ended by itself with %s", p.cmd.ProcessState) })
	}
}

// aim does harm during a model call of the worker or, if the blow lags, during the commit after it.
func (h *harness) aim(ctx context.Context, w *worker, b blow, harm func()) {
	if b.lag == 0 {
		h.model.duringCall(w.name, callPatience, harm)
	} else {
		h.model.duringCall(w.name, callPatience, func() {})
		sleep(ctx, b.lag)
		harm()
	}
	h.record(b, w.name)
}

func (h *harness) killWorker(ctx context.Context, b blow) error {
	w := h.seize(b)
	defer w.busy.Unlock()
	h.aim(ctx, w, b, func() { h.kill(w, false) })
	sleep(ctx, b.down)
	return w.launch(ctx)
}

func (h *harness) kill(w *worker, alone bool) {
	at := time.Now()
	w.kill()
	h.note(func(r *report) { r.deaths = append(r.deaths, death{w.name, at, alone}) })
}

// killAlone keeps the worker down, and other faults away, for as long as a takeover may take.
func (h *harness) killAlone(ctx context.Context, b blow) error {
	if err := retry(ctx, func() error { return h.cluster.queues(ctx, led) }); err != nil {
		return err
	}
	w := h.seize(b)
	defer w.busy.Unlock()
	step := h.model.duringCall(w.name, 5*callPatience, func() { h.kill(w, true) })
	h.record(b, w.name)
	takenOver := func() (made int) {
		for _, c := range h.model.log() {
			if c.step == step && c.worker != w.name {
				made++
			}
		}
		return made
	}
	limit, cancel := context.WithTimeout(ctx, h.takeoverLimit)
	defer cancel()
	for before := takenOver(); step != "" && takenOver() == before && sleep(limit, 250*time.Millisecond); {
	}
	// The worker's other tasks were delivered at about the same time.
	sleep(limit, time.Second)
	return w.launch(ctx)
}

func (h *harness) freezeWorker(ctx context.Context, b blow) error {
	w := h.seize(b)
	defer w.busy.Unlock()
	h.aim(ctx, w, b, func() { w.signal(syscall.SIGSTOP) })
	sleep(ctx, absence)
	w.signal(syscall.SIGCONT)
	return nil
}

func (h *harness) cutWorker(ctx context.Context, b blow) error {
	w := h.seize(b)
	defer w.busy.Unlock()
	h.aim(ctx, w, b, w.proxy.silence.Lock)
	defer w.proxy.silence.Unlock()
	sleep(ctx, absence)
	return nil
}

func (h *harness) terminateWorker(ctx context.Context, b blow) error {
	w := h.seize(b)
	defer w.busy.Unlock()
	step := h.model.duringCall(w.name, callPatience, func() { w.signal(syscall.SIGTERM) })
	h.record(b, w.name)
	h.expectDrained(w, step)
	return w.launch(ctx)
}

// expectDrained follows a SIGTERM, which came during a call for step unless that is empty.
func (h *harness) expectDrained(w *worker, step string) {
	defer time.AfterFunc(drainLimit, w.kill).Stop()
	<-w.exited
	answered := step == ""
	for _, c := range h.model.log() {
		answered = answered || c.worker == w.name && c.step == step && !c.answered.IsZero()
	}
	h.note(func(r *report) {
		if state := w.cmd.ProcessState; !state.Success() {
			r.found.add(undrained, w.name, "ended with %s", state)
		} else if !answered {
			r.found.add(undrained, w.name, "hung up on the call for step %s", step)
		}
	})
}

func (h *harness) killLeader(ctx context.Context, b blow) error {
	h.serverFault.Lock()
	defer h.serverFault.Unlock()
	leader, err := h.cluster.leader(ctx)
	if err != nil {
		return err
	}
	h.record(b, leader.name)
	return h.restart(ctx, b.down, leader)
}

func (h *harness) killServers(ctx context.Context, b blow) error {
	h.serverFault.Lock()
	defer h.serverFault.Unlock()
	down := h.duplicateWindow + 10*time.Second
	h.record(b, "for "+down.String())
	h.note(func(r *report) { r.outage = down })
	return h.restart(ctx, down, h.cluster.servers...)
}

func (h *harness) restart(ctx context.Context, down time.Duration, servers ...*server) error {
	for _, s := range servers {
		h.expectAlive(s.name, s.process)
		s.signal(syscall.SIGKILL)
	}
	sleep(ctx, down)
	for _, s := range servers {
		<-s.exited
		if err := h.cluster.launch(ctx, s); err != nil {
			return err
		}
	}
	return nil
}
