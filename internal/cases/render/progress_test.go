package render

import (
	"testing"
	"time"

	"github.com/gavel/gavel/pkg/bus"
)

func TestBarFitsItsTerminal(t *testing.T) {
	p := Progress{Read: 4, Done: 1, Calls: 12, Elapsed: 83500 * time.Millisecond, Queues: []bus.Backlog{
		{Queue: "gate"}, {Queue: "blue", Waiting: 1, Taken: 1}, {Queue: "judge", Taken: 2}, {Queue: "outbox", Waiting: 9},
	}}
	for width, want := range map[int]string{
		120: "[#####---------------] 1 of 4 cases  1m23s  12 calls  at blue 2, judge 2",
		30:  "[#-----] 1 of 4 cases  1m23s  ",
		0:   "",
	} {
		if got := p.Bar(width); got != want {
			t.Errorf("at width %d: got %q, want %q", width, got, want)
		}
	}
}
