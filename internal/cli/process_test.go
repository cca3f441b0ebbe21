package cli

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// transcript is a stream that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *transcript) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// process is a real gavel process.
type process struct {
	*desk
	cmd            *exec.Cmd
	stdout, stderr transcript
	ended          chan struct{}
}

// start runs a command in a process of its own. Leading NAME=VALUE arguments are its variables.
func (d *desk) start(args ...string) *process { return d.startWith(nil, args...) }

func (d *desk) startWith(stdin io.Reader, args ...string) *process {
	d.Helper()
	self, err := os.Executable()
	if err != nil {
		d.Fatal(err)
	}
	first := slices.IndexFunc(args, func(arg string) bool { return !strings.Contains(arg, "=") })
	p := &process{desk: d, cmd: exec.Command(self, d.located(args[first:])...), ended: make(chan struct{})} //nolint:gosec // this binary
	p.cmd.Env = slices.Concat(os.Environ(), []string{asGavel + "=1", "GORACE=atexit_sleep_ms=0"}, args[:first])
	p.cmd.Dir, p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = d.dir, stdin, &p.stdout, &p.stderr
	if err := p.cmd.Start(); err != nil {
		d.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait()
		close(p.ended)
	}()
	d.Cleanup(func() {
		_ = p.cmd.Process.Kill()
		<-p.ended
		if strings.Contains(p.stderr.String(), "DATA RACE") {
			d.Error(p.stderr.String())
		}
	})
	return p
}

// serve starts a server on ports of the system's choosing.
func (d *desk) serve(args ...string) *process {
	return d.start(d.working(append([]string{"serve", "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0"}, args...)...)...)
}

// natsURL waits until the process is serving.
func (p *process) natsURL() string { return p.says(`serving.* nats=(\S+)`) }

// says waits for a pattern on standard error, and returns its last group.
func (p *process) says(pattern string) string {
	p.Helper()
	wanted := regexp.MustCompile(pattern)
	for deadline, over := time.After(longEnough), false; ; {
		if match := wanted.FindStringSubmatch(p.stderr.String()); match != nil {
			return match[len(match)-1]
		}
		if over {
			p.Fatalf("%v never said %q:\n%s", p.cmd.Args[1:], pattern, p.stderr.String())
		}
		select {
		case <-time.After(10 * time.Millisecond):
		case <-p.ended:
			over = true
		case <-deadline:
			over = true
		}
	}
}

func (p *process) signal(signal os.Signal) {
	p.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.Fatal(err)
	}
}

func (p *process) wait() output {
	p.Helper()
	select {
	case <-p.ended:
	case <-time.After(longEnough):
		p.Fatalf("%v did not end:\n%s", p.cmd.Args[1:], p.stderr.String())
	}
	return output{p.T, p.cmd.Args[1:], p.cmd.ProcessState.ExitCode(), p.stdout.String(), p.stderr.String()}
}
