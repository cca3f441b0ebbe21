//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gavel/gavel/pkg/bus"

	"github.com/gavel/gavel/internal/dev/natsrelease"
)

// command makes a child that the kernel kills if this process dies first, even
// while the child is stopped. Its own process group keeps a Ctrl-C from it.
func command(ctx context.Context, binary string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, binary, args...) //nolint:gosec // the binaries under test
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
	// The caller's settings must not point a worker at a real model or collector.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GAVEL_") || strings.HasPrefix(variable, "OTEL_")
	})
	return cmd
}

// build compiles the binaries that were not given.
func (c *config) build(ctx context.Context, flags ...string) (err error) {
	if c.gavel == "" {
		c.gavel, err = compile(ctx, filepath.Join(c.dir, "gavel"), "github.com/gavel/gavel/cmd/gavel", flags...)
	}
	if c.nats == "" && err == nil {
		c.nats, err = natsrelease.Install(ctx, c.dir, flags...)
	}
	return err
}

// compile builds a program at its version in go.mod, and returns its path.
func compile(ctx context.Context, path, source string, flags ...string) (string, error) {
	cmd := command(ctx, "go", slices.Concat([]string{"build", "-race=false", "-trimpath", "-ldflags=-s -w", "-o", path}, flags, []string{source})...)
	cmd.Env = append(cmd.Env, "CGO_ENABLED=0")                                           // As `make build` does, so that they share compiled packages.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // and its compilers
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("cannot build %s: %w\n%s", source, err, output)
	}
	return path, nil
}

// process is one life of a server or a worker. It is killed when its context ends.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	fatal  syscall.Signal
}

func (h *host) start(cmd *exec.Cmd, output io.Writer) (*process, error) {
	p := &process{cmd: cmd, exited: make(chan struct{}), fatal: syscall.SIGKILL}
	cmd.Stdout, cmd.Stderr = output, output
	// Only loopback is exempt from a proxy by default.
	if cmd.Env = append(cmd.Env, "NO_PROXY=*", "no_proxy=*"); h.clock != nil {
		cmd.Env = append(cmd.Env, h.clock.variable())
	}
	if err := h.enter(cmd.Start); err != nil {
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // The outcome is in ProcessState.
		close(p.exited)
	}()
	return p, nil
}

func (p *process) signal(s syscall.Signal) {
	_ = p.cmd.Process.Signal(s) // It may have exited.
}

func (p *process) kill() {
	p.signal(p.fatal)
	p.signal(syscall.SIGCONT)
	<-p.exited
}

func openLog(dir, name string) (*os.File, error) {
	return os.OpenFile(filepath.Join(dir, name+".log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
}

// sleep reports whether the whole time passed.
func sleep(ctx context.Context, d time.Duration) bool { return bus.Sleep(ctx, d) == nil }

// await reports whether done closed before the context ended.
func await(ctx context.Context, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-ctx.Done():
		return false
	}
}

func closed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// retry repeats an attempt until it succeeds or the context ends.
func retry(ctx context.Context, attempt func() error) error {
	for {
		err := attempt()
		if err == nil {
			return nil
		}
		if !sleep(ctx, 200*time.Millisecond) {
			return fmt.Errorf("%w (last attempt: %w)", context.Cause(ctx), err)
		}
	}
}

// crews gives each worker its roles. Every role is on three workers, and every worker calls the model.
var crews = []string{
	"all",
	"gate,prefilter,blue,converge",
	"red,facts,judge",
	"gate,blue,red,judge",
	"prefilter,converge,facts",
}

const archiveAfter = time.Second

// worker is a `gavel serve` that is started again after each fault.
type worker struct {
	*host
	binary string
	args   []string
	log    *os.File
	proxy  *proxy
	// busy is held by the fault that has this worker.
	busy sync.Mutex
	*process
}

// launch returns once the worker serves. One that cannot reach the store
// at start-up exits with status 2, and is started again as a supervisor would.
func (w *worker) launch(ctx context.Context) error {
	for {
		output := &startWatch{log: w.log, serving: make(chan struct{})}
		cmd := command(ctx, w.binary, w.args...)
		// The model knows a worker by its key.
		cmd.Env = append(cmd.Env, "GAVEL_API_KEY="+w.name)
		p, err := w.start(cmd, output)
		if err != nil {
			return err
		}
		w.process = p
		select {
		case <-output.serving:
			return nil
		case <-p.exited:
		}
		if bytes.Contains(output.early, []byte("goroutine ")) {
			return fmt.Errorf("%s panicked at start-up:\n%s", w.name, output.early)
		}
		if !sleep(ctx, 500*time.Millisecond) {
			return errors.Join(context.Cause(ctx), fmt.Errorf("%s does not start:\n%s", w.name, output.early))
		}
	}
}

// startWatch copies a worker's output to its log, and signals the line that says it is serving.
type startWatch struct {
	log     *os.File
	early   []byte
	serving chan struct{}
}

func (s *startWatch) Write(output []byte) (int, error) {
	if !closed(s.serving) {
		if s.early = append(s.early, output...); bytes.Contains(s.early, []byte(`"message":"serving"`)) {
			close(s.serving)
		}
	}
	return s.log.Write(output)
}
