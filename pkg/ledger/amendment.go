package ledger

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/exactjson"
	"github.com/gavel/gavel/internal/text/words"
)

// Amendment supplies or corrects parts of a case that waits for information.
type Amendment struct {
	Facts    map[string]any `json:"facts,omitempty" jsonschema:"Merged into the case's facts. A null removes a fact."`
	Evidence []Evidence     `json:"evidence,omitempty" jsonschema:"Added to the case. An item with the same id stays, as ID~earlier."`
	// written is the order of the facts in the text that was parsed.
	written Written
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
	if err == nil {
		err = cmp.Or(a.NoteOrder(data), checkSent(a.Evidence))
	}
	if err != nil {
		return a, fmt.Errorf(`an amendment is {"facts": {…}, "evidence": [{"id": "…", "text": "…"}]}: %w`, err)
	}
	return a, nil
}

// NoteOrder takes the order of the facts from the JSON that a was decoded from. It refuses a key that is given twice.
func (a *Amendment) NoteOrder(data []byte) (err error) {
	a.written, err = Written{}.With("", string(data))
	return err
}

// Amended returns the case with the amendment applied, and leaves c as it was.
func (c Case) Amended(a Amendment) Case {
	c.Written = c.Written.followedBy(a.written, "facts", c.Facts, a.Facts)
	c.Facts = mergeFacts(c.Facts, a.Facts)
	c.Evidence = slices.Clone(c.Evidence)
	had := len(c.Evidence)
	unchanged := map[string]bool{}
	for _, item := range a.Evidence {
		if item.Original.Within != "" && unchanged[item.Original.Within] {
			continue
		}
		i := slices.IndexFunc(c.Evidence, func(e Evidence) bool { return e.ID == item.ID })
		if i < 0 {
			i = slices.IndexFunc(c.Evidence[:had], func(e Evidence) bool { return words.SameName(e.ID, item.ID) })
		}
		if i < 0 {
			c.Evidence = append(c.Evidence, item)
			continue
		}
		old := c.Evidence[i]
		if old.same(item) {
			unchanged[item.ID] = true
			continue
		}
		for j, enclosed := range c.Evidence[:had] {
			if words.SameName(enclosed.Original.Within, old.ID) && CurrentID(enclosed.ID) == enclosed.ID {
				c.Evidence[j].ID = c.freeEarlierID(enclosed.ID)
			}
		}
		if item.ID = old.ID; strings.TrimSpace(old.Text) != "" {
			old.ID = c.freeEarlierID(CurrentID(old.ID))
			c.Evidence = append(c.Evidence, old)
		}
		c.Evidence[i] = item
	}
	return c
}

func (c Case) freeEarlierID(id string) string {
	for version := 1; ; version++ {
		if earlier := EarlierID(id, version); !slices.ContainsFunc(c.Evidence, func(e Evidence) bool { return e.ID == earlier }) {
			return earlier
		}
	}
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
		// A new value replaces the fact under any other spelling, which would otherwise contradict it.
		if _, nested := value.(map[string]any); !nested && value != nil {
			maps.DeleteFunc(merged, func(other string, _ any) bool {
				_, amended := patch[other]
				return !amended && words.SameName(other, key)
			})
		}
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
			if cell, isText := merged[key].(string); isText {
				// A table holds an object as JSON text. Any other text is replaced.
				_ = exactjson.Decode(cell, &inner)
			}
			// So is a member that was given by its path.
			for member := range (Case{Facts: v}).Leaves() {
				delete(merged, key+"."+member)
			}
			merged[key] = mergeFacts(inner, v)
		default:
			merged[key] = v
		}
	}
	return merged
}
