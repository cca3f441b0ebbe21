package reader

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/gofrs/flock"

	"github.com/gavel/gavel/pkg/retry"
)

const (
	hub        = "https://huggingface.co"
	partSuffix = ".part"
	// attempts is how many requests in a row may bring a file no further.
	attempts = 3
)

var (
	errStalled  = errors.New("the server stopped sending")
	errChecksum = errors.New("what the server sent does not have the pinned checksum, and was discarded")
)

// refusal is an HTTP status other than success.
type refusal int

func (r refusal) Error() string {
	return fmt.Sprintf("the server answered %d %s", int(r), http.StatusText(int(r)))
}

// Fetch downloads what is missing of the release, from huggingface.co or $HF_ENDPOINT, and returns its folder.
// It resumes an interrupted download, and waits for another process that is at the same one. Unless progress
// is nil, it is called often with the bytes on disk and in all. A cached release needs no network and no progress.
func (r Release) Fetch(ctx context.Context, progress func(done, total int64)) (dir string, err error) {
	return download{release: r, progress: progress, stall: time.Minute, pause: time.Second}.run(ctx)
}

type download struct {
	release  Release
	progress func(done, total int64)
	// stall is how long the server may be silent, and pause the wait before asking again.
	stall, pause time.Duration

	dir   string
	base  *url.URL
	total int64
}

func (d download) run(ctx context.Context) (string, error) {
	r := d.release
	if len(r.files) == 0 {
		return "", fmt.Errorf("the reader %q has no pinned files; take one from Releases or Lookup", r.Name)
	}
	var err error
	if d.dir, err = r.Dir(); err != nil || r.Cached() {
		return d.dir, err
	}
	endpoint, err := url.Parse(cmp.Or(os.Getenv("HF_ENDPOINT"), hub))
	if err != nil || endpoint.Host == "" || (endpoint.Scheme != "http" && endpoint.Scheme != "https") {
		return "", fmt.Errorf("HF_ENDPOINT is not a web address; unset it, or set it to one like %s", hub)
	}
	d.base = endpoint.JoinPath(r.Name, "resolve", r.Revision)
	for _, f := range r.files {
		d.total += f.size
	}
	if err := d.fetchAll(ctx); err != nil {
		return "", fmt.Errorf("downloading the reader %s from %s: %w; %s", r.Name, endpoint.Host, err, d.advice(err))
	}
	return d.dir, nil
}

func (d download) advice(err error) string {
	switch {
	case isDiskError(err):
		return fmt.Sprintf("make sure that %s is writable with %s free, or set XDG_CACHE_HOME to another folder",
			d.dir, humanize.SI(float64(d.total/1e6*1e6), "B"))
	case isFinal(err):
		return fmt.Sprintf("set HF_ENDPOINT to a server that has revision %s, or copy %s from a machine that has it", d.release.Revision, d.dir)
	}
	return "run again to resume, and if the server is out of reach set HTTPS_PROXY, or HF_ENDPOINT to a mirror"
}

func isDiskError(err error) bool {
	return errors.As(err, new(*fs.PathError)) || errors.As(err, new(*os.LinkError))
}

// isFinal reports whether asking the same server again would be of no use.
func isFinal(err error) bool {
	if status, ok := errors.AsType[refusal](err); ok {
		return status < http.StatusInternalServerError && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout
	}
	return errors.Is(err, errChecksum) || isDiskError(err)
}

func (d download) fetchAll(ctx context.Context) error {
	//nolint:gosec // The weights are public, and an image's builder may not be the user that runs it.
	if err := os.MkdirAll(d.dir, 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(d.dir, ".lock"))
	defer func() { _ = lock.Close() }()
	if err := retry.Do(ctx, retry.Policy{First: d.pause, Longest: d.pause, Lasting: isDiskError}, func() error {
		locked, err := lock.TryLock()
		if err != nil {
			return &fs.PathError{Op: "lock", Path: d.dir, Err: err}
		}
		if d.report(); !locked {
			return errors.New("another process is downloading")
		}
		return nil
	}); err != nil {
		return err
	}
	for _, f := range d.release.files {
		if !f.isIn(d.dir) {
			if err := d.fetch(ctx, f); err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
		}
	}
	return nil
}

