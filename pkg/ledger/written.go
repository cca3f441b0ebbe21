package ledger

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
)

// maxWrittenBytes keeps a case and its Written together under a NATS server's default payload.
const maxWrittenBytes = MaxCaseBytes / 2

// Written is what a case's file showed and its facts cannot hold. It is no part of the case's fingerprint.
type Written struct {
	Order map[string][]string `json:"order,omitempty" jsonschema:"The keys of each object, by its path, such as facts.dialogue."`
	Money map[string]string   `json:"money,omitempty" jsonschema:"By a fact's path, a number and the currency that its cell showed."`
}

var (
	listIndex = regexp.MustCompile(`\[\d+\]`)
	digitRun  = regexp.MustCompile(`\d+`)
)

// Arrange puts the keys of the object at a path, such as facts.turns[2], in the order in which they were written.
// An item of a list follows the first item unless it has an order of its own. Keys with no place come last.
func (w Written) Arrange(path string, keys []string) []string {
	order, found := w.Order[words.PathKey(path)]
	if !found {
		order = w.Order[words.PathKey(listIndex.ReplaceAllString(path, "[0]"))]
	}
	places := make(map[string]int, 2*len(order))
	for i, key := range order {
		places[words.PathKey(key)] = i - len(order)
	}
	for i, key := range order {
		places[key] = i - len(order)
	}
	type placed struct {
		key, sortsAs string
		place        int
	}
	all := make([]placed, len(keys))
	for i, key := range keys {
		if all[i] = (placed{key, key, places[key]}); all[i].place == 0 && len(order) > 0 {
			all[i].place = places[words.PathKey(key)]
		}
		// t2 comes before t10. Within a list the order is part of a fact's text, which stored citations quote.
		if !strings.Contains(path, "[") && strings.ContainsAny(key, "0123456789") {
			all[i].sortsAs = digitRun.ReplaceAllStringFunc(key, func(digits string) string { return fmt.Sprintf("%020s", digits) })
		}
	}
	slices.SortFunc(all, func(a, b placed) int {
		return cmp.Or(a.place-b.place, strings.Compare(a.sortsAs, b.sortsAs), strings.Compare(a.key, b.key))
	})
	arranged := make([]string, len(all))
	for i, p := range all {
		arranged[i] = p.key
	}
	return arranged
}

// Note records the order of an object's keys, unless Arrange gives it already.
func (w *Written) Note(path string, keys []string) {
	if len(keys) < 2 || slices.Equal(w.Arrange(path, keys), keys) {
		return
	}
	if w.Order == nil {
		w.Order = map[string][]string{}
	}
	w.Order[words.PathKey(path)] = keys
}

// followedBy puts the keys that a patch adds to the object at a path after those that it had, as they were written.
func (w Written) followedBy(patched Written, path string, base, patch map[string]any) Written {
	if patched.Order == nil {
		return w
	}
	w.Order = maps.Clone(w.Order)
	keys := w.Arrange(path, slices.Collect(maps.Keys(base)))
	for _, key := range patched.Arrange(path, slices.Collect(maps.Keys(patch))) {
		if _, had := base[key]; !had {
			keys = append(keys, key)
		}
		if inner, nested := patch[key].(map[string]any); nested {
			before, _ := base[key].(map[string]any)
			w = w.followedBy(patched, path+"."+key, before, inner)
		}
	}
	w.Note(path, keys)
	return w
}

// With returns w and the order of the facts in valid JSON that stands at a path, "" for a whole case.
// It refuses an object that gives a key twice, of which a decoder would keep the last without a word.
func (w Written) With(path, text string) (Written, error) {
	w.Order = maps.Clone(w.Order)
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err := w.scan(decoder, path, 0)
	return w, err
}

func (w *Written) scan(decoder *json.Decoder, path string, depth int) error {
	if depth > 2*MaxDepth {
		return errTooDeep
	}
	opening, err := decoder.Token()
	if err != nil || opening != json.Delim('{') && opening != json.Delim('[') {
		return err
	}
	var keys []string
	seen := map[string]bool{}
	for i := 0; decoder.More(); i++ {
		var within string
		if opening == json.Delim('[') {
			within = fmt.Sprintf("%s[%d]", path, i)
		} else {
			token, err := decoder.Token()
			if err != nil {
				return err
			}
			key, _ := token.(string)
			// The decoder reads a case's own keys, and an exhibit's, in any letter case.
			if path == "" || strings.HasPrefix(path, "evidence[") {
				key = strings.ToLower(key)
			}
			if within = strings.TrimPrefix(path+"."+words.Clip(key, MaxIDBytes), "."); seen[key] {
				return fmt.Errorf("the key %q is given twice: keep one", within)
			}
			seen[key], keys = true, append(keys, key)
		}
		if err := w.scan(decoder, within, depth+1); err != nil {
			return err
		}
	}
	if strings.HasPrefix(path, "facts") {
		w.Note(path, keys)
	}
	_, err = decoder.Token()
	return err
}
