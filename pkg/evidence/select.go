package evidence

import (
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
)

const (
	// framingTokens allows for the marks that set a source off in a prompt.
	framingTokens = 3
	// shortFactTokens is the largest fact that is shown whatever the query.
	shortFactTokens = 50
	// leastExcerptTokens is the smallest excerpt worth showing.
	leastExcerptTokens = 30
)

func cost(source Source) int {
	return words.Tokens(source.ID) + words.Tokens(source.Text) + framingTokens
}

func (p place) cost() int { return p.part.tokens()[p.n] }

// evidence lists the sources that a verdict may rest on, in their stable order.
func (s *Set) evidence() []place {
	return slices.DeleteFunc(s.places(), func(p place) bool { return !IsEvidence(p.source().ID) })
}

// Search returns up to k sources that bear on the query, best first. It looks
// only at those for which IsEvidence holds.
func (s *Set) Search(query string, k int) []Source {
	ranked, matches := s.rank(query, s.evidence())
	var found []Source
	for _, p := range ranked[:max(0, min(k, matches))] {
		found = append(found, p.source())
	}
	return found
}

// All returns every source that Select chooses among, if they fit in budgetTokens.
func (s *Set) All(budgetTokens int) (shown []Source, fit bool) {
	for _, p := range s.evidence() {
		if budgetTokens -= p.cost(); budgetTokens < 0 {
			return nil, false
		}
		shown = append(shown, p.source())
	}
	return shown, true
}

// Select chooses the sources for a prompt, in a stable order: policy, facts,
// evidence, tool results. Like Search, it leaves out the debate's own text.
//
// If all fit in budgetTokens, complete is true. Otherwise it
// takes the ids in keep, then the short facts, then the best matches for the
// query, and never passes the budget. A long source that does not fit may be
// shown as its best excerpt, marked with …. Equal inputs give equal results.
func (s *Set) Select(query string, budgetTokens int, keep []string) (shown []Source, complete bool) {
	if shown, complete = s.All(budgetTokens); complete {
		return shown, true
	}
	all := s.evidence()
	choice := selection{query: query, left: budgetTokens, taken: map[place]Source{}}
	for _, id := range keep {
		if found := s.lookUp(id); len(found) == 1 {
			if holder, ok := s.exactly(found[0].source().Within); ok {
				found[0] = holder
			}
			choice.take(found[0], true)
		}
	}
	ranked, matches := s.rank(query, all)
	// Short facts get half of what is left at most, so that a case with thousands cannot crowd out the policy.
	reserve := choice.left / 2
	for _, p := range ranked {
		if strings.HasPrefix(p.source().ID, factKind) && p.cost() <= min(shortFactTokens, choice.left-reserve) {
			choice.take(p, false)
		}
	}
	// Among sources that match nothing, the case's own are likelier to matter than the policy's.
	slices.SortStableFunc(ranked[matches:], func(a, b place) int { return s.policyLast(a) - s.policyLast(b) })
	for i, p := range ranked {
		choice.take(p, i < matches || len(choice.taken) == 0)
	}
	for _, p := range all {
		if source, ok := choice.taken[p]; ok {
			shown = append(shown, source)
		}
	}
	return shown, false
}

func (s *Set) policyLast(p place) int {
	if p.part == s.parts[0] {
		return 1
	}
	return 0
}

type selection struct {
	query string
	left  int
	taken map[place]Source
}

func (c *selection) take(p place, orExcerpt bool) {
	if _, done := c.taken[p]; done {
		return
	}
	source, size := p.source(), p.cost()
	if size > c.left {
		// A short clause is shown whole or not at all, since its last words may be the exception.
		room := min(passageTokens, c.left-cost(Source{ID: source.ID, Text: "…  …"}))
		if !orExcerpt || room < leastExcerptTokens || size <= passageTokens+shortFactTokens && len(c.taken) > 0 {
			return
		}
		source.Text = excerpt(source.Text, c.query, room)
		if size = cost(source); size > c.left {
			return
		}
	}
	c.taken[p], c.left = source, c.left-size
}

// excerpt returns the passage of text that best matches the query.
func excerpt(text, query string, tokens int) string {
	pieces := cutBetweenRows(text, tokens)
	// Part of a row is better than nothing, where a whole one cannot fit.
	if slices.ContainsFunc(pieces, func(piece string) bool { return words.Tokens(piece) > tokens }) {
		pieces = cutPassages(text, tokens)
	}
	var passages []Source
	for i, passage := range pieces {
		passages = append(passages, Source{ID: passageID("", i+1), Text: passage})
	}
	set := NewSet(nil, passages)
	ranked, _ := set.rank(query, set.places())
	best := strings.TrimSpace(ranked[0].source().Text)
	if ranked[0].n > 0 {
		best = "… " + best
	}
	if ranked[0].n < len(passages)-1 {
		best += " …"
	}
	return notesIn(text).addTo(best)
}
