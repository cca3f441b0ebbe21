package faultsim

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/dev/memlog"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

var (
	schedules = flag.Uint64("schedules", 2000, "how many schedules to run")
	firstSeed = flag.Uint64("from", 1, "the first schedule's seed")
	onlySeed  = flag.Uint64("seed", 0, "replay this one schedule, and print its steps")
)

var loaded struct {
	sync.Once
	plots []*plot
}

func plots(t *testing.T) []*plot {
	loaded.Do(func() {
		loaded.plots = loadPlots(t)
		archiveOne(t, loaded.plots[0])
	})
	if loaded.plots == nil {
		t.Fatal("the playbooks did not load")
	}
	return loaded.plots
}

// archiveOne makes the process's compressor outside any bubble, since its channels would belong to the first that used it.
func archiveOne(t *testing.T, p *plot) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	b := bus.On(memlog.New(), storeID, zerolog.Nop())
	c, ref := client.New(b), ledger.Ref{Namespace: ledger.Live, Playbook: p.book.Name, ID: firstID}
	if err := errors.Join(
		errOf(playbooks.New(b).Add(ctx, p.book, true)), errOf(c.Submit(ctx, testbed.Kettle(ref.ID))), errOf(c.Cancel(ctx, ref.Playbook, ref.ID, ledger.Act{})),
	); err != nil {
		t.Fatal(err)
	}
	go b.ServeArchive(ctx, bus.Shift{Work: ctx, Slots: 1}, 0)
	for head := (bus.Entry{}); !head.Archived(); head, _ = b.Head(ctx, ref.Key()) {
		time.Sleep(time.Millisecond)
	}
}

func run(t *testing.T, seed uint64, opts options) (w *world) {
	all := plots(t)
	defer func() {
		if w == nil {
			t.Errorf("seed %d did not end", seed)
		}
	}()
	synctest.Test(t, func(*testing.T) { w = simulate(seed, all, opts) })
	return w
}

func TestSchedules(t *testing.T) {
	// One goroutine runs at a time, so a second processor would only spin.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if *onlySeed != 0 {
		w := run(t, *onlySeed, options{trace: true})
		if t.Logf("plot %s\n%s", w.plot.name, strings.Join(w.story, "\n")); w.broken != nil {
			t.Fatal(w.broken)
		}
		return
	}
	seen, failures := map[string]int{}, 0
	for seed := *firstSeed; seed < *firstSeed+*schedules; seed++ {
		w := run(t, seed, options{})
		if w.broken != nil {
			t.Errorf("seed %d (%s): %v\nreplay: go test ./internal/dev/faultsim -run TestSchedules -seed %[1]d", seed, w.plot.name, w.broken)
			if failures++; failures == 10 {
				t.FailNow()
			}
		}
		for what, count := range w.seen {
			seen[what] += count
		}
		seen["steps"] += w.step
		seen["cases"] += len(w.cases)
	}
	for _, what := range slices.Sorted(maps.Keys(seen)) {
		t.Logf("%8d %s", seen[what], what)
	}
	if *schedules < 2000 {
		return
	}
	for _, a := range slices.Concat(submissions, acts) {
		if seen["act: "+a.name] == 0 {
			t.Errorf("the act %q never succeeded", a.name)
		}
	}
	for _, p := range plots(t) {
		if seen["verdict: "+p.name] == 0 {
			t.Errorf("the plot %q never came to a verdict", p.name)
		}
	}
}

func TestASeedReplaysExactly(t *testing.T) {
	for seed := *firstSeed; seed <= *firstSeed+*schedules/40; seed++ {
		first, second := run(t, seed, options{trace: true}).story, run(t, seed, options{trace: true}).story
		for i := range max(len(first), len(second)) {
			if a, b := fmt.Sprint(first[i:min(i+1, len(first))]), fmt.Sprint(second[i:min(i+1, len(second))]); a != b {
				t.Fatalf("seed %d went two ways:\n%s\n%s", seed, a, b)
			}
		}
	}
}

func TestARemovedSafeguardIsNoticed(t *testing.T) {
	for name, c := range map[string]struct {
		options
		want error
	}{
		"the head check":      {options{noHeadCheck: true}, errCall},
		"the compare-and-set": {options{noCompareAndSet: true}, errChain},
		"the gate's look-up":  {options{noLookUp: true}, errChain},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := uint64(1); seed <= 200; seed++ {
				if w := run(t, seed, c.options); errors.Is(w.broken, c.want) {
					t.Logf("schedule %d: %v", seed, w.broken)
					return
				}
			}
			t.Error("200 schedules passed")
		})
	}
}
