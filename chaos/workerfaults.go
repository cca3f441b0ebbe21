//go:build linux

package main

import (
	"context"
	"syscall"
	"time"
)

const (
	// drainLimit is the default --drain, and time to exit.
	drainLimit = 35 * time.Second
	// callPatience is how long a fault waits to catch its worker in a model call.
	callPatience = 2 * time.Second
	// mostWorkerSkew can put a worker in another day.
	mostWorkerSkew = 26 * time.Hour
)

// seize takes the blow's worker or, if another fault has that one, the next that is free.
func (h *harness) seize(b blow) *worker {
	for i := b.pick; ; i++ {
		if w := h.workers[i%len(h.workers)]; w.busy.TryLock() {
			h.expectAlive(w.name, w.process)
			return w
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// aim does harm during a model call of the worker or, if the blow lags, during the commit after it.
func (h *harness) aim(ctx context.Context, w *worker, b blow, harm func()) (end func()) {
	if b.lag == 0 {
		h.model.duringCall(w.name, callPatience, harm)
	} else {
		h.model.duringCall(w.name, callPatience, func() {})
		sleep(ctx, b.lag)
		harm()
	}
	return h.begin(b, w.name)
}

func (h *harness) killWorker(ctx context.Context, b blow) error {
	w := h.seize(b)
	defer w.busy.Unlock()
	end := h.aim(ctx, w, b, func() { h.kill(w, false) })
	sleep(ctx, b.down)
	end()
	return w.launch(ctx)
}

func (h *harness) pauseWorker(ctx context.Context, b blow) error {
	w := h.seize(b)
	defer w.busy.Unlock()
	defer h.aim(ctx, w, b, func() { w.signal(syscall.SIGSTOP) })()
	sleep(ctx, absence)
	w.signal(syscall.SIGCONT)
	return nil
}

func (h *harness) holdWorker(ctx context.Context, b blow) error {
	w := h.seize(b)
	defer w.busy.Unlock()
	defer h.aim(ctx, w, b, w.proxy.silence.Lock)()
	defer w.proxy.silence.Unlock()
	sleep(ctx, absence)
	return nil
}

// partitionWorker parts a worker from every other host, one way unless ways is given. The model stays within its reach.
func partitionWorker(ways func(these, those []*host) []link) func(*harness, context.Context, blow) error {
	return func(h *harness, ctx context.Context, b blow) error {
		w, broken := h.workers[b.pick%len(h.workers)], b.oneWay
		if ways != nil {
			broken = ways
		}
		return h.partition(ctx, b, w.name, broken([]*host{w.host}, hostsOf(h.servers())))
	}
}

func (h *harness) skewWorker(ctx context.Context, b blow) error {
	// The cube makes a skew of minutes about as common as one of hours.
	return h.skew(ctx, b, h.workers[b.pick%len(h.workers)].host, time.Duration(b.size*b.size*b.size*float64(mostWorkerSkew)))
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
	h.begin(b, w.name)() // Others are there to take over, so the time to resume runs from the death.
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

func (h *harness) terminateWorker(ctx context.Context, b blow) error {
	w := h.seize(b)
	defer w.busy.Unlock()
	step := h.model.duringCall(w.name, callPatience, func() { w.signal(syscall.SIGTERM) })
	end := h.begin(b, w.name)
	h.expectDrained(w, step)
	end()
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
