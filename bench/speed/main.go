//go:build linux

// Command speed measures Gavel's speed and cost against the broker's floor and against peers.
// It prints Markdown rows, and checks that every case it counts was decided.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// measures are in the order of the table.
var measures = []struct {
	name string
	run  func(context.Context, *rig) error
}{
	{"cpu", measureCPU}, {"peers", measurePeers}, {"burst", measureBurst}, {"flood", measureFlood}, {"scale", measureScale},
	{"growth", measureGrowth}, {"submit", measureSubmit}, {"tokens", measureTokens}, {"prefilter", measurePrefilter}, {"urgent", measureUrgent},
}

// rig is what every measure shares.
type rig struct {
	gavel, peers, dir, profile string
	// size scales every count of cases, for a quick trial.
	size float64
	// copies fills the growth measure's store with copies of one case.
	copies bool
	model  *model
	// env is added to the environment of the systems that are started.
	env []string
	// own is Gavel's result in the cpu measure, which the peers are set against.
	own rate
}

func (r *rig) cases(full int) int { return max(1, int(float64(full)*r.size)) }

func (r *rig) row(measure, format string, args ...any) {
	fmt.Printf("| %s | %s |\n", measure, fmt.Sprintf(format, args...))
}

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) (err error) {
	r := &rig{}
	flag.StringVar(&r.gavel, "gavel", "bin/gavel", "the binary to measure")
	flag.StringVar(&r.peers, "peers", "bench/peers/run.sh", "the script that runs a peer")
	flag.StringVar(&r.profile, "profile", "", "write the CPU profile of the cpu measure to this file")
	flag.Float64Var(&r.size, "size", 1, "a factor on every count of cases")
	flag.BoolVar(&r.copies, "copies", false, "fill the growth measure's store with copies of one archived case, which saves an hour")
	floorModel := flag.String("serve-floor", "", "be the floor's process, with the model at this URL")
	flag.Parse()
	if *floorModel != "" {
		return serveFloor(ctx, flag.Arg(0), flag.Arg(1), *floorModel)
	}
	var names []string
	for _, m := range measures {
		names = append(names, m.name)
	}
	for _, name := range flag.Args() {
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no measure %q: name some of %s, or none for all", name, strings.Join(names, ", "))
		}
	}
	if r.dir, err = os.MkdirTemp("", "gavel-speed-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(r.dir)) }()
	if err := r.writePlaybooks(); err != nil {
		return err
	}
	r.model = newModel()
	defer r.model.Close()
	fmt.Printf("%d cores, size %g.\n\n| Measure | Result |\n| --- | --- |\n", runtime.NumCPU(), r.size)
	for _, m := range measures {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), m.name) {
			if err := m.run(ctx, r); err != nil {
				return fmt.Errorf("%s: %w", m.name, err)
			}
		}
	}
	return nil
}
