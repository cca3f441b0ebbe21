//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

func measureLangGraph(ctx context.Context, r *rig) error {
	// A Python process uses one core.
	return r.measurePeer(ctx, "langgraph", "LangGraph on PostgreSQL", runtime.NumCPU(), "0.25x")
}

func measureTemporal(ctx context.Context, r *rig) error {
	return r.measurePeer(ctx, "temporal", "Temporal", 1, "0.2x")
}

// startServer runs a peer's server, or PostgreSQL, until stop is called.
func (r *rig) startServer(ctx context.Context, name string) (server *process, port string, stop func(), err error) {
	// The server may run as another user, who cannot enter the rig's directory.
	dir, badDir := os.MkdirTemp("", "gavel-peer-")
	address, badAddress := freeAddress()
	_, port, _ = net.SplitHostPort(address)
	if err = errors.Join(badDir, badAddress); err == nil {
		server, err = start(ctx, r.peers, name+"-server", dir, port)
	}
	if err != nil {
		return nil, "", nil, errors.Join(err, os.RemoveAll(dir))
	}
	starting, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := until(starting, func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}); err != nil {
		return nil, "", nil, errors.Join(server.blame(err), os.RemoveAll(dir))
	}
	return server, port, func() {
		server.end(syscall.SIGINT)
		_ = os.RemoveAll(dir) // It is under the system's temporary directory.
	}, nil
}

// measurePeer sets a peer against Gavel's result in the cpu measure.
func (r *rig) measurePeer(ctx context.Context, name, title string, processes int, target string) error {
	install := exec.CommandContext(ctx, r.peers, name+"-install") //nolint:gosec // the script that a flag names
	install.Stdout, install.Stderr = os.Stderr, os.Stderr
	err := install.Run()
	if err == nil && r.own == nil {
		err = measureCPU(ctx, r)
	}
	if err != nil {
		return err
	}
	server, port, stop, err := r.startServer(ctx, name)
	if err != nil {
		return err
	}
	defer stop()
	workers := make([]*peerWorker, processes)
	for i := range workers {
		if workers[i], err = startPeerWorker(ctx, r.peers, name, r.model.URL, port); err != nil {
			return err
		}
		defer workers[i].end(syscall.SIGKILL)
		// The first case warms the worker.
		if err := workers[i].decide(i, 1, 1); err != nil {
			return err
		}
	}
	workerCPU := func() (sum time.Duration) {
		for _, w := range workers {
			sum += w.cpu()
		}
		return sum
	}
	var alone, whole readings
	each := max(1, r.cases(500)/processes)
	for run := range r.runs {
		began, calls, inWorkers, inServer := time.Now(), r.model.calls.Load(), workerCPU(), server.cpu()
		var running errgroup.Group
		for i, w := range workers {
			running.Go(func() error { return w.decide(processes+(run*processes+i)*each, each, inFlight/processes) })
		}
		if err := running.Wait(); err != nil {
			return err
		}
		got := rate{each * processes, time.Since(began), workerCPU() - inWorkers}
		alone, whole = append(alone, got), append(whole, rate{got.cases, got.took, got.cpu + server.cpu() - inServer})
		if made := r.model.calls.Load() - calls; made != int64(debateCalls*got.cases) {
			return fmt.Errorf("%d calls were made for %d cases", made, got.cases)
		}
	}
	r.row(title, "%.1f CPU-ms a decision (%.1f in the workers), %.0f a second", whole.cpuMS(), alone.cpuMS(), whole.perSecond())
	r.ratio("CPU for a debate, against "+title, target, "%.2fx", r.own.cpuMS()/whole.cpuMS())
	return nil
}

// peerWorker takes a case on each line of its input, and prints a line for each verdict.
type peerWorker struct {
	*process
	cases    io.Writer
	verdicts *bufio.Scanner
}

func startPeerWorker(ctx context.Context, program string, args ...string) (*peerWorker, error) {
	p := prepare(ctx, program, args...)
	in, badIn := p.StdinPipe()
	out, badOut := p.StdoutPipe()
	return &peerWorker{p, in, bufio.NewScanner(out)}, errors.Join(badIn, badOut, p.Start())
}

func (w *peerWorker) decide(first, count, window int) error {
	for done, sent := 0, 0; done < count; done++ {
		for ; sent < count && sent-done < window; sent++ {
			if _, err := w.cases.Write(append(caseNumbered("speed", first+sent), '\n')); err != nil {
				return err
			}
		}
		if !w.verdicts.Scan() {
			return w.blame(fmt.Errorf("the worker ended after %d of %d cases", done, count))
		}
	}
	return nil
}
