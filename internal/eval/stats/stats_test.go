package stats_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gavel/gavel/internal/eval/stats"
	"github.com/gavel/gavel/pkg/errorrate"
)

func near(t *testing.T, what string, got, want, slack float64) {
	t.Helper()
	if !(math.Abs(got-want) <= slack) {
		t.Errorf("%s: got %.9f, want %.9f", what, got, want)
	}
}

// The expected values are from SciPy 1.17.1, statsmodels 0.15.0 and scikit-learn 1.9.1, by the functions named.
func TestAgainstIndependentImplementations(t *testing.T) {
	const digits = 1e-8
	for _, row := range [][4]float64{{0, 10, 0, 0.277532800}, {37, 60, 0.490175958, 0.729117276}, {60, 60, 0.939828148, 1}, {1, 1000, 0.000176546, 0.005642559}} {
		share := stats.Share(int(row[0]), int(row[1]))
		near(t, "proportion_confint(method=wilson), low", share.Low, row[2], digits)
		near(t, "proportion_confint(method=wilson), high", share.High, row[3], digits)
	}
	for _, row := range [][4]float64{{0, 59, 0.05, 0.049507610}, {3, 200, 0.05 / 6, 0.050534096}, {40, 1000, 0.05 / 12, 0.059277643}, {500, 20000, 0.05, 0.026892855}} {
		near(t, "binomtest(alternative=less).proportion_ci", errorrate.UpperBound(int(row[0]), int(row[1]), row[2]), row[3], digits)
	}
	for _, row := range [][3]float64{{12, 3, 0.035156250}, {0, 6, 0.031250000}, {5, 4, 1}, {130, 170, 0.024181982}, {1, 0, 1}, {0, 0, 1}} {
		near(t, "mcnemar(exact=True)", stats.McNemar(int(row[0]), int(row[1])), row[2], digits)
	}
	for i, adjusted := range stats.Holm([]float64{0.04, 0.001, 0.03, 0.5}) {
		near(t, "multipletests(method=holm)", adjusted, []float64{0.09, 0.004, 0.09, 0.5}[i], digits)
	}
	var pairs []stats.Pair
	for i, truth := range "aaaaaaaaaabbbbbbcccc" {
		pairs = append(pairs, stats.Pair{Truth: string(truth), Answer: "aaaaaab-c-bbba--cca-"[i : i+1]})
	}
	near(t, "balanced_accuracy_score", stats.BalancedAccuracy(pairs), 0.533333333, digits)
	near(t, "cohen_kappa_score", stats.Kappa(pairs), 0.366197183, digits)

	values := make([]float64, 80)
	for i := range values {
		values[i] = float64(i * i % 37)
	}
	mean := stats.Mean(values, func(v float64) float64 { return v })
	near(t, "mean", mean.Value, 17.3375, digits)
	near(t, "bootstrap(method=percentile), low", mean.Low, 14.7875, 0.2)
	near(t, "bootstrap(method=percentile), high", mean.High, 19.9, 0.2)
}

func TestKnee(t *testing.T) {
	for want, curve := range [][]float64{{0.7, 0.7, 0.6}, {0.5, 0.69, 0.7, 0.7}, {0.5, 0.6, 0.7, 0.7}} {
		if got := stats.Knee(curve); got != want {
			t.Errorf("the knee of %v is at %d, want %d", curve, got, want)
		}
	}
}

var thresholds = []float64{0, 0.5, 0.625, 0.75, 0.875, 1}

// simulate draws samples from a world in which each confidence is as common as any other and errs at its own rate.
// It returns how often the lowest certified threshold truly errs above the limit, and how often there is one.
func simulate(rates []float64, size int, certifies func([]stats.Scored) int) (broken, certified float64) {
	const trials, limit = 1500, 0.05
	random := rand.New(rand.NewPCG(7, 7)) //nolint:gosec // a seeded simulation
	for range trials {
		sample := make([]stats.Scored, size)
		for i := range sample {
			level := random.IntN(len(rates))
			sample[i] = stats.Scored{Confidence: thresholds[level], Wrong: random.Float64() < rates[level]}
		}
		if chosen := certifies(sample); chosen >= 0 {
			if certified++; mean(rates[chosen:]) > limit {
				broken++
			}
		}
	}
	return broken / trials, certified / trials
}

func mean(values []float64) (sum float64) {
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}

func TestCalibrationKeepsItsGuarantee(t *testing.T) {
	calibrated := func(sample []stats.Scored) int {
		return slices.IndexFunc(stats.Calibrate(sample, thresholds, 0.05, 0.05), func(c stats.Candidate) bool { return c.Certified })
	}
	justOver := slices.Repeat([]float64{0.051}, len(thresholds))
	for name, rates := range map[string][]float64{
		"just over the limit everywhere": justOver,
		"confidence helps":               {0.2, 0.1, 0.04, 0.02, 0.01, 0.005},
		"confidence misleads":            {0.01, 0.02, 0.04, 0.06, 0.08, 0.12},
	} {
		broken, certified := simulate(rates, 1500, calibrated)
		if t.Logf("%s: broken in %.3f, certified in %.3f", name, broken, certified); broken > 0.05 || name == "confidence helps" && certified < 0.95 {
			t.Errorf("%s: the guarantee is broken or useless", name)
		}
	}
	// The simulation can fail: it does when each threshold is given the whole 5%.
	unadjusted := func(sample []stats.Scored) int {
		return slices.IndexFunc(stats.Calibrate(sample, thresholds, 0.05, 0.05*float64(len(thresholds))), func(c stats.Candidate) bool { return c.Certified })
	}
	if broken, _ := simulate(justOver, 1500, unadjusted); broken <= 0.05 {
		t.Errorf("without allowing for the search, only %.3f are broken", broken)
	}
}

func TestTheLabelsSaidToBeNeededSuffice(t *testing.T) {
	right := func(n int) []stats.Scored { return make([]stats.Scored, n) }
	more := stats.Calibrate(right(20), []float64{0}, 0.05, 0.05)[0].More
	if more != 39 || !stats.Calibrate(right(20+more), []float64{0}, 0.05, 0.05)[0].Certified || stats.Calibrate(right(19+more), []float64{0}, 0.05, 0.05)[0].Certified {
		t.Errorf("20 right verdicts need %d more, want 39", more)
	}
	if more := stats.Calibrate(append(right(9), stats.Scored{Wrong: true}), []float64{0}, 0.05, 0.05)[0].More; more != -1 {
		t.Errorf("an error of 10%% can be certified with %d more", more)
	}
}
