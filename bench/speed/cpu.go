//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
)

// inFlight is how many cases every system has under way when its rate is measured.
const inFlight = 64

// job is one kind of work in the cpu measure.
type job struct {
	title string
	start func() (*system, error)
	// cases are decided in each run, with so many model calls each.
	cases, calls int
	readings
	// writes is the most synced writes that a case took in any run.
	writes float64
}

// measureCPU takes the kinds of work in turn, so that a change in the machine's load falls on all of them.
func measureCPU(ctx context.Context, r *rig) error {
	gavel := func(playbook, profile string, posted bool) func() (*system, error) {
		return func() (*system, error) {
			api, err := freeAddress()
			if err != nil {
				return nil, err
			}
			flags := []string{"--concurrency", strconv.Itoa(inFlight), "--listen", api, "--rate-limit", "0"}
			if r.profile != "" {
				flags = append(flags, "--cpu-profile", r.profile+profile)
			}
			s, err := r.startGavel(ctx, playbook, flags...)
			if err == nil && posted {
				s.api = "http://" + api + "/v1/cases"
			}
			return s, err
		}
	}
	floor := &job{title: "The floor", cases: r.cases(1500), calls: floorCalls, start: func() (*system, error) {
		s, err := r.newSystem()
		if err == nil {
			err = s.launch(ctx, "/proc/self/exe", "-serve-floor", r.model.URL, s.data, s.address)
		}
		return s, err
	}}
	debate := &job{title: "A debate", cases: r.cases(1500), calls: debateCalls, start: gavel("debate", "", false)}
	posted := &job{title: "Rules alone, posted to the API", cases: r.cases(4000), start: gavel("rules", ".posted", true)}
	queued := &job{title: "Rules alone, published to `gavel.submit`", cases: r.cases(4000), start: gavel("rules", ".rules", false)}
	jobs := []*job{floor, debate, posted, queued}
	for range r.runs {
		for _, j := range jobs {
			if err := j.run(ctx, r); err != nil {
				return fmt.Errorf("%s: %w", j.title, err)
			}
		}
	}
	for _, j := range jobs {
		r.row(j.title, "%.2f CPU-ms a decision, %.0f a second, with %.1f synced writes and %d calls", j.cpuMS(), j.perSecond(), j.writes, j.calls)
	}
	r.own = debate.readings
	r.ratio("CPU for a debate, against the floor", "2x", "%.2fx", debate.cpuMS()/floor.cpuMS())
	for _, j := range []*job{posted, queued} {
		r.ratio(j.title+", against debates a second", "8x, 3 writes", "%.1fx, %.1f writes", j.perSecond()/debate.perSecond(), j.writes)
	}
	return nil
}

func (j *job) run(ctx context.Context, r *rig) error {
	s, err := j.start()
	if err != nil {
		return err
	}
	defer s.close()
	calls := r.model.calls.Load()
	before, unreadBefore := s.stored(ctx, anyStream)
	got, err := s.decide(ctx, j.cases, inFlight)
	after, unreadAfter := s.stored(ctx, anyStream)
	if err := errors.Join(err, unreadBefore, unreadAfter); err != nil {
		return err
	}
	if made := r.model.calls.Load() - calls; made != int64(j.calls*j.cases) {
		return fmt.Errorf("%d cases took %d calls, and not %d each", j.cases, made, j.calls)
	}
	j.readings, j.writes = append(j.readings, got), max(j.writes, float64(after.LastSeq-before.LastSeq)/float64(j.cases))
	return nil
}
