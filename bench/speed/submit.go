//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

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

func (r *rig) submitFile(ctx context.Context, count int) (peakMB int, err error) {
	file := filepath.Join(r.dir, "submit.jsonl")
	if err := writeCases(file, count); err != nil {
		return 0, err
	}
	dir, err := os.MkdirTemp(r.dir, "broker-")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir), os.Remove(file)) }()
	// Only the command's memory is measured, so its broker need not sync, nor set aside the disk to decide them all.
	broker, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: dir, NoSigs: true})
	if err != nil {
		return 0, err
	}
	broker.Start()
	defer broker.Shutdown()
	broker.ReadyForConnections(time.Minute)
	address := broker.ClientURL()
	serve, err := start(ctx, r.gavel, "serve", "--nats", address, "--listen", "off", "--roles", "converge", "--playbook", r.playbook("debate"))
	if err != nil {
		return 0, err
	}
	defer serve.end(syscall.SIGTERM)
	if err := until(ctx, func() error {
		first := prepare(ctx, r.gavel, "submit", "-", "--nats", address)
		first.Stdin = bytes.NewReader(caseNumbered("speed", 1))
		return first.Run()
	}); err != nil {
		return 0, serve.blame(err)
	}

	submit, err := start(ctx, r.gavel, "submit", file, "--nats", address)
	if err != nil {
		return 0, err
	}
	// The kernel's own account of a child's peak starts from its parent's.
	for now := submit.peakMB(); now > 0; now = submit.peakMB() {
		peakMB = now
		time.Sleep(100 * time.Millisecond)
	}
	if err := submit.Wait(); err != nil {
		return 0, fmt.Errorf("not every case was queued: %s", &submit.stderr)
	}
	return peakMB, nil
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
		_, _ = out.Write(append(caseNumbered("speed", firstInFile+n), '\n')) // Flush reports it.
	}
	return errors.Join(out.Flush(), file.Close())
}
