package index

import (
	"crypto/sha256"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

// The kinds of term.
const (
	metadataKind = iota
	citationKind
	// givenKind is a fact as it was written, and readKind as it was read.
	givenKind
	readKind
)

// term is the hash of something by which a case is found. Its size does not depend on the user's text.
type term [16]byte

func (t term) then(text string) term {
	sum := sha256.Sum256(append(t[:], text...))
	return term(sum[:len(t)])
}

// under extends a path, so that the key "a.b" and a key "b" inside "a" are the same.
func (t term) under(path string) term {
	for key := range strings.SplitSeq(path, ".") {
		t = t.then("." + key)
	}
	return t
}

func (t term) equals(value string) term { return t.then("=" + value) }

func metadataTerm(path, value string) term { return term{}.under(path).equals(value) }

func citationTerm(source string) term { return term{}.then(source) }

type termSet map[term]bool

func metadataTerms(metadata map[string]any) termSet {
	terms := termSet{}
	terms.add(term{}, metadata)
	return terms
}

func (s termSet) add(path term, value any) {
	switch v := value.(type) {
	case map[string]any:
		for key, inner := range v {
			s.add(path.under(key), inner)
		}
	case []any:
		for _, item := range v {
			s.add(path, item)
		}
	case string:
		s[path.equals(v)] = true
	case json.Number:
		s[path.equals(v.String())] = true
	case float64:
		s[path.equals(strconv.FormatFloat(v, 'f', -1, 64))] = true
	case bool:
		s[path.equals(strconv.FormatBool(v))] = true
	}
}

// MatchesMetadata applies the rule of Filter.Metadata to metadata decoded from
// JSON. Decode it with UseNumber, or long numbers will have lost digits.
func MatchesMetadata(metadata map[string]any, want map[string]string) bool {
	terms := metadataTerms(metadata)
	for path, value := range want {
		if !terms[metadataTerm(path, value)] {
			return false
		}
	}
	return true
}

const clausePrefix = "policy:"

// anyClause stands for the whole policy.
var anyClause = citationTerm(clausePrefix)

// citationTerms names what a decision rests on: the clauses of its rule, each source that it or a
// child verifiably cites, and the whole of which that is a passage.
func citationTerms(l ledger.Ledger) termSet {
	terms := termSet{}
	add := func(verdict *ledger.Verdict) (clauses bool) {
		if verdict == nil {
			return false
		}
		var sources []string
		for _, citation := range verdict.Citations {
			if citation.Verified {
				sources = append(sources, citation.Source)
			}
		}
		if verdict.Rule != nil {
			for _, clause := range verdict.Rule.Clauses {
				sources = append(sources, clausePrefix+strings.TrimPrefix(clause, clausePrefix))
			}
		}
		for _, source := range sources {
			terms[citationTerm(source)] = true
			terms[citationTerm(words.WholeID(source))] = true
			// An item is cited as part of its clause: 3.2(a)(i) as 3.2(a) and 3.2.
			for i, r := range source {
				if r == '(' && strings.HasPrefix(source, clausePrefix) {
					terms[citationTerm(source[:i])] = true
				}
			}
			clauses = clauses || strings.HasPrefix(source, clausePrefix)
		}
		return clauses
	}
	// A person who cites no clause may have relied on any.
	if !add(l.Verdict) && l.Resolution != nil {
		terms[anyClause] = true
	}
	for _, child := range l.Children {
		add(child.Verdict)
	}
	return terms
}
