//go:build linux

package main

import (
	"errors"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/gavel/gavel/internal/dev/testbed"
)

func TestShortRun(t *testing.T) {
	// The machine is shared with other tests, so times are left to the full run.
	built := config{seed: 1, rounds: 1, gap: 300 * time.Millisecond, takeoverLimit: time.Minute, resumeLimit: 2 * time.Minute, cheap: 0.2, dir: t.TempDir(), gavel: testbed.Binary(t)}
	built.only, built.unconfined = regexp.MustCompile("killed|worker|database"), errors.New("the short run keeps to loopback")
	// With no power cuts, the server in go.mod will do, and it is compiled already.
	var err error
	if built.nats, err = compile(t.Context(), filepath.Join(built.dir, "nats-server"), "github.com/nats-io/nats-server/v2"); err != nil {
		t.Fatal(err)
	}
	runWith := func(t *testing.T, cases int, noCAS bool, patience time.Duration) *report {
		t.Parallel() // Each run mostly waits.
		c := built
		c.cases, c.noCAS, c.patience, c.dir, c.logf = cases, noCAS, patience, t.TempDir(), t.Logf
		c.database = !noCAS
		if noCAS {
			c.only = regexp.MustCompile("worker killed$") // Its own copies of a case are enough to fork it.
		}
		r, err := run(t.Context(), c)
		if err != nil {
			t.Fatal(err)
		}
		return r
	}

	t.Run("nothing is lost, forked or decided twice", func(t *testing.T) {
		if r := runWith(t, 150, false, 90*time.Second); len(r.found) > 0 || len(r.harms) < 12 || r.events == 0 || r.calls == 0 || r.children == 0 {
			t.Error(r)
		}
	})
	t.Run("the checker fails without compare-and-set", func(t *testing.T) {
		if r := runWith(t, 12, true, 2*time.Second); len(r.found[forked]) == 0 || len(r.found[forked]) > r.cases || len(r.found[unreadable]) > 0 {
			t.Error(r)
		}
	})
}
