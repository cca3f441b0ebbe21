package cli

import "testing"

func TestGarbageIsBoundedBelowAndByHalfOfALargeHeap(t *testing.T) {
	for liveMB, want := range map[uint64]int{0: 2400, 24: 400, 96: 100, 192: 50, 4000: 50} {
		if got := gcPercent(liveMB << 20); got != want {
			t.Errorf("with %d MB in use, the heap may grow by %d%%, and not %d%%", liveMB, got, want)
		}
	}
}
