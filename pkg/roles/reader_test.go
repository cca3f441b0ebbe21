package roles_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gavel/gavel/pkg/reader"
	"github.com/gavel/gavel/pkg/roles"
)

func TestAFailedDownloadIsSaidOnceAndNotTriedForEveryCase(t *testing.T) {
	var requests atomic.Int64
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer hub.Close()
	t.Setenv("HF_ENDPOINT", hub.URL)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	var said strings.Builder
	load, err := roles.ReaderNamed(reader.Default, func(format string, args ...any) { fmt.Fprintf(&said, format+"\n", args...) })
	if err != nil || requests.Load() > 0 {
		t.Fatalf("naming the reader gave %v after %d requests", err, requests.Load())
	}
	for range 3 {
		if _, err := load(t.Context()); err == nil {
			t.Fatal("it loaded")
		}
	}
	if requests.Load() != 1 || strings.Count(said.String(), "Going on without the reader") != 1 || !strings.Contains(said.String(), "HF_ENDPOINT") {
		t.Errorf("after %d requests it said:\n%s", requests.Load(), &said)
	}
}

func TestAFolderOfWeightsLoadsWithNoDownload(t *testing.T) {
	load, err := roles.ReaderNamed("../reader/testdata/tiny", t.Errorf)
	if err != nil {
		t.Fatal(err)
	}
	if loaded, err := load(t.Context()); err != nil || loaded.Name != "tiny" || loaded.Knows("跌落所致。") || !loaded.Knows("It fell.") {
		t.Errorf("got %+v, %v", loaded, err)
	}
}
