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

// measurePeers sets each peer against Gavel's result in the cpu measure.
func measurePeers(ctx context.Context, r *rig) error {
	install := exec.CommandContext(ctx, r.peers, "install") //nolint:gosec // the script that a flag names
	install.Stdout, install.Stderr = os.Stderr, os.Stderr
	err := install.Run()
	if err == nil && r.own.cases == 0 {
		err = measureCPU(ctx, r)
	}
	if err != nil {
		return err
	}
	// A Python process uses one core.
	return errors.Join(r.measurePeer(ctx, "langgraph", runtime.NumCPU()), r.measurePeer(ctx, "temporal", 1))
}

func (r *rig) measurePeer(ctx context.Context, name string, processes int) error {
	// The server may run as another user, who cannot enter the rig's directory.
	dir, badDir := os.MkdirTemp("", "gavel-peer-")
	defer func() { _ = os.RemoveAll(dir) }()
	address, badAddress := freeAddress()
	_, port, _ := net.SplitHostPort(address)
	server, err := start(ctx, r.peers, name+"-server", dir, port)
	if err = errors.Join(badDir, badAddress, err); err != nil {
		return err
	}
	defer server.end(syscall.SIGINT)

	starting, stop := context.WithTimeout(ctx, time.Minute)
	defer stop()
	if err := until(starting, func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}); err != nil {
		return server.blame(err)
	}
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
	each := r.cases(500) / processes
	began, calls, inWorkers, inServer := time.Now(), r.model.calls.Load(), workerCPU(), server.cpu()
	var running errgroup.Group
	for i, w := range workers {
		running.Go(func() error { return w.decide(processes+i*each, each, inFlight/processes) })
	}
	if err := running.Wait(); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	alone := rate{each * processes, time.Since(began), workerCPU() - inWorkers}
	whole := rate{alone.cases, alone.took, alone.cpu + server.cpu() - inServer}
	if made := r.model.calls.Load() - calls; made != int64(debateCalls*whole.cases) {
		return fmt.Errorf("%s made %d calls for %d cases", name, made, whole.cases)
	}
	r.row(name, "%.1f CPU-ms a decision (%.1f in the worker), %.1f a second. Gavel takes 1/%.1f of its CPU, at %.1f times its rate",
		whole.cpuMS(), alone.cpuMS(), whole.perSecond(), whole.cpuMS()/r.own.cpuMS(), r.own.perSecond()/whole.perSecond())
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
			if _, err := w.cases.Write(append(caseNumbered(first+sent), '\n')); err != nil {
				return err
			}
		}
		if !w.verdicts.Scan() {
			return w.blame(fmt.Errorf("the worker ended after %d of %d cases", done, count))
		}
	}
	return nil
}
