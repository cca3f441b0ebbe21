//go:build linux

// Command chaos runs real Gavel processes on a three-node NATS cluster under
// seeded faults, and checks that no case is lost, forked or decided twice.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"syscall"
	"time"
)

type config struct {
	seed          uint64
	cases, rounds int
	// gap is the mean time between the faults of a storm.
	gap                         time.Duration
	blackout, syncAlways, noCAS bool
	// patience is how long nothing may be written before unfinished cases count as lost.
	patience      time.Duration
	takeoverLimit time.Duration
	// dir takes the servers' data and every process's log.
	dir string
	// gavel and nats are binaries.
	gavel, nats string
	logf        func(format string, args ...any)
}

func main() {
	log.SetFlags(log.Ltime | log.Lmicroseconds)
	c := config{takeoverLimit: 15 * time.Second, logf: log.Printf}
	flag.Uint64Var(&c.seed, "seed", 0, "picks the cases and the faults (default: at random)")
	flag.IntVar(&c.cases, "cases", 5000, "cases to submit")
	flag.IntVar(&c.rounds, "rounds", 10, "rounds of faults, each with 11 kills")
	flag.DurationVar(&c.gap, "gap", 1500*time.Millisecond, "mean time between faults")
	flag.BoolVar(&c.blackout, "blackout", true, "kill every server once, for longer than the duplicate window")
	flag.BoolVar(&c.syncAlways, "sync-always", true, "have the servers sync every write")
	flag.BoolVar(&c.noCAS, "no-cas", false, "take compare-and-set out of every write, to see the checker fail")
	flag.DurationVar(&c.patience, "patience", 90*time.Second, "time without a write after which unfinished cases count as lost")
	flag.StringVar(&c.gavel, "gavel", "", "`binary` to test (default: build ./cmd/gavel)")
	flag.Parse()
	for c.seed == 0 {
		c.seed = rand.Uint64N(1e9) //nolint:gosec // a seed
	}
	switch passed, err := runAndReport(c); {
	case err != nil:
		log.Printf("seed %d: %v", c.seed, err)
		os.Exit(2)
	case !passed:
		os.Exit(1)
	}
}

func runAndReport(c config) (passed bool, err error) {
	if flag.NArg() > 0 || c.rounds < 1 || c.cases < c.rounds || c.gap <= 0 || c.patience <= 0 {
		return false, errors.New("give only flags, with at least one round, one case a round, and times above zero")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if c.dir, err = os.MkdirTemp("", "gavel-chaos-"); err != nil {
		return false, err
	}
	log.Printf("seed %d; data and logs are in %s, and stay there unless the run passes", c.seed, c.dir)
	if err := c.build(ctx); err != nil {
		return false, err
	}
	r, err := run(ctx, c)
	if err != nil {
		return false, err
	}
	fmt.Print(r)
	if len(r.found) > 0 {
		log.Printf("failed with -seed %d; data and logs are in %s", c.seed, c.dir)
		return false, nil
	}
	return true, os.RemoveAll(c.dir)
}
