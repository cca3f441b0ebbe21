package evidence

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gavel/gavel/internal/text/words"
)

const (
	// BM25's usual settings.
	saturation = 1.2
	lengthBias = 0.75
	// pairWeight is that of two words side by side, against 1 for a word.
	pairWeight = 0.15
	// neighbourWeight is the share of a score that comes from the better of the adjacent sources.
	neighbourWeight = 0.2
)

// index is a corpus's inverted index.
type index struct {
	postings map[string][]posting
	lengths  []int
	total    int
}

type posting struct{ n, count int32 }

func newIndex(sources []Source) *index {
	x := &index{postings: map[string][]posting{}, lengths: make([]int, len(sources))}
	for n, source := range sources {
		text := source.Text
		// A fact's value means little without its name.
		if name, ok := strings.CutPrefix(source.ID, factKind); ok {
			text = name + ": " + text
		}
		for _, feature := range features(text) {
			list := x.postings[feature]
			if last := len(list) - 1; last >= 0 && list[last].n == int32(n) {
				list[last].count++
			} else {
				x.postings[feature] = append(list, posting{int32(n), 1})
			}
			x.lengths[n]++
			x.total++
		}
	}
	return x
}

// features returns the terms of text, each Chinese character, and each pair of adjacent words.
func features(text string) []string {
	terms := words.Terms(text)
	all := slices.Clone(terms)
	previous := ""
	for _, term := range terms {
		if r, _ := utf8.DecodeRuneInString(term); words.Unspaced(r) {
			previous = ""
			continue
		}
		if previous != "" {
			all = append(all, previous+" "+term)
		}
		previous = term
	}
	for i, r := range text {
		if words.Unspaced(r) {
			all = append(all, text[i:i+utf8.RuneLen(r)])
		}
	}
	return all
}

// scores rates every source against the query with BM25, taking the parts as one collection.
func (s *Set) scores(query string) map[*Corpus][]float64 {
	scores := map[*Corpus][]float64{}
	var count, length float64
	for _, part := range s.parts {
		scores[part] = make([]float64, len(part.sources))
		count += float64(len(part.sources))
		length += float64(part.index().total)
	}
	// Sorted, so that sums are made in one order and equal inputs rank equally.
	for _, feature := range slices.Compact(slices.Sorted(slices.Values(features(query)))) {
		var holders float64
		for _, part := range s.parts {
			holders += float64(len(part.index().postings[feature]))
		}
		weight := math.Log(1 + (count-holders+0.5)/(holders+0.5))
		if strings.Contains(feature, " ") {
			weight *= pairWeight
		}
		for _, part := range s.parts {
			x, partScores := part.index(), scores[part]
			for _, p := range x.postings[feature] {
				frequency := float64(p.count)
				damping := saturation * (1 - lengthBias + lengthBias*float64(x.lengths[p.n])*count/length)
				partScores[p.n] += weight * frequency * (saturation + 1) / (frequency + damping)
			}
		}
	}
	for part, own := range scores {
		scores[part] = withNeighbours(part.sources, own)
	}
	return scores
}

// withNeighbours lifts a source that stands beside a good match: a list item or
// an exception often shares no word with the sentence that introduces it.
func withNeighbours(sources []Source, own []float64) []float64 {
	lifted := make([]float64, len(own))
	for n := range own {
		best := 0.0
		for _, m := range []int{n - 1, n + 1} {
			// Facts are in alphabetical order, which says nothing.
			if m >= 0 && m < len(own) && !strings.HasPrefix(sources[m].ID, factKind) && !strings.HasPrefix(sources[n].ID, factKind) {
				best = max(best, own[m])
			}
		}
		lifted[n] = own[n] + neighbourWeight*best
	}
	return lifted
}

// rank orders places from the best match down, and says how many match at all. Ties keep their order.
func (s *Set) rank(query string, places []place) (ranked []place, matches int) {
	scores := s.scores(query)
	type scored struct {
		order int
		score float64
	}
	all := make([]scored, len(places))
	for i, p := range places {
		if all[i] = (scored{i, scores[p.part][p.n]}); all[i].score > 0 {
			matches++
		}
	}
	slices.SortFunc(all, func(a, b scored) int { return cmp.Or(cmp.Compare(b.score, a.score), a.order-b.order) })
	for _, entry := range all {
		ranked = append(ranked, places[entry.order])
	}
	return ranked, matches
}
