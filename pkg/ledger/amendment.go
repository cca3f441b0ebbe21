package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Amendment supplies or corrects parts of a case that waits for information.
type Amendment struct {
	Facts    map[string]any `json:"facts,omitempty" jsonschema:"Merged into the case's facts. A null removes a fact."`
	Evidence []Evidence     `json:"evidence,omitempty" jsonschema:"Added to the case, replacing any item with the same id."`
}

// ParseAmendment reads one JSON object.
func ParseAmendment(data []byte) (Amendment, error) {
	var a Amendment
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&a)
	if err == nil && decoder.More() {
		err = errors.New("there is more text after the closing brace")
	}
	if err != nil {
		return a, fmt.Errorf(`an amendment is {"facts": {…}, "evidence": [{"id": "…", "text": "…"}]}: %w`, err)
	}
	return a, nil
}

// Amended returns the case with the amendment applied, and leaves c as it was.
func (c Case) Amended(a Amendment) Case {
	c.Facts = mergeFacts(c.Facts, a.Facts)
	c.Evidence = slices.Clone(c.Evidence)
	for _, item := range a.Evidence {
		if i := slices.IndexFunc(c.Evidence, func(e Evidence) bool { return e.ID == item.ID }); i >= 0 {
			c.Evidence[i] = item
		} else {
			c.Evidence = append(c.Evidence, item)
		}
	}
	return c
}

// Leaves returns the facts that are not blank, by dotted path.
func (c Case) Leaves() map[string]any {
	leaves := map[string]any{}
	var walk func(parent string, facts map[string]any)
	walk = func(parent string, facts map[string]any) {
		for _, key := range slices.Sorted(maps.Keys(facts)) {
			if inner, nested := facts[key].(map[string]any); nested {
				walk(parent+key+".", inner)
			} else if text, isText := facts[key].(string); facts[key] != nil && (!isText || strings.TrimSpace(text) != "") {
				leaves[parent+key] = facts[key]
			}
		}
	}
	walk("", c.Facts)
	return leaves
}

func mergeFacts(base, patch map[string]any) map[string]any {
	merged := make(map[string]any, len(base)+len(patch))
	maps.Copy(merged, base)
	for _, key := range slices.Sorted(maps.Keys(patch)) {
		value := patch[key]
		// A block names a nested field by its path, so a path is accepted back.
		if _, literal := merged[key]; !literal {
			if head, rest, dotted := strings.Cut(key, "."); dotted {
				key, value = head, map[string]any{rest: value}
			}
		}
		switch v := value.(type) {
		case nil:
			delete(merged, key)
		case map[string]any:
			inner, _ := merged[key].(map[string]any)
			merged[key] = mergeFacts(inner, v)
		default:
			merged[key] = v
		}
	}
	return merged
}
