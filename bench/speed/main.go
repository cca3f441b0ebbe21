//go:build linux

// Command speed measures Gavel's speed and cost against the broker's floor and against peers.
// It prints Markdown rows, and checks that every case it counts was decided.
package main

import (
	"cmp"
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
	"time"
)

type measure struct {
	name string
	run  func(context.Context, *rig) error
}

var (
	// usual are the measures that run when none is named.
	usual = []measure{
		{"cpu", measureCPU}, {"peers", measureLangGraph}, {"burst", measureBurst}, {"urgent", measureUrgent},
		{"quiet", measureQuiet}, {"cluster", measureCluster}, {"growth", measureGrowth},
	}
	others = []measure{
		{"temporal", measureTemporal}, {"flood", measureFlood}, {"scale", measureScale}, {"submit", measureSubmit},
		{"tokens", measureTokens}, {"prefilter", measurePrefilter},
	}
)

// rig is what every measure shares.
type rig struct {
	gavel, peers, dir, profile string
	// size scales every count of cases, for a quick trial.
	size float64
	// runs is how many readings each figure is the median of.
	runs  int
	model *model
	// own is Gavel's result in the cpu measure, which the peers are set against.
	own readings
	// ratios are the rows of the last table.
	ratios []string
}

// readings are the results of a measure's runs.
type readings []rate

func (rs readings) median(of func(rate) float64) float64 {
	values := make([]float64, len(rs))
	for i, r := range rs {
		values[i] = of(r)
	}
	return median(values)
}

func (rs readings) cpuMS() float64     { return rs.median(rate.cpuMS) }
func (rs readings) perSecond() float64 { return rs.median(rate.perSecond) }

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func (r *rig) ratio(measure, target, format string, args ...any) {
	r.ratios = append(r.ratios, fmt.Sprintf("| %s | %s | %s |", measure, fmt.Sprintf(format, args...), target))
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
	flag.StringVar(&r.profile, "profile", "", "write the CPU profile of the cpu measure's debates to this file, and of its rules to FILE.rules")
	flag.Float64Var(&r.size, "size", 1, "a factor on every count of cases")
	flag.IntVar(&r.runs, "runs", 3, "how many readings each figure is the median of")
	floorModel := flag.String("serve-floor", "", "be the floor's process, with the model at this URL")
	flag.Parse()
	switch {
	case *floorModel != "":
		return serveFloor(ctx, flag.Arg(0), flag.Arg(1), *floorModel)
	case r.runs < 1 || r.size <= 0:
		return errors.New("-runs and -size must be above zero")
	}
	chosen, err := choose(flag.Args())
	if err != nil {
		return err
	}
	if r.dir, err = os.MkdirTemp("", "gavel-speed-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(r.dir)) }()
	r.model = newModel()
	defer r.model.Close()
	if err := r.writePlaybooks(); err != nil {
		return err
	}
	fmt.Printf("%d cores, size %g, the median of %d.\n\n| Measure | Result |\n| --- | --- |\n", runtime.NumCPU(), r.size, r.runs)
	for _, m := range chosen {
		began := time.Now()
		// One measure's failure does not cost the others' figures.
		if failure := m.run(ctx, r); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", m.name, failure))
		}
		if log.Printf("%s took %.0f s.", m.name, time.Since(began).Seconds()); ctx.Err() != nil {
			break
		}
	}
	if len(r.ratios) > 0 {
		fmt.Printf("\n| Measure | Result | Target |\n| --- | --- | --- |\n%s\n", strings.Join(r.ratios, "\n"))
	}
	return err
}

func choose(asked []string) ([]measure, error) {
	if len(asked) == 0 {
		return usual, nil
	}
	all := slices.Concat(usual, others)
	var names []string
	for _, m := range all {
		names = append(names, m.name)
	}
	for _, name := range asked {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("there is no measure %q: name some of %s, or none for the first %d", name, strings.Join(names, ", "), len(usual))
		}
	}
	return slices.DeleteFunc(all, func(m measure) bool { return !slices.Contains(asked, m.name) }), nil
}
