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
	"regexp"
	"syscall"
	"time"
)

type config struct {
	seed          uint64
	cases, rounds int
	// gap is the mean time between the faults of a storm.
	gap                                            time.Duration
	database, closing, blackout, syncAlways, noCAS bool
	// patience is how long nothing may be written before unfinished cases count as lost.
	patience      time.Duration
	takeoverLimit time.Duration
	resumeLimit   time.Duration
	// cheap is the share of cases that rules decide with no model.
	cheap float64
	// only picks kinds of fault by name.
	only *regexp.Regexp
	// unconfined says why the process has no namespaces of its own, and so may change no network and no mount.
	unconfined error
	// dir takes the servers' data and every process's log.
	dir string
	// gavel and nats are binaries.
	gavel, nats string
	logf        func(format string, args ...any)
}

func main() {
	log.SetFlags(log.Ltime | log.Lmicroseconds)
	c := config{closing: true, takeoverLimit: 15 * time.Second, resumeLimit: 20 * time.Second, only: regexp.MustCompile(""), logf: log.Printf}
	flag.Uint64Var(&c.seed, "seed", 0, "picks the cases and the faults (default: at random)")
	flag.IntVar(&c.cases, "cases", 20_000, "cases to submit")
	flag.Float64Var(&c.cheap, "cheap", 0.88, "share of the cases that rules decide with no model")
	flag.IntVar(&c.rounds, "rounds", 18, "rounds, each a storm of 16 faults and then one more")
	flag.DurationVar(&c.gap, "gap", 750*time.Millisecond, "mean time between the faults of a storm, which also scales their length")
	flag.Func("faults", "`pattern` of the kinds of fault to inflict (default: all that the machine allows)", func(pattern string) (err error) {
		c.only, err = regexp.Compile(pattern)
		return err
	})
	flag.BoolVar(&c.blackout, "blackout", true, "kill every server once, for longer than the duplicate window")
	flag.BoolVar(&c.database, "database", true, "archive to PostgreSQL, and not within NATS")
	flag.BoolVar(&c.syncAlways, "sync-always", true, "have the servers sync every write")
	flag.BoolVar(&c.noCAS, "no-cas", false, "take compare-and-set out of every write, to see the checker fail")
	flag.DurationVar(&c.patience, "patience", 90*time.Second, "time without a write after which unfinished cases count as lost")
	flag.StringVar(&c.gavel, "gavel", "", "`binary` to test (default: build ./cmd/gavel)")
	flag.StringVar(&c.nats, "nats", "", "`binary` of nats-server (default: build the release that deploy/ runs)")
	flag.Parse()
	for c.seed == 0 {
		c.seed = rand.Uint64N(1e9) //nolint:gosec // a seed
	}
	code, err := prepareAndRun(c)
	if err != nil {
		log.Printf("seed %d: %v", c.seed, err)
		code = 2
	}
	os.Exit(code)
}

// prepareAndRun returns the exit status.
func prepareAndRun(c config) (code int, err error) {
	if flag.NArg() > 0 || c.rounds < 1 || c.cases < c.rounds || c.gap < time.Millisecond || c.patience <= 0 || !(c.cheap >= 0 && c.cheap <= 1) {
		return 0, errors.New("give only flags, with at least one round, one case a round, times above zero, and a share from 0 to 1")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if dir := os.Getenv(confinedIn); dir != "" {
		inside := c
		inside.dir, inside.unconfined = dir, checkConfined()
		return runAndReport(ctx, inside)
	}
	if c.dir, err = os.MkdirTemp("", "gavel-chaos-"); err != nil {
		return 0, err
	}
	log.Printf("seed %d; logs are in %s, and stay there unless the run passes", c.seed, c.dir)
	overlay, err := writeOverlay(ctx, c.dir)
	if err == nil {
		err = c.build(ctx, "-overlay="+overlay)
	}
	if err != nil {
		// Go refuses an overlay on a toolchain that it has downloaded, for one.
		log.Printf("building without the overlay of package time: %v", err)
		if err := c.build(ctx); err != nil {
			return 0, err
		}
	}
	confined, err := confine(ctx, c)
	if c.unconfined = err; err != nil {
		code, err = runAndReport(ctx, c)
	} else if confined.Wait() != nil {
		code = max(1, confined.ProcessState.ExitCode()) // It has said why.
	}
	if code != 0 || err != nil {
		log.Printf("failed with -seed %d; logs are in %s", c.seed, c.dir)
		return code, err
	}
	return 0, os.RemoveAll(c.dir)
}

func runAndReport(ctx context.Context, c config) (code int, err error) {
	r, err := run(ctx, c)
	if err != nil {
		return 0, err
	}
	fmt.Print(r)
	return min(1, len(r.found)), nil
}
