package matrix

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func random(rows, cols int) Dense {
	rng := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // Seeded test data.
	var m Dense
	m.Resize(rows, cols)
	for i := range m.data {
		m.data[i] = rng.Float32() - 0.5
	}
	return m
}

func TestProductAtEveryEdgeOfATileAndABlock(t *testing.T) {
	shapes := [][3]int{{blockRows + 1, 3, 17}, {7, 2*blockDepth + 1, 32}}
	for rows := 1; rows <= 2*tileRows+1; rows++ {
		shapes = append(shapes, [3]int{rows, 1, 1}, [3]int{rows, 19, 35})
	}
	for _, shape := range shapes {
		rows, depth, cols := shape[0], shape[1], shape[2]
		a, b := random(rows, depth), random(cols, depth)
		before, got := random(rows+1, cols), random(rows+1, cols)
		var packed Packed
		packed.SetTransposed(b)
		got.View(0, 0, rows, cols).AddProduct(a, packed)
		for i := range rows {
			for j := range cols {
				want := float64(before.Row(i)[j])
				for k := range depth {
					want += float64(a.Row(i)[k]) * float64(b.Row(j)[k])
				}
				if math.Abs(float64(got.Row(i)[j])-want) > 1e-4 {
					t.Fatalf("shape %v: (%d, %d) is %v, want %v", shape, i, j, got.Row(i)[j], want)
				}
			}
		}
		if !slices.Equal(got.Row(rows), before.Row(rows)) {
			t.Fatalf("shape %v: the row below the product changed", shape)
		}
	}
}

func TestPortableKernelAgrees(t *testing.T) {
	left := random(tileRows, 40)
	var panel Packed
	panel.Set(random(40, Panel))
	for rows := 1; rows <= tileRows; rows++ {
		got, want := random(tileRows, Panel), random(tileRows, Panel)
		addTilePortable(got.data, left.data, panel.data, got.stride, left.stride, rows)
		addTile(want.data, left.data, panel.data, want.stride, left.stride, rows)
		if !slices.EqualFunc(got.data, want.data, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-5 }) {
			t.Errorf("%d rows: got %v, want %v", rows, got.data, want.data)
		}
	}
}

func BenchmarkProduct(b *testing.B) {
	a, sums := random(256, 768), random(256, 3072)
	var packed Packed
	packed.Set(random(768, 3072))
	for b.Loop() {
		sums.AddProduct(a, packed)
	}
	b.ReportMetric(2*256*768*3072*float64(b.N)/1e9/b.Elapsed().Seconds(), "GFLOP/s")
}
