//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// measureUrgent times urgent cases, one at a time, on an idle system and behind a backlog that fills every slot.
func measureUrgent(ctx context.Context, r *rig) error {
	const delay, trials = 500 * time.Millisecond, 5
	s, err := r.startGavel(ctx, "urgent")
	if err != nil {
		return err
	}
	defer s.close()
	// The first urgent case has the store make that priority's consumers.
	if _, err := s.timeUrgent(ctx, 1); err != nil {
		return err
	}
	r.model.delay.Store(int64(delay))
	defer r.model.delay.Store(0)
	idle, err := s.timeUrgent(ctx, trials)
	if err != nil {
		return err
	}
	count, began := r.cases(10000), time.Now()
	if err := s.queue(ctx, count); err != nil {
		return err
	}
	intake, calls := time.Since(began), r.model.calls.Load()
	busy, err := s.timeUrgent(ctx, trials)
	if err != nil {
		return err
	}
	ordinary := r.model.calls.Load() - calls - trials*debateCalls
	if ordinary >= int64(count)*debateCalls {
		return errors.New("the backlog ran out during the trials: raise -size")
	}
	usual := idle[trials/2].Seconds()
	r.row(fmt.Sprintf("An urgent case behind %d ordinary ones, %s a call", count, delay),
		"median %.1f s and worst %.1f s of %d, which is %.2f and %.2f times the %.1f s on an idle system; %d calls for ordinary cases meanwhile; intake took the backlog in %.1f s",
		busy[trials/2].Seconds(), busy[trials-1].Seconds(), trials, busy[trials/2].Seconds()/usual, busy[trials-1].Seconds()/usual, usual, ordinary, intake.Seconds())
	return nil
}

// queue submits ordinary cases, and returns once intake has stored them all.
func (s *system) queue(ctx context.Context, count int) error {
	for range count {
		s.submitted++
		if _, err := s.js.Publish(ctx, "gavel.submit", caseNumbered(s.submitted)); err != nil {
			return err
		}
	}
	for {
		state, err := s.stored(ctx, func(name string) bool { return name == "GAVEL_SUBMIT" })
		if err != nil || state.Msgs == 0 {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// timeUrgent returns the times from submission to verdict event, the shortest first.
func (s *system) timeUrgent(ctx context.Context, trials int) (took []time.Duration, err error) {
	for range trials {
		s.submitted++
		id, began := fmt.Sprint("c-", s.submitted), time.Now()
		urgent := bytes.Replace(caseNumbered(s.submitted), []byte("{"), []byte(`{"tags":["safety"],`), 1)
		if _, err := s.js.Publish(ctx, "gavel.submit", urgent); err != nil {
			return nil, err
		}
		for late, decided := time.After(stall), ""; decided != id; {
			select {
			case verdict := <-s.verdicts:
				decided = verdict.Header.Get("ce-subject")
			case <-late:
				return nil, errors.New("an urgent case was not decided")
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
		took = append(took, time.Since(began))
	}
	slices.Sort(took)
	return took, nil
}
