//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

const (
	lateShare = 0.001
	// fewestCalls keeps one late call from failing a run that is too short to measure so small a share.
	fewestCalls = 10_000
)

// death is the SIGKILL of a worker.
type death struct {
	worker string
	at     time.Time
	alone  bool
}

// callFigures is what the model's log shows, against the case log.
type callFigures struct {
	calls, repeated, late int
	// Takeovers run from a worker's death to the next call for a step that it held.
	loneTakeovers, stormTakeovers []time.Duration
	// slowestTakeover leaves out the time that other faults lasted.
	slowestTakeover time.Duration
}

func (r *report) checkCalls(all map[string]*history, calls []call) {
	// A message's time is when the leader proposed it, which if anything makes more calls late.
	committed := map[string]time.Time{}
	for key, h := range all {
		for _, record := range h.records {
			step, failure := fmt.Sprintf("%s-%d", key, record.Turn.Task.Serial), record.Turn.Failure
			if committed[step].IsZero() && (failure == nil || failure.Kind != ledger.Deferred) {
				committed[step] = r.timeOf(record.message)
			}
		}
	}
	steps := map[string][]call{}
	for _, c := range calls {
		if key, _, _ := strings.Cut(c.step, "-"); all[key] == nil {
			r.found.add(wrongEnd, c.step, "the model was called for a step of no stored case")
		}
		if c.impostor {
			r.found.add(heardAgain, c.step, "the model was shown other content under a finished id")
		}
		steps[c.step] = append(steps[c.step], c)
		// A step that makes several calls numbers them after a dot.
		step, _, _ := strings.Cut(c.step, ".")
		if at := committed[step]; !at.IsZero() && c.began.After(at) {
			r.late++
			r.logf("late call: %s began step %s at %s, %s after its commit", c.worker, c.step, c.began.Format(stamp), c.began.Sub(at))
		}
	}
	r.calls, r.repeated = len(calls), len(calls)-len(steps)
	if float64(r.late) >= lateShare*float64(max(r.calls, fewestCalls)) {
		r.found.add(manyLateCalls, "the run", "%d of %d", r.late, r.calls)
	}
	for step, attempts := range steps {
		for i, next := range attempts[1:] {
			r.measureTakeover(step, attempts[i], next)
		}
	}
}

func (r *report) measureTakeover(step string, first, next call) {
	i := slices.IndexFunc(r.deaths, func(d death) bool { return d.worker == first.worker && d.at.After(first.began) })
	// A worker that had its answer long before it died lost the step to some other fault.
	if i < 0 || r.deaths[i].at.After(next.began) || r.deaths[i].at.Sub(first.began) > 5*modelDelay && !first.answered.IsZero() {
		return
	}
	took := next.began.Sub(r.deaths[i].at)
	if !r.deaths[i].alone {
		r.stormTakeovers = append(r.stormTakeovers, took)
		r.slowestTakeover = max(r.slowestTakeover, r.unhindered(r.deaths[i].at, next.began))
		return
	}
	if r.loneTakeovers = append(r.loneTakeovers, took); took > r.takeoverLimit {
		r.found.add(slowTakeover, step, "%s, and the limit is %s", took, r.takeoverLimit)
	}
}
