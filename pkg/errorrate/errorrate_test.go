package errorrate_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gavel/gavel/pkg/errorrate"
)

var runs = flag.Int("runs", 1000, "simulated runs for each figure")

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) } //nolint:gosec // a simulation

// untilPause looks after every answer, and returns how many it took, or most+1.
func untilPause(random *rand.Rand, test errorrate.Test, rate, limit float64, most int) (errorrate.Test, int) {
	for n := 1; n <= most; n++ {
		if test = test.With(random.Float64() < rate, limit); test.Exceeded() {
			return test, n
		}
	}
	return test, most + 1
}

func TestARateAtTheLimitPausesInAtMostOneRunInTwenty(t *testing.T) {
	t.Parallel()
	most := max(2000, *runs)
	for _, limit := range []float64{0.01, 0.03, 0.1} {
		random, paused := seeded(), 0
		for range *runs {
			if _, n := untilPause(random, errorrate.Test{}, limit, limit, most); n <= most {
				paused++
			}
		}
		t.Logf("limit %g: %d of %d runs paused within %d answers", limit, paused, *runs, most)
		if paused == 0 || paused > *runs/20 {
			t.Errorf("limit %g: %d of %d runs paused", limit, paused, *runs)
		}
	}
}

// The guarantee for any number of looks rests on this: no answer is expected to raise the evidence.
func TestEvidenceIsAFairBetAtTheLimit(t *testing.T) {
	t.Parallel()
	random := seeded()
	for range 200 {
		limit, test := 0.001+0.9*random.Float64(), errorrate.Test{}
		for range 100 {
			expected := func(rate float64) float64 {
				return rate*test.With(true, limit).Evidence() + (1-rate)*test.With(false, limit).Evidence()
			}
			if now := test.Evidence(); math.Abs(expected(limit)/now-1) > 1e-9 || expected(limit/2) > now {
				t.Fatalf("limit %g, %+v: evidence %g is expected to become %g", limit, test, now, expected(limit))
			}
			test = test.With(random.Float64() < limit, limit)
		}
	}
}

func TestARateAboveTheLimitPausesSoon(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		limit, times float64
		// good answers, at a third of the limit, come first.
		good, medianUnder int
	}{
		{0.01, 3, 0, 300}, {0.03, 3, 0, 100}, {0.1, 3, 0, 30},
		{0.01, 2, 0, 1000}, {0.03, 2, 0, 350}, {0.1, 2, 0, 100},
		{0.01, 3, 2000, 800}, {0.03, 3, 2000, 300}, {0.1, 3, 2000, 90},
	} {
		random, waits := seeded(), make([]int, *runs)
		for i := range waits {
			test, _ := untilPause(random, errorrate.Test{}, c.limit/3, c.limit, c.good)
			_, waits[i] = untilPause(random, test, c.times*c.limit, c.limit, 100_000)
		}
		slices.Sort(waits)
		figures := fmt.Sprintf("limit %g, %g times it after %d good answers: median %d, nine in ten within %d",
			c.limit, c.times, c.good, waits[*runs/2], waits[*runs*9/10])
		if t.Log(figures); waits[*runs/2] >= c.medianUnder || waits[*runs-1] > 100_000 {
			t.Error("too slow: " + figures)
		}
	}
}

func observe(released, answered float64) errorrate.Observation {
	return errorrate.Observation{Wrong: released != answered, Amounts: []errorrate.Amount{{Output: "amount", Currency: "EUR", Released: released, Answered: answered}}}
}

func TestFigures(t *testing.T) {
	t.Parallel()
	var all, denials errorrate.Tally
	if figures := all.Figures(&all); figures.Rate != nil {
		t.Errorf("no answer gives the rate %v", figures.Rate)
	}
	for range 10 {
		all.Add(observe(0, 0))
		denials.Add(observe(0, 0))
	}
	for _, o := range append(slices.Repeat([]errorrate.Observation{observe(10.1, 10.1)}, 8), observe(100, 40), observe(0, 20)) {
		all.Add(o)
	}
	figures := all.Figures(&all)
	m := figures.Money[0]
	if got := fmt.Sprintf("%.4f %v %v %v %.2f", *figures.Rate, m.Released, m.Over, m.Under, m.PerVerdict); got != "{0.1000 0.0123 0.3170} 180.8 60 20 {4.00 0.30 23.03}" {
		t.Errorf("got %s", got)
	}
	if got := fmt.Sprintf("%.2f", denials.Figures(&all).Money[0].PerVerdict); got != "{0.00 0.00 30.85}" {
		t.Errorf("ten right denials are out by %s a verdict", got)
	}
}

func TestIntervalsCoverTheTruth(t *testing.T) {
	t.Parallel()
	const rate, spread = 0.03, 1.0
	// Amounts are log-normal, and a wrong verdict is out by all of its amount.
	mean := rate * math.Exp(4+spread*spread/2)
	for _, size := range []int{30, 300} {
		random, inCases, inMoney := seeded(), 0, 0
		for range *runs {
			var tally errorrate.Tally
			for range size {
				amount := math.Exp(4 + spread*random.NormFloat64())
				if random.Float64() < rate {
					tally.Add(observe(amount, 0))
				} else {
					tally.Add(observe(amount, amount))
				}
			}
			figures := tally.Figures(&tally)
			if figures.Rate.Low <= rate && rate <= figures.Rate.High {
				inCases++
			}
			if per := figures.Money[0].PerVerdict; per.Low <= mean && mean <= per.High {
				inMoney++
			}
		}
		t.Logf("%d answers: of %d intervals, %d held the rate and %d the money", size, *runs, inCases, inMoney)
		if min(inCases, inMoney) < *runs*95/100 {
			t.Errorf("%d answers: too few intervals held the truth", size)
		}
	}
}
