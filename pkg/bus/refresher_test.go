package bus

import (
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyAMissingOrStaleReadingIsWaitedFor(t *testing.T) {
	for name, c := range map[string]struct {
		after func(*refresher)
		waits bool
	}{
		"past its life": {func(*refresher) { time.Sleep(2 * time.Second) }, false},
		"stale":         {func(*refresher) { time.Sleep(staleness + 1) }, true},
		"forgotten":     {(*refresher).forget, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			var r refresher
			var reads atomic.Int32
			read := func() error { reads.Add(1); return nil }
			_ = r.ensure(time.Second, staleness, read)
			c.after(&r)

			r.turn.Lock() // Another caller is reading.
			var returned atomic.Bool
			go func() { _ = r.ensure(time.Second, staleness, read); returned.Store(true) }()
			if !c.waits {
				synctest.Wait()
				if !returned.Load() {
					t.Errorf("%s: the caller waited", name)
				}
			}
			r.turn.Unlock()
			synctest.Wait()
			if readAgain := reads.Load() == 2; readAgain != c.waits {
				t.Errorf("%s: %d reads", name, reads.Load())
			}
		})
	}
}

func TestAFailedReadingIsTriedAgain(t *testing.T) {
	var r refresher
	for range 2 {
		if err := r.ensure(time.Hour, staleness, func() error { return ErrBehind }); !errors.Is(err, ErrBehind) {
			t.Errorf("got %v", err)
		}
	}
}
