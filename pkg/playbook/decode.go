package playbook

import (
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/rules"
)

var (
	secretKeys = []string{"apikey", "key", "token", "secret", "password", "authorization"}
	// choiceKeys take no lone string: "refund, deny" would become a single choice.
	choiceKeys = []string{"outcomes", "values"}
)

// decode sets target from a node, by the json tags of its type. It notes each
// key's line, and leaves alone what the YAML leaves out. No message repeats a
// value, since a misplaced one may be a secret. The YAML library's own decoder will
// not do: it reads the text 3.10 as 3.1 and the whole number 2.7 as 2, and stops at the first fault.
func (s *source) decode(n *node, target reflect.Value, path keyPath) {
	if n.kind == nullNode {
		return
	}
	switch target.Kind() {
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		s.decode(n, target.Elem(), path)
	case reflect.Interface:
		target.Set(reflect.ValueOf(n.untyped()))
	case reflect.Struct:
		s.decodeStruct(n, target, path)
	case reflect.Map:
		s.decodeMap(n, target, path)
	case reflect.Slice:
		s.decodeList(n, target, path)
	default:
		if wanted := setScalar(n, target); wanted != "" {
			s.fail(path, "it must be %s", wanted)
		}
	}
}

func (s *source) decodeStruct(n *node, target reflect.Value, path keyPath) {
	fields := map[string][]int{}
	for _, field := range reflect.VisibleFields(target.Type()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			fields[key] = field.Index
		}
	}
	known := slices.Sorted(maps.Keys(fields))
	switch {
	case n.kind == mappingNode:
	case target.Type() == reflect.TypeFor[gate.Field]():
		s.fail(path, "a field is written like {type: string}")
		return
	default:
		s.fail(path, "expected key: value pairs, with keys from %s", strings.Join(known, ", "))
		return
	}
	for _, e := range n.entries {
		s.lines[path.to(e.key).id()] = e.line
		parent, child, dotted := strings.Cut(e.key, ".")
		switch index, ok := fields[e.key]; {
		case ok && e.value.kind == mappingNode && slices.Contains(choiceKeys, e.key) && fields["meanings"] != nil:
			s.decode(e.value.keys(), target.FieldByIndex(index), path.to(e.key))
			s.decode(e.value, target.FieldByIndex(fields["meanings"]), path.to(e.key))
		case ok:
			s.decode(e.value, target.FieldByIndex(index), path.to(e.key))
		case slices.Contains(secretKeys, strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(e.key))):
			s.fail(path.to(e.key), "a playbook is stored and shared, so it never holds a secret: "+
				"put the key in an environment variable, and name that variable in the model's api_key_env")
		case e.key != strings.TrimSpace(e.key):
			s.failAt(e.line, "the key has a no-break or full-width space beside it: indent with ordinary spaces")
		case e.value.kind == nullNode && strings.Contains(e.key, " "):
			s.failAt(e.line, "inside {…} a comma starts the next key: put text that holds one in quotes")
		case dotted && slices.Contains(known, parent):
			s.fail(path.to(e.key), "unknown key; indent %s under %s", child, parent)
		default:
			closest, _ := words.Nearest(e.key, known)
			s.fail(path.to(e.key), "unknown key; the nearest known key is %s", closest)
		}
	}
}

func (s *source) decodeMap(n *node, target reflect.Value, path keyPath) {
	if n.kind != mappingNode && target.Type() == reflect.TypeFor[rules.Statements]() {
		n = &node{kind: mappingNode, entries: []entry{{"true", n.line, n}}}
	}
	if n.kind != mappingNode {
		s.fail(path, "expected name: value pairs")
		return
	}
	for _, e := range n.entries {
		s.lines[path.to(e.key).id()] = e.line
		if target.IsNil() {
			target.Set(reflect.MakeMap(target.Type()))
		}
		key, value := reflect.ValueOf(e.key).Convert(target.Type().Key()), reflect.New(target.Type().Elem()).Elem()
		if preset := target.MapIndex(key); preset.IsValid() {
			value.Set(preset)
		}
		s.decode(e.value, value, path.to(e.key))
		target.SetMapIndex(key, value)
	}
}

func (s *source) decodeList(n *node, target reflect.Value, path keyPath) {
	items := n.items
	switch {
	case n.kind == listNode:
	case n.kind == scalarNode && target.Type().Elem().Kind() == reflect.String && !slices.Contains(choiceKeys, path[len(path)-1]):
		items = []*node{n}
	default:
		s.fail(path, "it must be a list: [a, b], or one item a line after a dash")
	}
	for i, item := range items {
		at, value := path.to(strconv.Itoa(i)), reflect.New(target.Type().Elem()).Elem()
		s.lines[at.id()] = item.line
		if item.kind == nullNode {
			s.fail(at, "the item is empty; the word null needs quotes")
		}
		s.decode(item, value, at)
		target.Set(reflect.Append(target, value))
	}
}

// setScalar returns what the node should have been, or "" when it fits.
func setScalar(n *node, target reflect.Value) (wanted string) {
	switch {
	case target.Type() == reflect.TypeFor[time.Duration]():
		d, err := time.ParseDuration(strings.ReplaceAll(n.text, " ", ""))
		if err != nil {
			return "a duration with its unit, such as 90s or 5m"
		}
		target.SetInt(int64(d))
	case target.Kind() == reflect.String:
		if n.kind != scalarNode {
			return `text; text that holds ": " or starts with a bracket needs quotes`
		}
		target.SetString(strings.TrimSpace(n.text))
	case target.Kind() == reflect.Bool:
		value, err := gate.Field{Type: "bool"}.Parse(n.text)
		if err != nil {
			return "true or false"
		}
		target.Set(reflect.ValueOf(value))
	default:
		f, err := strconv.ParseFloat(strings.ReplaceAll(n.text, "_", ""), 64)
		switch {
		case target.CanInt() && (err != nil || f != math.Trunc(f) || math.Abs(f) > 1<<53):
			return "a whole number, such as 12000"
		case target.CanInt():
			target.SetInt(int64(f))
		case err != nil || math.IsNaN(f) || math.IsInf(f, 0):
			return "a number, such as 0.5"
		default:
			target.SetFloat(f)
		}
	}
	return ""
}

// keys lists a mapping's keys.
func (n *node) keys() *node {
	list := &node{kind: listNode, line: n.line}
	for _, e := range n.entries {
		list.items = append(list.items, &node{kind: scalarNode, line: e.line, text: e.key})
	}
	return list
}

// untyped gives a default as JSON would. Anything but a plain number stays
// text, for its field's type to read.
func (n *node) untyped() any {
	switch n.kind {
	case nullNode:
		return nil
	case listNode:
		items := make([]any, len(n.items))
		for i, item := range n.items {
			items[i] = item.untyped()
		}
		return items
	case mappingNode:
		members := make(map[string]any, len(n.entries))
		for _, e := range n.entries {
			members[e.key] = e.value.untyped()
		}
		return members
	}
	switch {
	case n.typed && (n.text == "true" || n.text == "false"):
		return n.text == "true"
	case n.typed && json.Valid([]byte(n.text)):
		return json.Number(n.text)
	}
	return n.text
}
