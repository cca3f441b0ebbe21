// Package evidence turns a policy and a case into citable sources, checks citations and ranks sources.
package evidence

import "github.com/gavel/gavel/pkg/ledger"

// Source is a text that can be cited by its id.
type Source struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Corpus is a policy's clauses.
type Corpus struct{ clauses []Source }

// Set is every source of one case.
type Set struct{}

func SplitPolicy(fileName, text string) ([]Source, error)                      { return nil, nil }
func NewCorpus(clauses []Source) *Corpus                                       { return &Corpus{clauses} }
func (c *Corpus) Clauses() []Source                                            { return nil }
func CaseSources(c ledger.Case, values map[string]any, mask []string) []Source { return nil }
func Mask(text string, c ledger.Case, mask []string) string                    { return text }
func NewSet(policy *Corpus, own []Source) *Set                                 { return &Set{} }
func (s *Set) With(extra ...Source) *Set                                       { return s }
func (s *Set) Resolve(source, quote string) ledger.Citation                    { return ledger.Citation{} }
func (s *Set) Find(id string) (Source, bool)                                   { return Source{}, false }
func IsEvidence(id string) bool                                                { return false }
func (s *Set) ClausesNamed(prose string) []string                              { return nil }
func (s *Set) Select(query string, budgetTokens int, keep []string) (shown []Source, complete bool) {
	return nil, true
}
func (s *Set) Search(query string, k int) []Source { return nil }
