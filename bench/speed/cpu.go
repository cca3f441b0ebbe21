//go:build linux

package main

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// inFlight is how many cases every system has under way when its rate is measured.
const inFlight = 64

func measureCPU(ctx context.Context, r *rig) error {
	flags := []string{"--concurrency", strconv.Itoa(inFlight)}
	if r.profile != "" {
		flags = append(flags, "--cpu-profile", r.profile)
	}
	gavel, err := r.startGavel(ctx, "debate", flags...)
	if err != nil {
		return err
	}
	calls := r.model.calls.Load()
	r.own, err = gavel.decide(ctx, r.cases(3000), inFlight)
	written, unread := gavel.stored(ctx, func(name string) bool { return strings.HasPrefix(name, "GAVEL_") })
	switch gavel.close(); {
	case err != nil:
		return err
	case unread != nil:
		return unread
	case r.model.calls.Load()-calls != int64(debateCalls*r.own.cases) || math.Round(float64(written.LastSeq)/float64(r.own.cases+1)) != hops:
		return fmt.Errorf("%d cases took %d calls and %d writes, so the floor no longer matches", r.own.cases, r.model.calls.Load()-calls, written.LastSeq)
	}

	floor, err := r.newSystem()
	if err == nil {
		err = floor.launch(ctx, "/proc/self/exe", "-serve-floor", r.model.URL, floor.data, floor.address)
	}
	if err != nil {
		return err
	}
	defer floor.close()
	least, err := floor.decide(ctx, r.own.cases, inFlight)
	if err == nil {
		r.row("The floor", "%.1f CPU-ms a decision, %.0f a second", least.cpuMS(), least.perSecond())
		r.row("Gavel", "%.1f CPU-ms a decision, %.0f a second: %.2f times the floor's CPU", r.own.cpuMS(), r.own.perSecond(), r.own.cpuMS()/least.cpuMS())
	}
	return err
}
