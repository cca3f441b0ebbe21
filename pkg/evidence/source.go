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
	// Each is built on first use: most cases never need ranking.
	names    func() names
	index    func() *index
	tokens   func() []int
	layouts  func() []layout
	wordings []wording
}

// NewCorpus returns a corpus of the clauses, in their order.
func NewCorpus(clauses []Source) *Corpus {
	c := &Corpus{sources: slices.Clone(clauses), wordings: make([]wording, len(clauses))}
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

// Clauses returns a copy of the clauses.
func (c *Corpus) Clauses() []Source {
	if c == nil {
		return nil
	}
	return slices.Clone(c.sources)
}

// Set is every source that can be cited in one case. It never changes, and is
// safe for concurrent use.
type Set struct {
	// parts are the policy, the case's own sources, and then each addition.
	parts []*Corpus
}

// NewSet joins a policy, which may be nil, and a case's own sources.
func NewSet(policy *Corpus, own []Source) *Set {
	if policy == nil {
		policy = NewCorpus(nil)
	}
	return &Set{parts: []*Corpus{policy, NewCorpus(own)}}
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
	for n < len(rest) && rest[n].ID == passageID(rest[0].ID, n+1) {
		n++
	}
	return rest[:n]
}

// whole returns the source at p with all of its passages joined.
func (p place) whole() Source {
	var text strings.Builder
	for _, passage := range p.passages() {
		text.WriteString(passage.Text)
	}
	return Source{ID: p.source().ID, Text: text.String()}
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
