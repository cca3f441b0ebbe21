package stats

import (
	"cmp"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// Pair is a case's label and the answer given. No answer is "", which is a class that is never right.
type Pair struct{ Truth, Answer string }

func margins(pairs []Pair) (truths, answers, hits map[string]float64) {
	truths, answers, hits = map[string]float64{}, map[string]float64{}, map[string]float64{}
	for _, pair := range pairs {
		truths[pair.Truth]++
		answers[pair.Answer]++
		if pair.Truth == pair.Answer {
			hits[pair.Truth]++
		}
	}
	return truths, answers, hits
}

// BalancedAccuracy is the mean, over the labels, of the share of a label's cases that are answered right.
func BalancedAccuracy(pairs []Pair) float64 {
	truths, _, hits := margins(pairs)
	sum := 0.0
	for _, label := range slices.Sorted(maps.Keys(truths)) {
		sum += hits[label] / truths[label]
	}
	return sum / float64(len(truths))
}

// Kappa is Cohen's: agreement beyond what the two sets of frequencies give by chance.
func Kappa(pairs []Pair) float64 {
	truths, answers, hits := margins(pairs)
	var seen, chance float64
	for label, count := range truths {
		seen, chance = seen+hits[label], chance+count*answers[label]
	}
	n := float64(len(pairs))
	return (n*seen - chance) / (n*n - chance)
}

// McNemar is the exact two-sided p-value for cases that one arm fixed and broke, were neither arm better.
func McNemar(fixed, broken int) float64 {
	if fixed == broken {
		return 1
	}
	return min(1, 2*mathext.RegIncBeta(float64(max(fixed, broken)), float64(min(fixed, broken)+1), 0.5))
}

// Holm adjusts p-values for there being several.
func Holm(values []float64) []float64 {
	order, adjusted := make([]int, len(values)), make([]float64, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	highest := 0.0
	for rank, i := range order {
		highest = max(highest, min(1, float64(len(values)-rank)*values[i]))
		adjusted[i] = highest
	}
	return adjusted
}

// Knee is the index of the first value that has nine tenths of the gain from the first to the best.
func Knee(values []float64) int {
	enough := values[0] + 0.9*(slices.Max(values)-values[0])
	return slices.IndexFunc(values, func(value float64) bool { return value >= enough-1e-12 })
}
