package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// Go lets a heap double between collections. A worker's small one would then be collected
// dozens of times a second, and that of a thousand waiting calls would waste as much as it holds.
const (
	leastGarbage   = 64 << 20
	leastGCPercent = 25
	// Go scales its smallest heap, of 4 MB, by the percentage too.
	mostGCPercent = 100 * leastGarbage / (4 << 20)
)

func gcPercent(live uint64) int {
	return int(max(leastGCPercent, min(100*leastGarbage/max(live, 1), mostGCPercent))) //nolint:gosec // it is bounded
}

// paceCollector sets the collector's pace after each collection, unless GOGC has.
var paceCollector = sync.OnceFunc(func() {
	runtime.MemProfileRate = 0 // Nothing reads that profile.
	if os.Getenv("GOGC") == "" {
		setPace()
	}
})

func setPace() {
	sizes := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(sizes)
	var live uint64
	for _, size := range sizes {
		live += size.Value.Uint64()
	}
	debug.SetGCPercent(gcPercent(live))
	runtime.AddCleanup(new([64]byte), func(struct{}) { setPace() }, struct{}{})
}
