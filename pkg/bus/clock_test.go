package bus_test

import (
	"testing"
	"time"
)

func TestTimeComesFromTheStore(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	for _, skew := range []time.Duration{0, time.Hour, -400 * 24 * time.Hour} {
		now := s.bus.NowOn(func() time.Time { return time.Now().Add(skew) })
		// The first asks the server, and the second goes by that reading.
		for range 2 {
			before := time.Now()
			if got := now(); got.Before(before.Add(-time.Second)) || got.After(time.Now().Add(time.Second)) {
				t.Errorf("a machine that is %s ahead takes %s for %s", skew, before, got)
			}
		}
	}
}
