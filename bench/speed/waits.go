//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"
)

const (
	// callTime is the model's in these measures.
	callTime = 200 * time.Millisecond
	// patience is how long one case is waited for.
	patience = 20 * time.Second
)

// crowd is a backlog, and the case that must get past it.
type crowd struct {
	title string
	// files are the playbooks to serve. The backlog names the playbook crowded.
	files   []string
	crowded string
	count   int
	probe   func(*system) []byte
}

func measureUrgent(ctx context.Context, r *rig) error {
	count := r.cases(10000)
	return r.beside(ctx, crowd{fmt.Sprintf("An urgent case behind %d ordinary ones", count), []string{"urgent"}, "speed", count, func(s *system) []byte {
		return bytes.Replace(s.next("speed"), []byte("{"), []byte(`{"tags":["safety"],`), 1)
	}})
}

func measureQuiet(ctx context.Context, r *rig) error {
	flood, stuck := r.cases(10000), r.cases(1000)
	quiet := func(title, other, crowded string, count int) error {
		return r.beside(ctx, crowd{
			fmt.Sprintf("A quiet playbook's case beside %d %s", count, title), []string{"debate", "quiet", other}, crowded, count,
			func(s *system) []byte { return s.next("quiet") },
		})
	}
	return errors.Join(quiet("queued for another", "refusing", "speed", flood),
		quiet("whose provider refuses every call", "refusing", "refusing", stuck), quiet("whose provider never answers", "silent", "silent", stuck))
}

// beside times a case, with default settings, on an idle system and then beside a backlog that fills every slot.
func (r *rig) beside(ctx context.Context, c crowd) error {
	var flags []string
	for _, file := range c.files[1:] {
		flags = append(flags, "--playbook", r.playbook(file))
	}
	s, err := r.startGavel(ctx, c.files[0], flags...)
	if err != nil {
		return err
	}
	defer s.close()
	defer s.end(syscall.SIGKILL) // A drain would wait for the dead provider.
	// The first such case has the store make its consumers.
	if _, err := s.timeCases(ctx, c.probe, 1); err != nil {
		return err
	}
	r.model.delay.Store(int64(callTime))
	defer r.model.delay.Store(0)
	idle, err := s.timeCases(ctx, c.probe, r.runs)
	if err != nil {
		return err
	}
	began, calls := time.Now(), r.model.calls.Load()
	if err := s.queue(ctx, c.crowded, c.count); err != nil {
		return err
	}
	intake := time.Since(began)
	busy, err := s.timeCases(ctx, c.probe, r.runs)
	if err != nil {
		return err
	}
	if r.model.calls.Load()-calls >= int64(c.count)*debateCalls {
		return errors.New("the backlog ran out during the trials: raise -size")
	}
	over := ""
	if busy >= patience {
		over = "over "
	}
	r.row(fmt.Sprintf("%s, %s a call", c.title, callTime), "%s%.2f s, and %.2f s when idle; intake took the backlog in %.1f s", over, busy.Seconds(), idle.Seconds(), intake.Seconds())
	r.ratio(c.title+", against idle", "2x", "%s%.2fx", over, busy.Seconds()/idle.Seconds())
	return nil
}

// queue submits cases, and returns once intake has stored them all.
func (s *system) queue(ctx context.Context, playbook string, count int) error {
	acks := make([]func() error, 0, inFlight)
	for sent := 1; sent <= count; sent++ {
		if acks = append(acks, s.submit(ctx, s.next(playbook))); len(acks) < inFlight && sent < count {
			continue
		}
		for _, stored := range acks {
			if err := stored(); err != nil {
				return err
			}
		}
		acks = acks[:0]
	}
	return until(ctx, func() error {
		state, err := s.stored(ctx, func(name string) bool { return name == "GAVEL_SUBMIT" })
		if err == nil && state.Msgs > 0 {
			err = fmt.Errorf("%d submissions were not taken in", state.Msgs)
		}
		return err
	})
}

// timeCases returns the median time from submission to verdict event, for one case at a time.
func (s *system) timeCases(ctx context.Context, next func(*system) []byte, trials int) (time.Duration, error) {
	var took []time.Duration
	for range trials {
		body, began := next(s), time.Now()
		if err := s.submit(ctx, body)(); err != nil {
			return 0, err
		}
		for id, late, waiting := fmt.Sprint("c-", s.submitted), time.After(patience), true; waiting; {
			select {
			case verdict := <-s.verdicts:
				waiting = verdict.Header.Get("ce-subject") != id
			case <-late:
				waiting = false
			case <-ctx.Done():
				return 0, ctx.Err()
			}
		}
		took = append(took, time.Since(began))
	}
	return median(took), nil
}
