//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

const (
	diskBytes = 1 << 30
	// EXT4_IOC_SHUTDOWN with EXT4_GOING_FLAGS_NOLOGFLUSH stops a filesystem, and writes neither its data nor its journal.
	ext4Shutdown, noLogFlush = 0x8004587d, 2
)

// disk is an ext4 filesystem on a loop device, whose image is in memory.
type disk struct{ dir string }

// openDisks makes the place for the images, and tries a power cut on one.
func openDisks(dir string) error {
	if err := os.Mkdir(dir, 0o711); err != nil { //nolint:gosec // PostgreSQL's user passes through.
		return err
	}
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprintf("mode=711,size=%d", int64(clusterSize+2)*diskBytes)); err != nil {
		return err
	}
	trial, err := newDisk(filepath.Join(dir, "trial"))
	if err == nil {
		err = trial.cutPower()
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	lost, err := trial.restorePower(ctx)
	if err == nil && !lost {
		err = errors.New("a write that was not synced outlived a power cut")
	}
	return err
}

func newDisk(dir string) (*disk, error) {
	d := &disk{dir}
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(d.image(), nil, 0o600), os.Truncate(d.image(), diskBytes)); err != nil {
		return nil, err
	}
	if err := tool("mkfs.ext4", "-q", "-m", "0", d.image()); err != nil {
		return nil, err
	}
	return d, d.mount()
}

func (d *disk) image() string  { return d.dir + ".img" }
func (d *disk) canary() string { return filepath.Join(d.dir, "canary") }
func (d *disk) filler() string { return filepath.Join(d.dir, "filler") }
func (d *disk) mount() error   { return tool("mount", "-t", "ext4", "-o", "loop", d.image(), d.dir) }

func (d *disk) with(work func(fd int) error) error {
	root, err := os.Open(d.dir)
	if err != nil {
		return err
	}
	return errors.Join(work(int(root.Fd())), root.Close())
}

// cutPower loses whatever the kernel has not yet sent to the device. The canary is such a write.
func (d *disk) cutPower() error {
	if err := os.WriteFile(d.canary(), []byte("not synced"), 0o600); err != nil {
		return err
	}
	return d.with(func(fd int) error { return unix.IoctlSetPointerInt(fd, ext4Shutdown, noLogFlush) })
}

// restorePower mounts the disk again once its processes are gone, and reports whether the canary was lost.
func (d *disk) restorePower(ctx context.Context) (lost bool, err error) {
	if err := retry(ctx, func() error { return unix.Unmount(d.dir, 0) }); err != nil {
		return false, err
	}
	if err := d.mount(); err != nil {
		return false, err
	}
	kept, _ := os.ReadFile(d.canary()) // It may be gone, or empty.
	return string(kept) != "not synced", os.RemoveAll(d.canary())
}

// fill takes every free block, and those that are freed meanwhile, for a time.
func (d *disk) fill(ctx context.Context, length time.Duration) error {
	filler, err := os.Create(d.filler())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, length)
	defer cancel()
	for size := int64(0); err == nil && sleep(ctx, 20*time.Millisecond); {
		for step := int64(diskBytes); err == nil && step >= 4096; {
			if err = unix.Fallocate(int(filler.Fd()), 0, size, step); err == nil {
				size += step
			} else if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EINTR) {
				step, err = step/8, nil
			}
		}
	}
	// ext4 reuses the blocks only once their release is in its journal.
	return errors.Join(err, filler.Truncate(0), filler.Sync(), filler.Close(), os.Remove(d.filler()))
}
