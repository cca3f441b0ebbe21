//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"time"
)

func measureBurst(ctx context.Context, r *rig) error {
	return r.atOnce(ctx, r.cases(1000), time.Second, "1.4x, 400 MB")
}

func measureFlood(ctx context.Context, r *rig) error {
	return r.atOnce(ctx, r.cases(10000), 5*time.Second, "1.5x, 2,000 MB")
}

// atOnce submits all the cases together, to a model that has room for all. Telling Gavel so is the only setting.
func (r *rig) atOnce(ctx context.Context, count int, delay time.Duration, target string) error {
	var one rate
	var all readings
	var peaks []int
	for range r.runs {
		s, err := r.startGavel(ctx, "debate", "--concurrency", strconv.Itoa(2*count))
		if err != nil {
			return err
		}
		r.model.delay.Store(int64(delay))
		if one.cases == 0 {
			one, err = s.decide(ctx, 1, 1)
		}
		got, failure := s.decide(ctx, count, count)
		all, peaks = append(all, got), append(peaks, s.peakMB())
		r.model.delay.Store(0)
		if s.close(); err != nil || failure != nil {
			return errors.Join(err, failure)
		}
	}
	name, took := fmt.Sprintf("%d cases at once, %s a call", count, delay), float64(count)/all.perSecond()
	r.row(name, "%.1f s, and %.1f s for one; %d MB; %.1f CPU-ms a decision", took, one.took.Seconds(), median(peaks), all.cpuMS())
	r.ratio(name+", against one", target, "%.2fx, %d MB", took/one.took.Seconds(), median(peaks))
	return nil
}

// measureScale gives each worker process the same few slots, so that the model is what binds.
func measureScale(ctx context.Context, r *rig) error {
	const slots, delay = 2, 500 * time.Millisecond
	var single float64
	var shares []string
	for _, workers := range []int{1, 2, 4, 8} {
		got, err := r.withWorkers(ctx, workers, slots, delay)
		if err != nil {
			return err
		}
		if workers == 1 {
			single = got.perSecond()
		}
		shares = append(shares, fmt.Sprintf("%.1f (%.0f%%)", got.perSecond(), 100*got.perSecond()/single/float64(workers)))
	}
	r.row("1, 2, 4 and 8 worker processes", "%s decisions a second, and share of linear", strings.Join(shares, ", "))
	return nil
}

func (r *rig) withWorkers(ctx context.Context, workers, slots int, delay time.Duration) (rate, error) {
	s, err := r.startGavel(ctx, "debate", "--concurrency", strconv.Itoa(slots))
	if err != nil {
		return rate{}, err
	}
	defer s.close()
	for range workers - 1 {
		worker, err := start(ctx, r.gavel, "serve", "--nats", s.address, "--listen", "off", "--concurrency", strconv.Itoa(slots), "--model-url", r.model.URL+"/v1", "--model", "sim")
		if err != nil {
			return rate{}, err
		}
		defer worker.end(syscall.SIGTERM)
	}
	r.model.delay.Store(int64(delay))
	defer r.model.delay.Store(0)
	window := 16 * slots * workers
	// The first cases give the workers time to connect.
	if _, err := s.decide(ctx, slots*workers, window); err != nil {
		return rate{}, err
	}
	return s.decide(ctx, r.cases(60*workers), window)
}

// measurePrefilter counts calls where rules make one case in five high-risk, and a model rates the others low.
func measurePrefilter(ctx context.Context, r *rig) error {
	r.model.routed.Store(true)
	defer r.model.routed.Store(false)
	count, calls := 5*r.cases(20), map[string]float64{}
	for _, playbook := range []string{"debate", "rated", "ruled"} {
		s, err := r.startGavel(ctx, playbook)
		if err != nil {
			return err
		}
		before := r.model.calls.Load()
		_, err = s.decide(ctx, count, inFlight)
		if s.close(); err != nil {
			return err
		}
		calls[playbook] = float64(r.model.calls.Load()-before) / float64(count)
	}
	r.row("Calls a case at 80% low-risk traffic", "%.1f with no prefilter; %.1f with a model's rating (%.0f%% saved); %.1f by rules alone (%.0f%% saved)",
		calls["debate"], calls["rated"], 100-100*calls["rated"]/calls["debate"], calls["ruled"], 100-100*calls["ruled"]/calls["debate"])
	return nil
}
