// Package stats holds the statistics of an evaluation. It is pure, and its resampling is seeded.
package stats

import (
	"math"
	"math/rand/v2"
	"slices"
)

const (
	// z is the normal quantile of a two-sided 95% interval.
	z         = 1.959963984540054
	resamples = 2000
)

// Estimate is a figure with its 95% interval. A part that the sample does not define is NaN.
type Estimate struct{ Value, Low, High float64 }

// Exact is a figure that has no interval.
func Exact[T int | float64](value T) Estimate {
	return Estimate{float64(value), math.NaN(), math.NaN()}
}

// Share is k of n, with Wilson's score interval.
func Share(k, n int) Estimate {
	p, size := float64(k)/float64(n), float64(n)
	centre, spread := p+z*z/(2*size), z*math.Sqrt(p*(1-p)/size+z*z/(4*size*size))
	return Estimate{p, max(0, (centre-spread)/(1+z*z/size)), min(1, (centre+spread)/(1+z*z/size))}
}

// Bootstrap gives a statistic with its percentile interval, over resamples of the items.
func Bootstrap[T any](items []T, statistic func([]T) float64) Estimate {
	estimate := Exact(statistic(items))
	if len(items) < 2 {
		return estimate
	}
	random, sample := rand.New(rand.NewPCG(1, 2)), make([]T, len(items)) //nolint:gosec // the same data must give the same interval
	var values []float64
	for range resamples {
		for i := range sample {
			sample[i] = items[random.IntN(len(items))]
		}
		if value := statistic(sample); !math.IsNaN(value) {
			values = append(values, value)
		}
	}
	if slices.Sort(values); len(values) > 0 {
		tail := len(values) / 40
		estimate.Low, estimate.High = values[tail], values[len(values)-1-tail]
	}
	return estimate
}

// Mean gives the mean of a measure, with its bootstrap interval.
func Mean[T any](items []T, measure func(T) float64) Estimate {
	return Ratio(items, measure, func(T) float64 { return 1 })
}

// Ratio gives one sum over another. Whole items are resampled, since the parts of one are not independent.
func Ratio[T any](items []T, above, below func(T) float64) Estimate {
	pairs := make([][2]float64, len(items))
	for i, item := range items {
		pairs[i] = [2]float64{above(item), below(item)}
	}
	return Bootstrap(pairs, func(sample [][2]float64) float64 {
		var a, b float64
		for _, pair := range sample {
			a, b = a+pair[0], b+pair[1]
		}
		return a / b
	})
}
