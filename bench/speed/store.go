//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

func isLog(stream string) bool { return strings.HasPrefix(stream, "GAVEL_LOG_") }

// measureGrowth decides and archives cases in one store, and compares it when it is small and when it is ten times as large.
func measureGrowth(ctx context.Context, r *rig) error {
	flags := []string{"--concurrency", strconv.Itoa(inFlight), "--archive-after", "1s"}
	s, err := r.startGavel(ctx, "debate", flags...)
	if err != nil {
		return err
	}
	defer s.close()
	var rates []float64
	for _, size := range []int{r.cases(20000), r.cases(200000)} {
		const sampled = 10
		sample := size / sampled
		if _, err := s.settle(ctx, size-sample-s.submitted); err != nil {
			return err
		}
		got, err := s.settle(ctx, sample)
		if err != nil {
			return err
		}
		show, err := r.timeShow(ctx, s)
		if err != nil {
			return err
		}
		s.stop(syscall.SIGKILL)
		killed := time.Now()
		if err := r.serve(ctx, s, "debate", flags...); err != nil {
			return err
		}
		rates = append(rates, got.perSecond())
		r.row(fmt.Sprintf("%d stored cases", size), "%.0f decided and archived a second (%.0f%% of the first); `show` in %d ms; a verdict %.1f s after `kill -9`",
			got.perSecond(), 100*got.perSecond()/rates[0], show.Milliseconds(), time.Since(killed).Seconds())
	}
	if _, err := s.settle(ctx, 0); err != nil {
		return err
	}
	all, err := s.stored(ctx, func(string) bool { return true })
	r.row("Stored for an archived debate", "%.1f KB, with its events", float64(all.Bytes)/1000/float64(s.submitted))
	return err
}

// settle decides cases, and counts the time until every case is down to its record 0 and its archive.
func (s *system) settle(ctx context.Context, count int) (rate, error) {
	began := time.Now()
	got, err := s.decide(ctx, count, inFlight)
	for left, fewest := 1, -1; err == nil && left > 0; fewest = left {
		err = until(ctx, func() error {
			log, err := s.stored(ctx, isLog)
			if left = int(log.Msgs) - 2*s.submitted; left == fewest { //nolint:gosec // a count of messages
				return errors.New("archiving has stopped")
			}
			return err
		})
		time.Sleep(50 * time.Millisecond)
	}
	got.took = time.Since(began)
	return got, err
}

// timeShow is the median time of the whole command, over cases of every age.
func (r *rig) timeShow(ctx context.Context, s *system) (time.Duration, error) {
	times := make([]time.Duration, 21)
	for i := range times {
		began, id := time.Now(), fmt.Sprint("c-", 1+i*(s.submitted-1)/len(times))
		if out, err := exec.CommandContext(ctx, r.gavel, "show", id, "--data", s.data).CombinedOutput(); err != nil { //nolint:gosec // the program under measurement
			return 0, fmt.Errorf("%w: %s", err, out)
		}
		times[i] = time.Since(began)
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

// measureSubmit compares the peak memory of `gavel submit` on a file, and on one ten times as long.
func measureSubmit(ctx context.Context, r *rig) error {
	var peaks []string
	for _, count := range []int{r.cases(100_000), r.cases(1_000_000)} {
		peak, err := r.submitFile(ctx, count)
		if err != nil {
			return err
		}
		peaks = append(peaks, fmt.Sprintf("%d MB for %d lines", peak, count))
	}
	r.row("Peak memory of `submit`", "%s", strings.Join(peaks, ", "))
	return nil
}

func (r *rig) submitFile(ctx context.Context, count int) (peakMB int64, err error) {
	file := filepath.Join(r.dir, "submit.jsonl")
	if err := writeCases(file, count); err != nil {
		return 0, err
	}
	s, err := r.startGavel(ctx, "debate", "--streams", "4")
	if err != nil {
		return 0, err
	}
	defer s.close()
	var command *exec.Cmd
	for _, args := range [][]string{{"pause", "gate"}, {"submit", file}} {
		command = exec.CommandContext(ctx, r.gavel, append(args, "--nats", s.address)...) //nolint:gosec // the program under measurement
		if command.Stdout, command.Stderr = io.Discard, os.Stderr; command.Run() != nil {
			return 0, fmt.Errorf("gavel %s failed", args[0])
		}
	}
	usage, _ := command.ProcessState.SysUsage().(*syscall.Rusage)
	return usage.Maxrss >> 10, os.Remove(file)
}

// firstInFile is past the numbers of the cases that a system is warmed up with.
const firstInFile = 1000

func writeCases(path string, count int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	for n := range count {
		_, _ = out.Write(append(caseNumbered(firstInFile+n), '\n')) // Flush reports it.
	}
	return errors.Join(out.Flush(), file.Close())
}
