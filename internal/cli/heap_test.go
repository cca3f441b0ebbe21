package cli

import "testing"

func TestGarbageIsBoundedBelowAndByAQuarterOfALargeHeap(t *testing.T) {
	for liveMB, want := range map[uint64]int{0: 1600, 16: 400, 64: 100, 256: 25, 4000: 25} {
		if got := gcPercent(liveMB << 20); got != want {
			t.Errorf("with %d MB in use, the heap may grow by %d%%, and not %d%%", liveMB, got, want)
		}
	}
}
