package main

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/gavel/gavel/pkg/ledger"
)

var plainToken = regexp.MustCompile(`[a-z0-9]+|\p{Han}+`)

// plainTerms gives lower-cased words and pairs of Chinese characters, with no stemming and no stop words.
func plainTerms(text string) []string {
	var terms []string
	for _, token := range plainToken.FindAllString(strings.ToLower(text), -1) {
		runes := []rune(token)
		if len(runes) == len(token) || len(runes) == 1 {
			terms = append(terms, token)
			continue
		}
		for i := 1; i < len(runes); i++ {
			terms = append(terms, string(runes[i-1:i+1]))
		}
	}
	return terms
}

// plainBM25 returns the ids of the top k exhibits. It shares no code with the ranking that it is compared to.
func plainBM25(query string, exhibits []ledger.Evidence, k int) []string {
	const k1, b = 1.2, 0.75
	counts := make([]map[string]float64, len(exhibits))
	lengths := make([]float64, len(exhibits))
	holders := map[string]float64{}
	for i, exhibit := range exhibits {
		counts[i] = map[string]float64{}
		for _, term := range plainTerms(exhibit.Text) {
			if counts[i][term]++; counts[i][term] == 1 {
				holders[term]++
			}
			lengths[i]++
		}
	}
	average, terms := stat.Mean(lengths, nil), slices.Compact(slices.Sorted(slices.Values(plainTerms(query))))
	scores := map[string]float64{}
	var ids []string
	for i, exhibit := range exhibits {
		ids = append(ids, exhibit.ID)
		for _, term := range terms {
			rarity := math.Log(1 + (float64(len(exhibits))-holders[term]+0.5)/(holders[term]+0.5))
			scores[exhibit.ID] += rarity * counts[i][term] * (k1 + 1) / (counts[i][term] + k1*(1-b+b*lengths[i]/average))
		}
	}
	slices.SortStableFunc(ids, func(x, y string) int { return cmp.Compare(scores[y], scores[x]) })
	return ids[:min(k, len(ids))]
}
