package evidence

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

// CaseSources returns a case's facts, sorted by path (fact:buyer.name), and then
// its evidence in the order given (evidence:ID). A long exhibit is cut into
// passages: evidence:ID, evidence:ID#2 and so on. Metadata and the expected
// label are never included.
//
// values holds the gate's normalised, defaulted and derived facts by dotted
// path, and wins over the case's own. mask lists dotted paths and "evidence.ID"
// items to leave out; a masked fact's value is also blanked wherever it recurs.
func CaseSources(c ledger.Case, values map[string]any, mask []string) []Source {
	hidden := newMasker(mask, c.Facts, values)
	facts, overlay := map[string]string{}, map[string]string{}
	hidden.flatten(facts, "", c.Facts)
	hidden.flatten(overlay, "", values)
	maps.Copy(facts, overlay)

	var sources []Source
	for _, path := range slices.Sorted(maps.Keys(facts)) {
		sources = append(sources, Source{ID: factKind + path, Text: hidden.blank(facts[path])})
	}
	// An exhibit stays whole if the ids of its passages could be those of other exhibits.
	uncut := map[string]bool{}
	for _, item := range c.Evidence {
		if i := strings.LastIndex(item.ID, "#"); i >= 0 {
			uncut[item.ID[:i]] = true
		}
	}
	for _, item := range c.Evidence {
		if slices.Contains(mask, "evidence."+item.ID) {
			continue
		}
		passages := []string{hidden.blank(item.Text)}
		if !uncut[item.ID] {
			passages = cutPassages(passages[0], passageTokens)
		}
		for i, passage := range passages {
			sources = append(sources, Source{ID: passageID(evidenceKind+item.ID, i+1), Text: passage})
		}
	}
	return sources
}

// flatten adds the text of each fact that is neither masked nor empty.
func (m masker) flatten(into map[string]string, parent string, facts map[string]any) {
	for _, key := range slices.Sorted(maps.Keys(facts)) {
		path := parent + key
		if m.covers(path) {
			continue
		}
		if nested, ok := facts[key].(map[string]any); ok {
			m.flatten(into, path+".", nested)
			continue
		}
		text := m.describe(path, facts[key])
		if strings.TrimSpace(text) == "" {
			continue
		}
		// A key with a dot in it can share its path with a nested fact. Neither is dropped.
		if earlier, ok := into[path]; ok && earlier != text {
			text = earlier + "; " + text
		}
		into[path] = text
	}
}

// describe writes a value as plain text. A list's items share the list's path.
func (m masker) describe(path string, value any) string {
	var parts []string
	switch v := generic(value).(type) {
	case nil:
		return ""
	case []any:
		if len(v) == 0 {
			return "(none)"
		}
		for _, item := range v {
			parts = append(parts, m.describe(path, item))
		}
		return strings.Join(parts, "; ")
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if v[key] != nil && !m.covers(path+"."+key) {
				parts = append(parts, key+": "+m.describe(path+"."+key, v[key]))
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
	encoded, err := json.Marshal(value)
	decoder := json.NewDecoder(strings.NewReader(string(encoded)))
	decoder.UseNumber()
	var decoded any
	if err != nil || decoder.Decode(&decoded) != nil {
		return fmt.Sprint(value)
	}
	return decoded
}
