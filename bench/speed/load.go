//go:build linux

package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"time"
)

func measureBurst(ctx context.Context, r *rig) error {
	return r.atOnce(ctx, r.cases(1000), time.Second, "340MiB")
}

func measureFlood(ctx context.Context, r *rig) error {
	return r.atOnce(ctx, r.cases(10000), 5*time.Second, "1750MiB")
}

// atOnce submits all the cases together, to a model that has room for all.
func (r *rig) atOnce(ctx context.Context, count int, delay time.Duration, memory string) error {
	// Without a limit, Go lets the heap grow to twice what is in use.
	r.env = []string{"GOMEMLIMIT=" + memory}
	defer func() { r.env = nil }()
	s, err := r.startGavel(ctx, "debate", "--concurrency", strconv.Itoa(2*count), "--streams", "4")
	if err != nil {
		return err
	}
	defer s.close()
	r.model.delay.Store(int64(delay))
	defer r.model.delay.Store(0)
	one, err := s.decide(ctx, 1, 1)
	if err != nil {
		return err
	}
	all, err := s.decide(ctx, count, count)
	if err == nil {
		r.row(fmt.Sprintf("%d cases at once, %s a call", count, delay), "%.1f s, which is %.2f times one case's; %d MB; %.1f CPU-ms a decision",
			all.took.Seconds(), all.took.Seconds()/one.took.Seconds(), s.peakMB(), all.cpuMS())
	}
	return err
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
