package index

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

// longestFact is the size past which a value is a text, which nobody types whole to find a case.
const longestFact = 500

var fraction = regexp.MustCompile(`^-?\d+\.\d+$`)

// factTerm ignores a name's spelling, a value's case and spacing, and the zeros that end a fraction.
func factTerm(path, value string) term {
	if value = words.Fold(value); fraction.MatchString(value) {
		value = strings.TrimSuffix(strings.TrimRight(value, "0"), ".")
	}
	return term{}.then("fact " + words.PathKey(path)).equals(value)
}

// givenTerms has a case's facts as they were written.
func givenTerms(facts map[string]any) termSet {
	terms := termSet{}
	terms.addFact("", facts)
	return terms
}

// readTerms has the facts as they were read: normalised, defaulted, derived or extracted.
func readTerms(l ledger.Ledger) termSet {
	terms := termSet{}
	if l.Gate != nil {
		terms.addFact("", l.Gate.Values)
	}
	for _, extract := range l.Extracts {
		terms.addFact(extract.Field, extract.Value)
	}
	return terms
}

func (s termSet) addFact(path string, value any) {
	switch v := value.(type) {
	case map[string]any:
		for key, inner := range v {
			s.addFact(strings.TrimPrefix(path+"."+key, "."), inner)
		}
	case []any:
		for _, item := range v {
			s.addFact(path, item)
		}
	case string:
		if len(v) <= longestFact {
			s[factTerm(path, v)] = true
		}
	case json.Number:
		s.addFact(path, v.String())
	case float64:
		s.addFact(path, strconv.FormatFloat(v, 'f', -1, 64))
	case bool:
		s.addFact(path, strconv.FormatBool(v))
	}
}

// narrow adds the tests by which people search.
func (f Filter) narrow(require func(test string, values ...any)) {
	for path, value := range f.Facts {
		t := factTerm(path, value)
		require("cases.id IN (SELECT id FROM terms WHERE term = ? AND kind IN (?, ?))", t[:], givenKind, readKind)
	}
	if f.IDContains != "" {
		// LIKE would take a % or a _ for a pattern.
		require("instr(lower(case_id), lower(?))", f.IDContains)
	}
	if f.Rule != 0 {
		require("summary ->> 'rule' = ?", f.Rule)
	}
	if f.Keys != nil {
		keys, _ := json.Marshal(f.Keys) // Strings.
		require("cases.key IN (SELECT value FROM json_each(?))", string(keys))
	}
}