// report measures the files, and so also shows the progress of another process.
func (d download) report() {
	if d.progress == nil {
		return
	}
	var done int64
	for _, f := range d.release.files {
		if f.isIn(d.dir) {
			done += f.size
		} else {
			done += min(f.size, sizeOf(filepath.Join(d.dir, f.name+partSuffix)))
		}
	}
	d.progress(done, d.total)
}

func (d download) fetch(ctx context.Context, f file) error {
	final := filepath.Join(d.dir, f.name)
	part := final + partSuffix
	// What an earlier run left may be what is damaged, so the server gets a second chance.
	for resumed := sizeOf(part) > 0; ; resumed = false {
		if err := d.complete(ctx, f, part); err != nil {
			return err
		}
		sum, err := checksum(part)
		if err != nil {
			return err
		}
		if sum == f.sha256 {
			return os.Rename(part, final)
		}
		if err := os.Remove(part); err != nil {
			return err
		}
		if !resumed {
			return errChecksum
		}
	}
}

// complete makes requests until part is whole, for as long as they bring it further.
func (d download) complete(ctx context.Context, f file, part string) error {
	for furthest := sizeOf(part); furthest < f.size; furthest = sizeOf(part) {
		settled := func(err error) bool { return isFinal(err) || sizeOf(part) > furthest }
		err := retry.Do(ctx, retry.Policy{First: d.pause, Longest: d.pause, Tries: attempts, Lasting: settled}, func() error { return d.request(ctx, f, part) })
		if err == nil || isFinal(err) || sizeOf(part) <= furthest {
			return err
		}
	}
	return nil
}

// request asks once for the rest of part.
func (d download) request(ctx context.Context, f file, part string) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(d.stall, func() { cancel(errStalled) })
	defer watchdog.Stop()
	defer func() {
		// The address in such an error may be a signed one, from a redirect.
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err
		}
		if err != nil && errors.Is(context.Cause(ctx), errStalled) {
			err = errStalled
		}
	}()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, d.base.JoinPath(f.name).String(), nil)
	if err != nil {
		return err
	}
	have := sizeOf(part)
	if have > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", have))
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	switch {
	case resp.StatusCode == http.StatusOK:
		have, flags = 0, os.O_WRONLY|os.O_CREATE|os.O_TRUNC
	case resp.StatusCode == http.StatusPartialContent && strings.HasPrefix(resp.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", have)):
	case have > 0 && (resp.StatusCode == http.StatusPartialContent || resp.StatusCode == http.StatusRequestedRangeNotSatisfiable):
		// The server cannot go on from here, so the next request starts afresh.
		return cmp.Or(os.Remove(part), errors.New("the server cannot resume"))
	default:
		return refusal(resp.StatusCode)
	}
	out, err := os.OpenFile(part, flags, 0o644) //nolint:gosec // Public, like its folder.
	if err != nil {
		return err
	}
	for err == nil && have < f.size {
		var n int64
		n, err = io.CopyN(out, watched{resp.Body, watchdog, d.stall}, min(1<<20, f.size-have))
		have += n
		d.report()
	}
	watchdog.Stop()
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("the server sent only %d of %d bytes", have, f.size)
	}
	return cmp.Or(err, out.Sync(), out.Close())
}

// watched winds its watchdog back before every read.
type watched struct {
	body     io.Reader
	watchdog *time.Timer
	stall    time.Duration
}

func (w watched) Read(p []byte) (int, error) {
	w.watchdog.Reset(w.stall)
	return w.body.Read(p)
}

func checksum(path string) (string, error) {
	in, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = in.Close() }()
	sum := sha256.New()
	_, err = io.Copy(sum, in)
	return hex.EncodeToString(sum.Sum(nil)), err
}
