package errorrate

import (
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// tail is the chance that is left on each side of an interval.
const tail = 0.025

// Interval is an estimate with its 95% bounds.
type Interval struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// UpperBound is Clopper and Pearson's exact bound on a rate of which k in n were seen. It is too low with a chance of at most delta.
func UpperBound(k, n int, delta float64) float64 {
	if k >= n {
		return 1
	}
	return mathext.InvRegIncBeta(float64(k+1), float64(n-k), 1-delta)
}

// share is k of n, with exact bounds. n is at least 1.
func share(k, n int) Interval {
	return Interval{float64(k) / float64(n), 1 - UpperBound(n-k, n, tail), UpperBound(k, n, tail)}
}

// meanError is the mean of n errors, of which all but those given are 0 and none could have been over largest.
//
// Its bounds are Stringer's: the exact bounds on the share of errors over each size, summed over the sizes.
// Resampling would not do, since a sample with no error in it would then prove that there is none.
func meanError(errors []float64, n int, largest float64) (mean Interval) {
	sizes := slices.Sorted(slices.Values(append([]float64{largest}, errors...)))
	below := 0.0
	for i, size := range sizes {
		if step := size - below; step > 0 {
			over := share(len(errors)-i, n)
			mean = Interval{mean.Value + step*over.Value, mean.Low + step*over.Low, mean.High + step*over.High}
		}
		below = size
	}
	return mean
}
