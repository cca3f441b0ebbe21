package roles

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/singleflight"

	"github.com/gavel/gavel/pkg/reader"
)

const (
	// readerPause is how long cases go without the reader after it has failed to load.
	readerPause   = time.Minute
	progressEvery = 5 * time.Second
)

// ReaderNamed returns a Runner's Reader for a release or a folder. It loads nothing before its first
// call, and downloads a release then. say is told of the download's progress, and of any failure.
func ReaderNamed(name string, say func(format string, args ...any)) (func(context.Context) (Reader, error), error) {
	l := &readerLoader{name: name, say: say}
	if release, known := reader.Lookup(name); known {
		l.release, l.name = &release, release.Name
	} else if info, err := os.Stat(name); err != nil || !info.IsDir() {
		var names []string
		for _, release := range reader.Releases() {
			names = append(names, release.Name)
		}
		return nil, fmt.Errorf("%s is not a folder, off, or one of %s", name, strings.Join(names, ", "))
	}
	return l.get, nil
}

type readerLoader struct {
	name string
	// release is nil for a folder.
	release *reader.Release
	say     func(format string, args ...any)

	// flights lets one load run at a time, and so guards the outcome of the last.
	flights singleflight.Group
	loaded  Reader
	err     error
	ended   time.Time
}

func (l *readerLoader) get(ctx context.Context) (Reader, error) {
	// All cases share the load, so it outlives the step that began it.
	flight := l.flights.DoChan(l.name, func() (any, error) { return l.current(context.WithoutCancel(ctx)) })
	select {
	case result := <-flight:
		return result.Val.(Reader), result.Err
	case <-ctx.Done():
		return Reader{}, ctx.Err()
	}
}

func (l *readerLoader) current(ctx context.Context) (Reader, error) {
	if l.ended.IsZero() || l.err != nil && time.Since(l.ended) >= readerPause {
		if l.loaded, l.err = l.load(ctx); l.err != nil {
			l.say("Going on without the reader, so its findings go to a chat model or a person: %v", l.err)
		}
		l.ended = time.Now()
	}
	return l.loaded, l.err
}

func (l *readerLoader) load(ctx context.Context) (_ Reader, err error) {
	loaded, dir := Reader{Name: filepath.Base(l.name), Knows: reader.IsEnglish}, l.name
	if l.release != nil {
		if loaded.Name = l.name; l.release.Multilingual {
			loaded.Knows = func(string) bool { return true }
		}
		var said time.Time
		if dir, err = l.release.Fetch(ctx, func(done, total int64) {
			if time.Since(said) >= progressEvery {
				said = time.Now()
				l.say("Downloading the reader, %s, once: %s of %s.", l.name, humanize.Bytes(uint64(done)), humanize.Bytes(uint64(total))) //nolint:gosec // sizes
			}
		}); err != nil {
			return Reader{}, err
		}
	}
	loaded.Model, err = reader.Open(dir)
	return loaded, err
}
