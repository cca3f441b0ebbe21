//go:build !purego

package matrix

// addTile uses NEON, which every arm64 CPU has.
//
//go:noescape
func addTile(sums, left, panel []float32, sumsStride, leftStride, rows int)
