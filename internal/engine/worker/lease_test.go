package worker

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/dev/memlog"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/playbook"
)

// counting counts the writes that are stored, and can lose their acknowledgements.
type counting struct {
	bus.Broker
	writes    atomic.Int64
	loseEvery int64
}

func (c *counting) Append(ctx context.Context, stream string, msg *bus.Message, filter string, after uint64) (uint64, error) {
	seq, err := c.Broker.Append(ctx, stream, msg, filter, after)
	if err == nil {
		if n := c.writes.Add(1); c.loseEvery > 0 && n%c.loseEvery == 0 {
			return 0, context.DeadlineExceeded
		}
	}
	return seq, err
}

func (c *counting) process() *bus.Bus { return bus.On(c, "store", zerolog.Nop()) }

func (c *counting) meter(t *testing.T) (spent tally) {
	t.Helper()
	stored, err := c.process().Meter(t.Context(), "day")
	if err = errors.Join(err, json.Unmarshal(stored, &spent)); err != nil {
		t.Fatal(err)
	}
	return spent
}

var worst, actual = tally{Calls: 1, Tokens: 100}, tally{Calls: 1, Tokens: 40}

// spend has three processes call, from several goroutines each, until the day is spent. It returns the calls that were admitted.
func spend(t *testing.T, store *counting, ceiling playbook.Ceiling) int {
	var calls atomic.Int64
	var callers sync.WaitGroup
	for range 3 {
		l := new(leases).of(store.process(), "day", ceiling)
		for range 4 {
			callers.Go(func() {
				// What others hold comes back within a lease's life.
				for refusals := 0; refusals < 3; {
					switch err := l.reserve(t.Context(), worst, worst); {
					case err == nil:
						calls.Add(1)
						time.Sleep(time.Millisecond)
						l.correct(t.Context(), actual.plus(worst, -1))
					case errors.As(err, new(daySpent)):
						refusals++
						time.Sleep(leaseLife)
					}
				}
			})
		}
	}
	callers.Wait()
	time.Sleep(2 * leaseLife)
	return int(calls.Load())
}

func TestLeasesUseAllOfACeilingAndNoMore(t *testing.T) {
	for ceiling, want := range map[playbook.Ceiling]int{{Calls: 1}: 1, {Calls: 17}: 17, {Calls: 20000}: 20000, {Tokens: 800_060}: 20000} {
		synctest.Test(t, func(t *testing.T) {
			store := &counting{Broker: memlog.New()}
			if calls, spent := spend(t, store, ceiling), store.meter(t); calls != want || spent != (tally{}).plus(actual, want) {
				t.Errorf("under %+v, %d calls were made, and not %d; the meter shows %+v", ceiling, calls, want, spent)
			}
			if writes := store.writes.Load(); want > 1000 && writes > int64(want/10) {
				t.Errorf("%d calls took %d writes", want, writes)
			}
		})
	}
}

func TestLostAcknowledgementsPassNoCeiling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &counting{Broker: memlog.New(), loseEvery: 7}
		if calls, spent := spend(t, store, playbook.Ceiling{Calls: 5000}), store.meter(t); calls < 2500 || calls > spent.Calls || spent.Calls > 5000 {
			t.Errorf("%d calls were made, and the meter shows %+v", calls, spent)
		}
	})
}

func TestABlockGoesBackAtShutdownAndServesNoLowerCeiling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, own := &counting{Broker: memlog.New()}, new(leases)
		for range 100 {
			if err := own.of(store.process(), "day", playbook.Ceiling{Calls: 1e6}).reserve(t.Context(), worst, worst); err != nil {
				t.Fatal(err)
			}
		}
		if ahead := store.meter(t).Calls; ahead <= 100 {
			t.Fatalf("no block is in hand: the meter shows %d calls", ahead)
		}
		if err := own.of(store.process(), "day", playbook.Ceiling{Calls: 100}).reserve(t.Context(), worst, worst); !errors.As(err, new(daySpent)) {
			t.Errorf("a call past a lower ceiling got %v", err)
		}
		if own.close(); store.meter(t).Calls != 100 {
			t.Errorf("after 100 calls the meter shows %+v", store.meter(t))
		}
	})
}
