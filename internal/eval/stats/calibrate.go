package stats

import (
	"math"
	"sort"

	"github.com/gavel/gavel/pkg/errorrate"
)

// mostLabels is where the search for a sufficient sample gives up.
const mostLabels = 10_000_000

// Scored is a verdict that could be released, and whether it was wrong.
type Scored struct {
	Confidence float64
	Wrong      bool
}

// Candidate is one threshold, tried on a sample.
type Candidate struct {
	Threshold       float64
	Released, Wrong int
	// Bound is on the rate of error among what the threshold releases.
	Bound     float64
	Certified bool
	// More is how many more verdicts would certify it, at the rates seen. It is -1 if no number would.
	More int
}

// Calibrate tries thresholds that were fixed before the sample was seen. Each gets an exact binomial
// bound at an equal part of delta, so the chance that any which errs above the limit is certified is at most delta.
func Calibrate(sample []Scored, thresholds []float64, limit, delta float64) []Candidate {
	delta /= float64(len(thresholds))
	candidates := make([]Candidate, len(thresholds))
	for i, threshold := range thresholds {
		c := Candidate{Threshold: threshold}
		for _, verdict := range sample {
			if verdict.Confidence >= threshold {
				if c.Released++; verdict.Wrong {
					c.Wrong++
				}
			}
		}
		c.Bound = errorrate.UpperBound(c.Wrong, c.Released, delta)
		if c.Certified = c.Bound <= limit; !c.Certified {
			c.More = more(c, len(sample), limit, delta)
		}
		candidates[i] = c
	}
	return candidates
}

func more(c Candidate, sampled int, limit, delta float64) int {
	rate, reach := 0.0, 1.0
	if sampled > 0 {
		rate, reach = float64(c.Wrong)/float64(c.Released), float64(c.Released)/float64(sampled)
	}
	if reach == 0 || rate >= limit {
		return -1
	}
	needed := sort.Search(mostLabels, func(n int) bool { return errorrate.UpperBound(int(math.Ceil(rate*float64(n))), n, delta) <= limit })
	if needed == mostLabels {
		return -1
	}
	return max(1, int(math.Ceil(float64(needed-c.Released)/reach)))
}
