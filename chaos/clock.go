//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Go reads the time without libc, and time namespaces leave the wall clock alone. So the run's binaries are built
// with this added to package time: it shifts Now by the seconds in a file that the run shares with them.
const skewSource = `package time

import (
	"syscall"
	"unsafe"
)

var chaosClock = mapChaosClock()

func mapChaosClock() *[2]int64 {
	path, _ := syscall.Getenv("` + clockVariable + `")
	fd, err := syscall.Open(path, syscall.O_RDWR, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(fd)
	shared, err := syscall.Mmap(fd, 0, 16, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	if err != nil {
		return nil
	}
	words := (*[2]int64)(unsafe.Pointer(&shared[0]))
	words[1] = 1
	return words
}
`

const clockVariable = "CHAOS_CLOCK"

// writeOverlay returns the file for `go build -overlay`.
func writeOverlay(ctx context.Context, dir string) (string, error) {
	root, err := command(ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return "", err
	}
	source := filepath.Join(string(bytes.TrimSpace(root)), "src", "time")
	original, err := os.ReadFile(filepath.Join(source, "time.go"))
	if err != nil {
		return "", err
	}
	const reading = "func Now() Time {\n\tsec, nsec, mono := runtimeNow()\n"
	if !bytes.Contains(original, []byte(reading)) {
		return "", errors.New("this version of Go has another time.Now")
	}
	patched := bytes.Replace(original, []byte(reading), []byte(reading+"\tif chaosClock != nil {\n\t\tsec += chaosClock[0]\n\t}\n"), 1)
	replace := map[string]string{}
	for name, text := range map[string][]byte{"time.go": patched, "chaos.go": []byte(skewSource)} {
		replace[filepath.Join(source, name)] = filepath.Join(dir, name)
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), text, 0o600))
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replace}) // Only text.
	path := filepath.Join(dir, "overlay.json")
	return path, errors.Join(err, os.WriteFile(path, overlay, 0o600))
}

// clock is one host's wall clock. Its monotonic clock is the machine's, as when a real one is set.
type clock struct {
	path   string
	shared []byte
}

func newClock(path string) (*clock, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	c := &clock{path: path}
	if err = file.Truncate(16); err == nil {
		c.shared, err = unix.Mmap(int(file.Fd()), 0, 16, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	return c, errors.Join(err, file.Close())
}

// words are the skew in seconds, and a mark that a process has mapped them.
func (c *clock) words() *[2]atomic.Int64 { return (*[2]atomic.Int64)(unsafe.Pointer(&c.shared[0])) } //nolint:gosec // 16 bytes at the start of a page

func (c *clock) shift(by time.Duration) { c.words()[0].Add(int64(by / time.Second)) }
func (c *clock) variable() string       { return clockVariable + "=" + c.path }
func (c *clock) close()                 { _ = unix.Munmap(c.shared) } // Nothing is kept in it.

// tryClock checks that both binaries would heed a skew.
func tryClock(ctx context.Context, cfg config) error {
	c, err := newClock(filepath.Join(cfg.dir, "trial.clock"))
	if err != nil {
		return err
	}
	defer c.close()
	for _, binary := range []string{cfg.gavel, cfg.nats} {
		cmd := command(ctx, binary, "--help")
		cmd.Env = append(cmd.Env, c.variable())
		if _ = cmd.Run(); c.words()[1].Swap(0) == 0 { // Only the mark matters.
			return errors.New("they need binaries built with the run's overlay of package time")
		}
	}
	return nil
}
