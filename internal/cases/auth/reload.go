package auth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/rs/zerolog"
)

// maxFileBytes has room for many thousands of people.
const maxFileBytes = 4 << 20

// File is a file of tokens or groups.
type File struct {
	Path string
	// Apply takes the file's text, or changes nothing and says why.
	Apply func(text string) error

	// applied is the reading that was last acted on, and latest the last one of all.
	applied, latest reading
	// piped is set for what can be read only once, such as a shell's <(…).
	piped bool
}

type reading struct{ text, fault string }

func (f *File) read() reading {
	file, err := os.Open(f.Path)
	if err != nil {
		return reading{fault: err.Error()}
	}
	defer func() { _ = file.Close() }() // It was only read.
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err == nil && len(text) > maxFileBytes {
		err = fmt.Errorf("%s is over the limit of %d MiB", f.Path, maxFileBytes>>20)
	}
	if err != nil {
		return reading{fault: err.Error()}
	}
	return reading{text: string(text)}
}

func (f *File) apply(r reading) error {
	if f.applied, f.latest = r, r; r.fault != "" {
		return errors.New(r.fault)
	}
	if err := f.Apply(r.text); err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	return nil
}

// Load applies the file as it is now.
func (f *File) Load() error {
	info, err := os.Stat(f.Path)
	f.piped = err == nil && !info.Mode().IsRegular()
	return f.apply(f.read())
}

// reload applies a change that two readings in a row agree on: half a line could be a right without its limit.
func (f *File) reload() (changed bool, err error) {
	now := f.read()
	if now != f.latest || now == f.applied {
		f.latest = now
		return false, nil
	}
	return true, f.apply(now)
}

// Watch keeps the door to its files until ctx ends. It reads them, since a mounted secret changes with no event on its path.
func (d *Door) Watch(ctx context.Context, files []*File, log zerolog.Logger) {
	for ticks := time.Tick(500 * time.Millisecond); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		for _, f := range files {
			if f.piped {
				continue
			}
			switch changed, err := f.reload(); {
			case err != nil:
				log.Error().Err(err).Msg("the file was not reloaded, so its last good content stays in force")
			case changed:
				log.Info().Str("file", f.Path).Msg("reloaded")
				if err := d.Check(); err != nil {
					log.Error().Err(err).Msg("someone is shut out")
				}
			}
		}
	}
}
