//go:build !purego

package matrix

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

func addTile(sums, left, panel []float32, sumsStride, leftStride, rows int) {
	if hasAVX2 {
		addTileAVX2(sums, left, panel, sumsStride, leftStride, rows)
	} else {
		addTilePortable(sums, left, panel, sumsStride, leftStride, rows)
	}
}

//go:noescape
func addTileAVX2(sums, left, panel []float32, sumsStride, leftStride, rows int)
