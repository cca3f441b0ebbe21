package bus_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/dev/memlog"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

// busyLeader refuses every write until a time, as a cluster's leader does while it has one in flight. It counts reads.
type busyLeader struct {
	bus.Broker
	until time.Time
	reads int
}

func (l *busyLeader) Append(ctx context.Context, stream string, msg *bus.Message, filter string, after uint64) (uint64, error) {
	if time.Now().Before(l.until) {
		return 0, bus.ErrConflict
	}
	return l.Broker.Append(ctx, stream, msg, filter, after)
}

func (l *busyLeader) Last(ctx context.Context, stream, filter string) (*bus.Message, error) {
	l.reads++
	return l.Broker.Last(ctx, stream, filter)
}

func TestRefreshWaitsAWhileForAWriteInFlightBeforeItReads(t *testing.T) {
	for busy, reads := range map[time.Duration]bool{time.Second: false, time.Hour: true} {
		synctest.Test(t, func(t *testing.T) {
			leader := &busyLeader{Broker: memlog.New()}
			b := bus.On(leader, "store", zerolog.Nop())
			known := must(b.Append(t.Context(), key("a"), 0, step("a", 0, ledger.Gate)))(t)
			leader.until, leader.reads = time.Now().Add(busy), 0
			equal(t, "the head", refreshed(t, b, known).Hash, known.Hash)
			equal(t, "a read, with a leader busy for "+busy.String(), leader.reads > 0, reads)
		})
	}
}

func refreshed(t *testing.T, b *bus.Bus, known bus.Entry) bus.Entry {
	t.Helper()
	check(t, b.Refresh(t.Context(), &known))
	return known
}
