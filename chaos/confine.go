//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// confinedIn gives the run's directory to the copy of this program that has namespaces of its own.
const confinedIn = "CHAOS_CONFINED_IN"

// confine starts this program again with a network and mounts of its own, so that the machine's never change.
func confine(ctx context.Context, c config) (*exec.Cmd, error) {
	if os.Geteuid() != 0 {
		return nil, errors.New("they need root")
	}
	if _, err := exec.LookPath("ip"); err != nil {
		return nil, errors.New("they need iproute2")
	}
	cmd := command(ctx, "/proc/self/exe", append(os.Args[1:], "-seed", strconv.FormatUint(c.seed, 10), "-gavel", c.gavel, "-nats", c.nats)...)
	cmd.SysProcAttr.Unshareflags = syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWIPC
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, confinedIn+"="+c.dir), os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("they need namespaces: %w", err)
	}
	return cmd, nil
}

// checkConfined does not take the variable's word for it.
func checkConfined() error {
	for _, kind := range []string{"net", "mnt"} {
		own, _ := os.Readlink("/proc/self/ns/" + kind) // Unread, it is empty.
		parents, err := os.Readlink(fmt.Sprintf("/proc/%d/ns/%s", os.Getppid(), kind))
		if err != nil || own == "" || own == parents {
			return errors.New("they need namespaces of the run's own")
		}
	}
	return nil
}
