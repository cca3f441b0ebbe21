package reader

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

var weights = bytes.Repeat([]byte("0123456789"), 100)

// mirror serves a release of one file. Each request gets the next reply, and the last reply repeats.
type mirror struct {
	download
	mu     sync.Mutex
	ranges []string
}

func newMirror(t *testing.T, replies ...http.HandlerFunc) *mirror {
	files := []file{{weightsFile, int64(len(weights)), fmt.Sprintf("%x", sha256.Sum256(weights))}}
	m := &mirror{download: download{release: Release{Name: "maker/model", Revision: "abc", files: files}, stall: time.Minute, pause: time.Millisecond}}
	mux := http.NewServeMux()
	// Like the hub, it redirects to where the file is.
	mux.Handle("/hub/maker/model/resolve/abc/"+weightsFile, http.RedirectHandler("/blob?signature=secret", http.StatusFound))
	mux.HandleFunc("/blob", func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		reply := replies[min(len(m.ranges), len(replies)-1)]
		m.ranges = append(m.ranges, r.Header.Get("Range"))
		m.mu.Unlock()
		reply(w, r)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL+"/hub/")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	return m
}

func (m *mirror) wantRanges(t *testing.T, want ...string) {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	if !slices.Equal(m.ranges, want) {
		t.Errorf("requests for ranges %q, want %q", m.ranges, want)
	}
}

func (m *mirror) wantFetched(t *testing.T) {
	t.Helper()
	dir, err := m.run(t.Context())
	if got, _ := os.ReadFile(filepath.Join(dir, weightsFile)); err != nil || !bytes.Equal(got, weights) || !m.release.Cached() {
		t.Errorf("fetched %d bytes: %v", len(got), err)
	}
}

func serve(content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}
}

// sendFirst ignores Range, and breaks off after n bytes.
func sendFirst(n int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(weights)))
		_, _ = w.Write(weights[:n])
		_ = http.NewResponseController(w).Flush()
	}
}

func hangAfter(n int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		sendFirst(n)(w, r)
		<-r.Context().Done()
	}
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func TestFetchRecovers(t *testing.T) {
	whole := serve(weights)
	for name, c := range map[string]struct {
		replies []http.HandlerFunc
		ranges  []string
	}{
		"from a broken connection":        {[]http.HandlerFunc{sendFirst(300), whole}, []string{"", "bytes=300-"}},
		"from a passing fault":            {[]http.HandlerFunc{status(503), status(429), whole}, []string{"", "", ""}},
		"on a mirror that ignores Range":  {[]http.HandlerFunc{sendFirst(300), sendFirst(1000)}, []string{"", "bytes=300-"}},
		"on a mirror that refuses Range":  {[]http.HandlerFunc{sendFirst(300), status(416), whole}, []string{"", "bytes=300-", ""}},
		"on a mirror that mistakes Range": {[]http.HandlerFunc{sendFirst(300), status(206), whole}, []string{"", "bytes=300-", ""}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMirror(t, c.replies...)
			m.wantFetched(t)
			m.wantFetched(t) // This one makes no request.
			m.wantRanges(t, c.ranges...)
		})
	}
}

func TestFetchFailsWithAdvice(t *testing.T) {
	for name, c := range map[string]struct {
		reply        http.HandlerFunc
		want, advice string
	}{
		"other content": {serve(bytes.Repeat([]byte("x"), 2000)), "pinned checksum", "set HF_ENDPOINT"},
		"a login page":  {serve([]byte("<html>")), "", "HF_ENDPOINT"},
		"refusal":       {status(403), "403 Forbidden", "set HF_ENDPOINT"},
		"outage":        {status(502), "502 Bad Gateway", "run again"},
		"no progress":   {sendFirst(300), "unexpected EOF", "run again"},
		"no reply":      {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, weightsFile, "run again"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMirror(t, c.reply)
			_, err := m.run(t.Context())
			text := fmt.Sprint(err)
			if !strings.Contains(text, c.want) || !strings.Contains(text, c.advice) || strings.Contains(text, "secret") || m.release.Cached() {
				t.Errorf("cached %v: %v", m.release.Cached(), err)
			}
		})
	}
}

func TestFetchGivesUpOnAStall(t *testing.T) {
	m := newMirror(t, hangAfter(300))
	m.stall = 20 * time.Millisecond
	if _, err := m.run(t.Context()); !errors.Is(err, errStalled) {
		t.Error(err)
	}
}

func TestFetchResumesAnInterruptedRun(t *testing.T) {
	for _, damaged := range []bool{false, true} {
		m := newMirror(t, sendFirst(300), serve(weights))
		ctx, interrupt := context.WithCancel(t.Context())
		_, err := m.release.Fetch(ctx, func(done, _ int64) {
			if done > 0 {
				interrupt()
			}
		})
		interrupt()
		if !errors.Is(err, context.Canceled) || m.release.Cached() {
			t.Fatalf("cached %v: %v", m.release.Cached(), err)
		}
		ranges, reports := []string{"", "bytes=300-"}, []string{"300/1000", "1000/1000"}
		if damaged {
			check(os.WriteFile(filepath.Join(must(m.release.Dir()), weightsFile+partSuffix), make([]byte, 300), 0o600))
			ranges, reports = append(ranges, ""), append(reports, "1000/1000")
		}
		var got []string
		m.progress = func(done, total int64) { got = append(got, fmt.Sprintf("%d/%d", done, total)) }
		m.wantFetched(t)
		m.wantRanges(t, ranges...)
		if !slices.Equal(got, reports) {
			t.Errorf("progress %v, want %v", got, reports)
		}
	}
}

func TestTwoFetchesDownloadOnce(t *testing.T) {
	asked, waiting := make(chan struct{}), make(chan struct{})
	m := newMirror(t, func(w http.ResponseWriter, r *http.Request) {
		close(asked)
		<-waiting
		serve(weights)(w, r)
	})
	second := &mirror{download: m.download}
	signal := sync.OnceFunc(func() { close(waiting) })
	second.progress = func(int64, int64) { signal() }
	var first sync.WaitGroup
	first.Go(func() { m.wantFetched(t) })
	<-asked
	second.wantFetched(t)
	first.Wait()
	m.wantRanges(t, "")
}

func TestFetchNamesTheSettingAtFault(t *testing.T) {
	for _, variable := range []string{"HF_ENDPOINT", "XDG_CACHE_HOME"} {
		m := newMirror(t, serve(weights))
		t.Setenv(variable, must(filepath.Abs("fetch_test.go")))
		if _, err := m.run(t.Context()); !strings.Contains(fmt.Sprint(err), variable) {
			t.Errorf("%s: %v", variable, err)
		}
		m.wantRanges(t)
	}
}

func TestEveryReleaseIsPinnedAndHasReferenceScores(t *testing.T) {
	for _, listed := range Releases() {
		r, found := Lookup(listed.Name)
		refs, _ := references(path.Base(listed.Name))
		unpinned := slices.ContainsFunc(r.files, func(f file) bool { return len(f.sha256) != 64 || f.size == 0 })
		if !found || len(r.Revision) != 40 || len(r.files) != 3 || unpinned || len(refs) == 0 {
			t.Errorf("%+v", listed)
		}
	}
	if r, found := Lookup("maker/model"); found || r.Cached() {
		t.Error("an unknown release is found or cached")
	}
}
