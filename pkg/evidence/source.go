// Package evidence turns a policy and a case into sources that can be cited,
// checks citations against them, and ranks them when they exceed a prompt's budget.
//
// It does no I/O and calls no model.
package evidence

import (
	"slices"
	"strings"
	"sync"
)

// The kinds of source that a verdict may rest on, as they begin an id.
const (
	policyKind   = "policy:"
	factKind     = "fact:"
	evidenceKind = "evidence:"
	toolKind     = "tool:"
)

// Source is a text that can be cited by its id.
type Source struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	// Page is where a clause or a passage begins in its file, or 0.
	Page int `json:"page,omitempty"`
	// Within is the id of the clause that holds this source's words, as policy:3.2
	// holds policy:3.2(a). Such a source can be cited and named, but a prompt shows the clause.
	Within string `json:"within,omitempty"`
	// Lead is the length of what an item's text has before its own words: its headings, and the words that introduce it.
	Lead int `json:"lead,omitempty"`
	// Alias is set on an id that gives only a place, such as policy:returns-p3, and that an edit above it moves.
	Alias bool `json:"alias,omitempty"`
	// Origin is set on a passage of a file that is not its own words.
	Origin Origin `json:"origin,omitempty"`
}

// IsEvidence reports whether a verdict may rest on the source with this
// canonical id. What was said in the debate (plan:, issue:, check:, turn:, part:) never counts.
func IsEvidence(id string) bool {
	kind, name, _ := strings.Cut(id, ":")
	return name != "" && slices.Contains([]string{policyKind, factKind, evidenceKind, toolKind}, kind+":")
}

// Corpus is a policy's clauses, shared by every case. It is safe for
// concurrent use, and a nil Corpus is an empty one.
type Corpus struct {
	sources []Source
	// inner holds the items and aliases, and is nil if there are none.
	inner *Corpus
	// Each is built on first use: most cases never need ranking.
	names    func() names
	index    func() *index
	tokens   func() []int
	layouts  func() []layout
	wordings []wording
}

// NewCorpus returns a corpus of the clauses, in their order.
func NewCorpus(clauses []Source) *Corpus {
	var outer, inner []Source
	for _, source := range clauses {
		if source.Within != "" || source.Alias {
			inner = append(inner, source)
		} else {
			outer = append(outer, source)
		}
	}
	c := newCorpus(outer)
	if inner != nil {
		c.inner = newCorpus(inner)
	}
	return c
}

func newCorpus(clauses []Source) *Corpus {
	c := &Corpus{sources: clauses, wordings: make([]wording, len(clauses))}
	c.names = sync.OnceValue(func() names { return newNames(c.sources) })
	c.index = sync.OnceValue(func() *index { return newIndex(c.sources) })
	c.layouts = sync.OnceValue(func() []layout { return layOut(c.sources) })
	c.tokens = sync.OnceValue(func() []int {
		tokens := make([]int, len(c.sources))
		for i, source := range c.sources {
			tokens[i] = cost(source)
		}
		return tokens
	})
	return c
}

// Clauses returns a copy of the clauses, without their items.
func (c *Corpus) Clauses() []Source {
	if c == nil {
		return nil
	}
	return slices.Clone(c.sources)
}

// Citable returns each clause followed by its items and aliases.
func (c *Corpus) Citable() []Source {
	if c == nil || c.inner == nil {
		return c.Clauses()
	}
	held := map[string][]Source{}
	for _, source := range c.inner.sources {
		held[source.Within] = append(held[source.Within], source)
	}
	var all []Source
	for _, clause := range c.sources {
		all = append(append(all, clause), held[clause.ID]...)
	}
	return all
}

// Set is every source that can be cited in one case. It never changes, and is
// safe for concurrent use.
type Set struct {
	// parts are the policy, the case's own sources, and then each addition.
	parts []*Corpus
}

// NewSet joins a policy, which may be nil, and a case's own sources.
func NewSet(policy *Corpus, own []Source) *Set { return Join(policy, NewCorpus(own)) }

// Join is NewSet for sources that several sets share.
func Join(policy, own *Corpus) *Set {
	if policy == nil {
		policy = NewCorpus(nil)
	}
	return &Set{parts: []*Corpus{policy, own}}
}

// With returns a set that also holds extra, such as plan:1 or tool:1. One whose
// id is already in the set takes the earlier source's place.
func (s *Set) With(extra ...Source) *Set {
	return &Set{parts: append(slices.Clip(s.parts), NewCorpus(extra))}
}

// place is where a source is kept in a set.
type place struct {
	part *Corpus
	n    int
}

func (p place) source() Source { return p.part.sources[p.n] }

// passages returns the source at p and, when it begins a long exhibit, the rest of that exhibit.
func (p place) passages() []Source {
	rest := p.part.sources[p.n:]
	n := 1
	for n < len(rest) && !strings.HasPrefix(rest[0].ID, policyKind) && rest[n].ID == passageID(rest[0].ID, n+1) {
		n++
	}
	return rest[:n]
}

// whole returns the source at p with all of its passages joined.
func (p place) whole() Source {
	return joined(p.passages())
}

// places lists the set's sources in their stable order, less those that With replaced.
func (s *Set) places() []place {
	var all []place
	for i, part := range s.parts {
		for n, source := range part.sources {
			replaced := slices.ContainsFunc(s.parts[i+1:], func(later *Corpus) bool {
				_, ok := later.names().exact[source.ID]
				return ok
			})
			if !replaced {
				all = append(all, place{part, n})
			}
		}
	}
	return all
}
