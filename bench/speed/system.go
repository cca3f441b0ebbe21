//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// stall is how long a run may go without a verdict.
const stall = 3 * time.Minute

// system is Gavel or the floor: a process with a broker inside, which takes cases on gavel.submit and publishes verdicts.
type system struct {
	*process
	address, data string
	// playbook is the name that its cases give.
	playbook string
	// api, if set, is the URL to which cases are posted, in place of gavel.submit.
	api      string
	conn     *nats.Conn
	js       jetstream.JetStream
	verdicts chan *nats.Msg
	// submitted numbers the cases.
	submitted int
}

// rate is the result of one run.
type rate struct {
	cases     int
	took, cpu time.Duration
}

func (r rate) perSecond() float64 { return float64(r.cases) / r.took.Seconds() }
func (r rate) cpuMS() float64     { return 1000 * r.cpu.Seconds() / float64(r.cases) }

func (r *rig) newSystem() (*system, error) {
	data, badDir := os.MkdirTemp(r.dir, "data-")
	address, badAddress := freeAddress()
	return &system{data: data, address: address, playbook: "speed"}, errors.Join(badDir, badAddress)
}

// startGavel serves a playbook from a new store, at the default durability and with the API and its index on.
func (r *rig) startGavel(ctx context.Context, playbook string, flags ...string) (*system, error) {
	s, err := r.newSystem()
	if err == nil {
		err = r.serve(ctx, s, playbook, flags...)
	}
	return s, err
}

func (r *rig) serve(ctx context.Context, s *system, playbook string, flags ...string) error {
	return s.launch(ctx, r.gavel, append([]string{
		"serve", "--playbook", r.playbook(playbook), "--data", s.data, "--nats-listen", s.address, "--listen", "127.0.0.1:0",
		"--model-url", r.model.URL + "/v1", "--model", "sim", "--log-level", "warn",
	}, flags...)...)
}

// launch returns once the system takes cases.
func (s *system) launch(ctx context.Context, program string, args ...string) (err error) {
	if s.process, err = start(ctx, program, args...); err != nil {
		return err
	}
	starting, cancel := context.WithTimeout(ctx, stall)
	defer cancel()
	if err := s.connect(starting); err != nil {
		return s.blame(err)
	}
	return nil
}

func (s *system) connect(ctx context.Context) (err error) {
	if err = until(ctx, func() (err error) {
		s.conn, err = nats.Connect(s.address, nats.NoReconnect())
		return err
	}); err != nil {
		return err
	}
	s.verdicts = make(chan *nats.Msg, 1<<16)
	if _, err = s.conn.ChanSubscribe("gavel.events.verdict.>", s.verdicts); err != nil {
		return err
	}
	if s.js, err = jetstream.New(s.conn, jetstream.WithPublishAsyncMaxPending(1<<16)); err != nil {
		return err
	}
	// The first case also warms the process up.
	before := s.submitted
	return until(ctx, func() error {
		s.submitted = before
		_, err := s.decide(ctx, 1, 1)
		return err
	})
}

func (s *system) stop(signal syscall.Signal) {
	s.conn.Close()
	s.end(signal)
	if first, _, _ := bytes.Cut(s.stderr.Bytes(), []byte("\n")); len(first) > 0 {
		// Warnings may explain a figure.
		log.Printf("%d warnings, of which the first is: %s", bytes.Count(s.stderr.Bytes(), []byte("\n")), first)
	}
}

// close stops the system and frees its disk.
func (s *system) close() {
	s.stop(syscall.SIGTERM)
	_ = os.RemoveAll(s.data) // It goes with the rig's directory otherwise.
}

// decide keeps up to window cases under way until count have their verdicts.
func (s *system) decide(ctx context.Context, count, window int) (rate, error) {
	began, cpu, sent := time.Now(), s.cpu(), 0
	acks := make(chan func() error, window)
	for done := 0; done < count; done++ {
		for ; sent < count && sent-done < window; sent++ {
			acks <- s.submit(ctx, s.next(s.playbook))
		}
		if err := (<-acks)(); err != nil {
			return rate{}, err
		}
		select {
		case <-s.verdicts:
		case <-time.After(stall):
			return rate{}, fmt.Errorf("only %d of %d cases were decided", done, count)
		case <-ctx.Done():
			return rate{}, ctx.Err()
		}
	}
	return rate{count, time.Since(began), s.cpu() - cpu}, nil
}

func (s *system) next(playbook string) []byte {
	s.submitted++
	return caseNumbered(playbook, s.submitted)
}

var poster = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: inFlight}}

// submit sends a case off, and returns what waits until it is stored.
func (s *system) submit(ctx context.Context, body []byte) (stored func() error) {
	if s.api != "" {
		answer := make(chan error, 1)
		go func() { answer <- call(poster, s.api, body) }()
		return func() error { return <-answer }
	}
	// The library's own retry would round a restart up to a quarter of a second.
	ack, err := s.js.PublishAsync("gavel.submit", body, jetstream.WithRetryAttempts(0))
	return func() error {
		if err != nil {
			return err
		}
		select {
		case <-ack.Ok():
			return nil
		case err := <-ack.Err():
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func anyStream(string) bool { return true }

// stored sums the messages and bytes of the streams whose names fit, and counts every message that they ever took.
func (s *system) stored(ctx context.Context, fits func(name string) bool) (state jetstream.StreamState, err error) {
	streams := s.js.ListStreams(ctx)
	for info := range streams.Info() {
		if fits(info.Config.Name) {
			state.Msgs, state.Bytes, state.LastSeq = state.Msgs+info.State.Msgs, state.Bytes+info.State.Bytes, state.LastSeq+info.State.LastSeq
		}
	}
	return state, streams.Err()
}
