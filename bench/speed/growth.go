//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

func isLog(stream string) bool { return strings.HasPrefix(stream, "GAVEL_LOG_") }

// archiving has a finished case leave the log at once, so that a store of any age is measured in its steady state.
var archiving = []string{"--archive-after", "1s"}

// age is a store at one size.
type age struct {
	residentMB int
	restart    time.Duration
}

// measureGrowth fills one store with cases that rules decide, and compares it when it is small and when it is ten times as large.
func measureGrowth(ctx context.Context, r *rig) error {
	s, err := r.startGavel(ctx, "rules", archiving...)
	if err != nil {
		return err
	}
	defer s.close()
	small, large := r.cases(20000), r.cases(200000)
	young, err := r.grow(ctx, s, small)
	if err != nil {
		return err
	}
	old, err := r.grow(ctx, s, large)
	if err != nil {
		return err
	}
	r.ratio(fmt.Sprintf("Resident memory, and restart after `kill -9`, at %d finished cases against %d", large, small), "1.1x each", "%.2fx and %.2fx",
		float64(old.residentMB)/float64(young.residentMB), old.restart.Seconds()/young.restart.Seconds())
	return nil
}

// grow takes its readings of memory under load, from the process that has filled the store, and only then restarts it.
func (r *rig) grow(ctx context.Context, s *system, size int) (age, error) {
	stretch := max(1, r.cases(3000)/r.runs)
	log.Printf("Filling the store to %d cases.", size)
	fill, err := s.settle(ctx, max(0, size-r.runs*stretch-s.submitted))
	if err != nil {
		return age{}, err
	}
	var resident []int
	for range r.runs {
		if _, err := s.decide(ctx, stretch, inFlight); err != nil {
			return age{}, err
		}
		resident = append(resident, s.residentMB())
	}
	if _, err := s.settle(ctx, 0); err != nil {
		return age{}, err
	}
	show, err := r.timeShow(ctx, s)
	if err != nil {
		return age{}, err
	}
	var restarts []time.Duration
	// A restart is short, and so is timed more often than the rest.
	for range 5 * r.runs {
		s.stop(syscall.SIGKILL)
		killed := time.Now()
		if err := r.serve(ctx, s, "rules", archiving...); err != nil {
			return age{}, err
		}
		restarts = append(restarts, time.Since(killed))
	}
	files, err := sizeOf(s.data)
	r.row(fmt.Sprintf("%d finished cases", size), "%.0f decided and archived a second, at %.2f CPU-ms; %d MB; a verdict %.2f s after `kill -9`; `show` in %d ms; %.1f KB of files a case",
		fill.perSecond(), fill.cpuMS(), median(resident), median(restarts).Seconds(), show.Milliseconds(), float64(files)/1000/float64(s.submitted))
	return age{median(resident), median(restarts)}, err
}

func sizeOf(dir string) (bytes int64, err error) {
	err = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			bytes += info.Size()
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil // The server has compacted it away.
		}
		return err
	})
	return bytes, err
}

// settleEvery bounds the cases that wait to be archived, whose memory would be taken for that of finished ones.
const settleEvery = 10000

// settle decides cases, and counts the time until all have left the log.
func (s *system) settle(ctx context.Context, count int) (rate, error) {
	began, cpu := time.Now(), s.cpu()
	for left := count; ; left -= settleEvery {
		if _, err := s.decide(ctx, min(left, settleEvery), inFlight); err != nil {
			return rate{}, err
		}
		if err := s.awaitArchive(ctx); err != nil || left <= settleEvery {
			return rate{count, time.Since(began), s.cpu() - cpu}, err
		}
	}
}

func (s *system) awaitArchive(ctx context.Context) error {
	for fewest, since := uint64(0), time.Now(); ; time.Sleep(100 * time.Millisecond) {
		switch held, err := s.stored(ctx, isLog); {
		case err != nil || held.Msgs == 0:
			return err
		case held.Msgs != fewest:
			fewest, since = held.Msgs, time.Now()
		case time.Since(since) > stall:
			return fmt.Errorf("archiving has stopped, with %d messages in the log", held.Msgs)
		}
	}
}

// timeShow is the median time of the whole command, over cases of every age.
func (r *rig) timeShow(ctx context.Context, s *system) (time.Duration, error) {
	times := make([]time.Duration, 21)
	for i := range times {
		began, id := time.Now(), fmt.Sprint("c-", 1+i*(s.submitted-1)/len(times))
		show := prepare(ctx, r.gavel, "show", id, "--data", s.data)
		if err := show.Run(); err != nil {
			return 0, fmt.Errorf("%w: %s", err, &show.stderr)
		}
		times[i] = time.Since(began)
	}
	return median(times), nil
}
