package deberta

import (
	"math"
	"sync"

	"github.com/gavel/gavel/pkg/reader/internal/matrix"
)

type linear struct {
	weights matrix.Packed
	bias    []float32
}

// apply sets out to the layer's output for each row of in.
func (l linear) apply(out *matrix.Dense, in matrix.Dense) {
	out.Resize(in.Rows, len(l.bias))
	for i := range out.Rows {
		copy(out.Row(i), l.bias)
	}
	out.AddProduct(in, l.weights)
}

// addTo adds to out the layer's output for each row of in.
func (l linear) addTo(out, in matrix.Dense) {
	for i := range out.Rows {
		row := out.Row(i)[:len(l.bias)]
		for j, b := range l.bias {
			row[j] += b
		}
	}
	out.AddProduct(in, l.weights)
}

// norm is layer normalisation.
type norm struct {
	scale, shift []float32
	epsilon      float64
}

func (n norm) apply(m matrix.Dense) {
	for i := range m.Rows {
		row := m.Row(i)
		var sum, squares float64
		for _, v := range row {
			x := float64(v)
			sum, squares = sum+x, squares+x*x
		}
		mean := sum / float64(len(row))
		variance := max(0, squares/float64(len(row))-mean*mean)
		centre, factor := float32(mean), float32(1/math.Sqrt(variance+n.epsilon))
		scale, shift := n.scale[:len(row)], n.shift[:len(row)]
		for j, v := range row {
			row[j] = (v-centre)*factor*scale[j] + shift[j]
		}
	}
}

// The normal distribution function is tabulated from -normalReach to normalReach, with normalSteps points to
// the unit. Interpolating is several times faster than math.Erf, and within 1e-6 of it.
const normalReach, normalSteps = 8, 256

var normalTable = sync.OnceValue(func() *[2*normalReach*normalSteps + 2]float32 {
	var table [2*normalReach*normalSteps + 2]float32
	for i := range table {
		table[i] = float32(math.Erfc((normalReach-float64(i)/normalSteps)/math.Sqrt2) / 2)
	}
	return &table
})

func gelu(m matrix.Dense) {
	table := normalTable()
	for i := range m.Rows {
		row := m.Row(i)
		for j, v := range row {
			if v > -normalReach && v < normalReach {
				at := (v + normalReach) * normalSteps
				below := int(at)
				low, high := table[below], table[below+1]
				row[j] = v * (low + (at-float32(below))*(high-low))
			} else if v < 0 {
				row[j] = 0
			}
		}
	}
}

// softmax turns scores, each multiplied by scale, into probabilities.
func softmax(scores []float32, scale float32) {
	top := scores[0]
	for _, v := range scores {
		if v > top {
			top = v
		}
	}
	var sum float32
	for i, v := range scores {
		scores[i] = decay((top - v) * scale)
		sum += scores[i]
	}
	share := 1 / sum
	for i := range scores {
		scores[i] *= share
	}
}

// decay is exp(-x) for x from 0 up, within 1e-6.
func decay(x float32) float32 {
	// Smaller results count for nothing, and would lead to subnormal numbers, which are slow.
	if x > 40 {
		return 0
	}
	halvings := uint32(x*math.Log2E + 0.5)
	r := float32(halvings)*math.Ln2 - x
	return math.Float32frombits((127-halvings)<<23) * (1 + r*(1+r*(1./2+r*(1./6+r*(1./24+r*(1./120+r*(1./720)))))))
}
