//go:build purego || !(amd64 || arm64)

package matrix

func addTile(sums, left, panel []float32, sumsStride, leftStride, rows int) {
	addTilePortable(sums, left, panel, sumsStride, leftStride, rows)
}
