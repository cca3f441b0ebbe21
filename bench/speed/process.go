//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gavel/gavel/pkg/retry"
)

// clockTick is the unit of /proc/PID/stat.
const clockTick = 10 * time.Millisecond

// process is a child that dies with this one.
type process struct {
	*exec.Cmd
	stderr bytes.Buffer
}

func prepare(ctx context.Context, program string, args ...string) *process {
	p := &process{Cmd: exec.CommandContext(ctx, program, args...)} //nolint:gosec // the programs under measurement
	p.Stderr, p.SysProcAttr = &p.stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	// Settings meant for a real model, or for the compiler, would change what is measured.
	p.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "GAVEL_") || strings.HasPrefix(setting, "GOGC=") || strings.HasPrefix(setting, "GOMEMLIMIT=")
	})
	return p
}

func start(ctx context.Context, program string, args ...string) (*process, error) {
	p := prepare(ctx, program, args...)
	return p, p.Start()
}

func (p *process) end(signal syscall.Signal) {
	_ = p.Process.Signal(signal) // It may have ended already.
	_ = p.Wait()
}

// blame ends the process, and adds what it said to an error.
func (p *process) blame(err error) error {
	p.end(syscall.SIGKILL)
	return fmt.Errorf("%s: %w\n%s", p.Cmd, err, &p.stderr)
}

// family gives the fields of /proc/PID/stat, after the name, for the process and each of its children.
func (p *process) family() map[int][]string {
	files, _ := filepath.Glob("/proc/[0-9]*/stat") // The pattern is valid.
	found := map[int][]string{}
	for _, file := range files {
		stat, _ := os.ReadFile(file) // A process that has gone is counted by its parent.
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
		if len(fields) > 0 && (pid == p.Process.Pid || fields[1] == strconv.Itoa(p.Process.Pid)) {
			found[pid] = fields
		}
	}
	return found
}

// cpu is the time that the process and its children have run, in user space and in the kernel.
func (p *process) cpu() (sum time.Duration) {
	for _, fields := range p.family() {
		for _, field := range fields[11:15] {
			ticks, _ := strconv.Atoi(field)
			sum += time.Duration(ticks) * clockTick
		}
	}
	return sum
}

// written is the bytes that the process and its children have handed to files and sockets.
func (p *process) written() (sum int) {
	for pid := range p.family() {
		sum += figure(pid, "io", "wchar")
	}
	return sum
}

// peakMB rounds up, so it is 0 only once the process has ended.
func (p *process) peakMB() int { return (figure(p.Process.Pid, "status", "VmHWM") + 1023) >> 10 }

func (p *process) residentMB() int { return figure(p.Process.Pid, "status", "VmRSS") >> 10 }

// figure reads a named number from a file under /proc, and is 0 for a process that has ended.
func figure(pid int, file, name string) (number int) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	_, rest, _ := strings.Cut(string(text), name+":")
	_, _ = fmt.Sscan(rest, &number)
	return number
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// until repeats an attempt for as long as a large store may take to open.
func until(ctx context.Context, attempt func() error) error {
	const pause = 20 * time.Millisecond
	return retry.Do(ctx, retry.Policy{First: pause, Longest: pause, For: 10 * time.Minute, Lasting: func(error) bool { return false }}, attempt)
}
