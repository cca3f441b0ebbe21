package evidence

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel/gavel/internal/text/exactjson"
	"github.com/gavel/gavel/pkg/ledger"
)

// CaseSources returns a case's facts in the order written (fact:buyer.name), and then
// its evidence in the order given (evidence:ID). A long exhibit is cut into
// passages: evidence:ID, evidence:ID#2 and so on. Metadata and the expected
// label are never included.
//
// values holds the gate's normalised, defaulted and derived facts by dotted
// path, and wins over the case's own. mask lists dotted paths and "evidence.ID"
// items to leave out; a masked fact's value is also blanked wherever it recurs.
func CaseSources(c ledger.Case, values map[string]any, mask []string) []Source {
	hidden := newMasker(c, mask, values)
	var sources []Source
	taken := map[string]bool{}
	// Two ids may differ only in what is masked.
	name := func(kind, id string) string {
		shown := hidden.blankID(id)
		for n, stem := 2, shown; stem != id && taken[kind+shown]; n++ {
			shown = fmt.Sprintf("%s-%d", stem, n)
		}
		taken[kind+shown] = true
		return kind + shown
	}
	for _, fact := range hidden.facts(c.Facts, values) {
		sources = append(sources, Source{ID: name(factKind, fact.ID), Text: hidden.blank(fact.Text)})
	}
	// An exhibit stays whole if the ids of its passages could be those of other exhibits.
	uncut := map[string]bool{}
	for _, item := range c.Evidence {
		if i := strings.LastIndex(item.ID, "#"); i >= 0 {
			uncut[item.ID[:i]] = true
		}
	}
	for _, item := range c.Evidence {
		if slices.ContainsFunc(mask, func(entry string) bool { return ledger.Under("evidence."+item.ID, entry) }) {
			continue
		}
		passages := passagesOf(item, hidden.blank(item.Text))
		if uncut[item.ID] {
			passages = []Source{joined(passages)}
			passages[0].Page = 0
		}
		id := name(evidenceKind, item.ID)
		for i, passage := range passages {
			passage.ID = passageID(id, i+1)
			sources = append(sources, passage)
		}
	}
	return sources
}

// facts lists the facts by path, with the gate's values in place of the case's own.
func (m *masker) facts(given, values map[string]any) []Source {
	own, overlay := m.flatten("", given), m.flatten("", values)
	places := make(map[string]int, len(own))
	for i, fact := range own {
		places[fact.ID] = i
	}
	for _, fact := range overlay {
		if i, found := places[fact.ID]; found {
			own[i] = fact
		} else {
			own = append(own, fact)
		}
	}
	if m.written.Order == nil {
		return arranged(own, m.written)
	}
	return own
}

// arranged sorts facts that have no order of their own.
func arranged(facts []Source, written ledger.Written) []Source {
	texts := make(map[string]string, len(facts))
	for _, fact := range facts {
		texts[fact.ID] = fact.Text
	}
	for i, path := range written.Arrange("facts", slices.Collect(maps.Keys(texts))) {
		facts[i] = Source{ID: path, Text: texts[path]}
	}
	return facts
}

// flatten lists the text of each fact that is neither masked nor empty.
func (m *masker) flatten(parent string, facts map[string]any) (flat []Source) {
	places := map[string]int{}
	for _, key := range m.written.Arrange("facts."+parent, slices.Collect(maps.Keys(facts))) {
		path := parent + key
		if m.covers(path) {
			continue
		}
		var found []Source
		if nested, ok := m.opened(path, facts[key]).(map[string]any); ok {
			found = m.flatten(path+".", nested)
		} else if text := m.describe(path, path, facts[key]); strings.TrimSpace(text) != "" {
			found = []Source{{ID: path, Text: text}}
		}
		for _, fact := range found {
			// A key with a dot in it can share its path with a nested fact. Neither is dropped.
			if i, shared := places[fact.ID]; !shared {
				places[fact.ID], flat = len(flat), append(flat, fact)
			} else if flat[i].Text != fact.Text {
				flat[i].Text += "; " + fact.Text
			}
		}
	}
	return flat
}

// describe writes a value as plain text. A list's items share the list's path, and at is that path with their indexes.
func (m *masker) describe(path, at string, value any) string {
	var parts []string
	switch v := m.opened(path, value).(type) {
	case nil:
		return ""
	case []any:
		if len(v) == 0 {
			return "(none)"
		}
		for i, item := range v {
			parts = append(parts, m.describe(path, fmt.Sprintf("%s[%d]", at, i), item))
		}
		return strings.Join(parts, "; ")
	case map[string]any:
		for _, key := range m.written.Arrange("facts."+at, slices.Collect(maps.Keys(v))) {
			if v[key] != nil && !m.covers(path+"."+key) {
				parts = append(parts, key+": "+m.describe(path+"."+key, at+"."+key, v[key]))
			}
		}
		return "(" + strings.Join(parts, ", ") + ")"
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	default:
		return fmt.Sprint(v)
	}
}

// generic gives a Go value such as a []string the form it would have after being stored.
func generic(value any) any {
	switch value.(type) {
	case nil, string, bool, json.Number, float64, []any, map[string]any:
		return value
	}
	encoded, _ := json.Marshal(value) // What cannot be encoded is printed.
	return decoded(string(encoded), fmt.Sprint(value))
}

func decoded(text string, otherwise any) (value any) {
	if !json.Valid([]byte(text)) || exactjson.Decode(text, &value) != nil {
		return otherwise
	}
	return value
}
