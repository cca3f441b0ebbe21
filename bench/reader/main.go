// Command reader measures how many pairs a second the built-in reader scores. peer.py does the same in PyTorch.
//
//	go run ./bench/reader [-runs 3] [-cpuprofile FILE] DIR|NAME
//	go run ./bench/reader -fetch NAME
//
// A NAME is a release, which is downloaded if need be. With -fetch it only prints the release's folder.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/gavel/gavel/pkg/reader"
)

//go:embed case.json
var workload []byte

func main() {
	runs := flag.Int("runs", 3, "how many timed runs to take the median of")
	fetch := flag.Bool("fetch", false, "only download the release, and print its folder")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this file")
	flag.Parse()
	if flag.NArg() != 1 || *runs < 1 {
		fmt.Fprintln(os.Stderr, "usage: reader [-fetch] [-runs 3] [-cpuprofile FILE] DIR|NAME")
		os.Exit(2)
	}
	ctx, dir := context.Background(), flag.Arg(0)
	var err error
	if release, ok := reader.Lookup(dir); ok {
		dir, err = release.Fetch(ctx, nil)
	} else if *fetch {
		err = fmt.Errorf("%q is not a release; docs/reference/reader.md lists them", dir)
	}
	switch {
	case err != nil:
	case *fetch:
		fmt.Println(dir)
	default:
		err = measure(ctx, dir, *runs, *profile)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func measure(ctx context.Context, dir string, runs int, profile string) error {
	var texts struct{ Passages, Statements []string }
	if err := json.Unmarshal(workload, &texts); err != nil {
		return err
	}
	var pairs []reader.Pair
	for _, passage := range texts.Passages {
		for _, statement := range texts.Statements {
			pairs = append(pairs, reader.Pair{Passage: passage, Statement: statement})
		}
	}
	if profile != "" {
		out, err := os.Create(profile)
		if err != nil {
			return err
		}
		defer func() { _ = out.Close() }()
		if err := pprof.StartCPUProfile(out); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	start := time.Now()
	model, err := reader.Open(dir)
	if err != nil {
		return err
	}
	loading := time.Since(start)
	var rates []float64
	for range 1 + runs {
		start := time.Now()
		if _, err := model.Score(ctx, pairs); err != nil {
			return err
		}
		rates = append(rates, float64(len(pairs))/time.Since(start).Seconds())
	}
	rates = slices.Sorted(slices.Values(rates[1:])) // The first run warms up.
	fmt.Printf("%.1f pairs a second (%.1f to %.1f) on %d cores; %d pairs; loaded in %.1f s\n",
		rates[runs/2], rates[0], rates[runs-1], runtime.GOMAXPROCS(0), len(pairs), loading.Seconds())
	return nil
}
