package doctor

import (
	"math"
	"testing"
	"time"

	"github.com/gavel/gavel/pkg/bus"
)

func TestSpace(t *testing.T) {
	for free, want := range map[int64]Level{-5: Fault, 0: Fault, 1 << 20: Warning, 1 << 40: OK, math.MaxInt64: OK} {
		if got := space(free); got.Level != want {
			t.Errorf("with %d bytes free: got %v, want %s", free, got, want)
		}
	}
}

func TestOnlyAClusterOfTheReleaseThatStallsIsWarnedOf(t *testing.T) {
	if got := release("2.15.3", true); len(got) != 1 || got[0].Level != Warning {
		t.Errorf("a cluster of 2.15.3: got %v, want a warning", got)
	}
	if got := append(release("2.15.3", false), release("2.14.10", true)...); len(got) != 0 {
		t.Errorf("one server of 2.15.3, and a cluster of 2.14.10: got %v, want nothing", got)
	}
}

func TestQueues(t *testing.T) {
	old := time.Now().Add(-time.Hour)
	unserved, served := bus.Backlog{Waiting: 1, Oldest: old}, bus.Backlog{Waiting: 1, Oldest: old, Pulls: 1}
	for name, tc := range map[string]struct {
		before, after bus.Backlog
		want          Level
	}{
		"idle, with no worker":     {want: OK},
		"unserved":                 {unserved, unserved, Fault},
		"caught between two pulls": {served, unserved, OK},
		"paused and empty":         {after: bus.Backlog{Paused: true}, want: Warning},
		"busy":                     {after: bus.Backlog{Taken: 1, Oldest: time.Now()}, want: OK},
		"put off for long":         {after: bus.Backlog{Taken: 1, Oldest: old}, want: Warning},
	} {
		if got := queues([]bus.Backlog{tc.before}, []bus.Backlog{tc.after}, false); len(got) != 1 || got[0].Level != tc.want {
			t.Errorf("%s: got %v, want one %s", name, got, tc.want)
		}
	}
}
