package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"
	fastjson "github.com/segmentio/encoding/json"
)

const (
	maxDepth = 64
	// maxProblems keeps the note in a re-ask short.
	maxProblems = 5
)

// conform checks valid JSON against a schema and rewrites it in one spelling: declared order,
// declared enum values and no unknown properties. Errors never quote the reply, as they go back
// to the model. A schema validator quotes it, and cannot do the rewriting.
func conform(data []byte, schema *jsonschema.Schema) (json.RawMessage, error) {
	value, err := decodeValue(fastjson.NewTokenizer(data))
	if err != nil {
		return nil, err
	}
	var w conformer
	w.out.Grow(len(data))
	w.value(value, schema, "")
	if len(w.problems) > 0 {
		return nil, errors.New(strings.Join(w.problems, "; "))
	}
	return w.out.Bytes(), nil
}

// decodeValue reads the next value of valid JSON. It differs from Unmarshal in refusing a key with two values, where that takes the last.
func decodeValue(tokens *fastjson.Tokenizer) (any, error) {
	if !tokens.Next() {
		return nil, errMalformed
	}
	return decodeAt(tokens)
}

func decodeAt(tokens *fastjson.Tokenizer) (any, error) {
	switch opening := tokens.Delim; {
	case tokens.Depth > maxDepth:
		return nil, errors.New("the JSON is nested too deeply")
	case opening == '{' || opening == '[':
		return decodeMembers(tokens, opening == '{')
	case tokens.Value.String():
		return string(tokens.String()), nil
	case tokens.Value.Number():
		return json.Number(tokens.Value), nil
	case tokens.Value.Null():
		return nil, nil
	}
	return tokens.Value.True(), nil
}

func decodeMembers(tokens *fastjson.Tokenizer, keyed bool) (any, error) {
	object, list := map[string]any{}, []any{}
	for tokens.Next() && tokens.Delim != '}' && tokens.Delim != ']' {
		if tokens.Delim == ',' {
			continue
		}
		item, err := decodeAt(tokens)
		if err != nil {
			return nil, err
		}
		if !keyed {
			list = append(list, item)
			continue
		}
		name, _ := item.(string)
		tokens.Next() // The colon.
		if item, err = decodeValue(tokens); err != nil {
			return nil, err
		}
		if earlier, repeated := object[name]; repeated && !reflect.DeepEqual(earlier, item) {
			return nil, errors.New("a field is given twice with different values")
		}
		object[name] = item
	}
	if keyed {
		return object, tokens.Err
	}
	return list, tokens.Err
}

type conformer struct {
	out      bytes.Buffer
	problems []string
}

func (w *conformer) problem(path, format string, args ...any) {
	if len(w.problems) < maxProblems {
		w.problems = append(w.problems, cmp.Or(path, "the reply")+" "+fmt.Sprintf(format, args...))
	}
}

func (w *conformer) value(value any, s *jsonschema.Schema, path string) {
	if s == nil {
		s = &jsonschema.Schema{}
	}
	allowed := types(s)
	if number, isNumber := value.(json.Number); isNumber {
		value = w.number(number, s, path)
	} else if len(allowed) > 0 && !slices.Contains(allowed, typeOf(value)) {
		w.problem(path, "must be of type %s, not %s", strings.Join(allowed, " or "), typeOf(value))
		return
	}
	switch value := value.(type) {
	case map[string]any:
		w.object(value, s, path)
	case []any:
		w.array(value, s, path)
	default:
		if text, isText := value.(string); isText && s.MinLength != nil && utf8.RuneCountInString(text) < *s.MinLength {
			w.problem(path, "must have at least %d characters", *s.MinLength)
		}
		w.out.Write(appendJSON(w.out.AvailableBuffer(), w.declared(value, s, path)))
	}
}

func (w *conformer) object(object map[string]any, s *jsonschema.Schema, path string) {
	closed := isClosedObject(s)
	names := propertyNames(s)
	if !closed {
		names = slices.Sorted(maps.Keys(object))
	}
	for _, name := range s.Required {
		if _, present := object[name]; !present {
			w.problem(strings.TrimPrefix(path+"."+name, "."), "is missing")
		}
	}
	w.out.WriteByte('{')
	separator := ""
	for _, name := range names {
		value, present := object[name]
		if !present || (closed && value == nil && !slices.Contains(s.Required, name)) {
			continue
		}
		w.out.WriteString(separator)
		w.out.Write(append(appendJSON(w.out.AvailableBuffer(), name), ':'))
		separator = ","
		if closed {
			w.value(value, s.Properties[name], strings.TrimPrefix(path+"."+name, "."))
		} else {
			w.value(value, s.AdditionalProperties, path+".*")
		}
	}
	w.out.WriteByte('}')
}

func (w *conformer) array(items []any, s *jsonschema.Schema, path string) {
	if s.MinItems != nil && len(items) < *s.MinItems {
		w.problem(path, "must have at least %d items", *s.MinItems)
	}
	w.out.WriteByte('[')
	for i, item := range items {
		if i > 0 {
			w.out.WriteByte(',')
		}
		w.value(item, s.Items, fmt.Sprintf("%s[%d]", path, i))
	}
	w.out.WriteByte(']')
}

// number keeps the digits as written, except that an integer's 4.0 becomes 4, which Go can read.
func (w *conformer) number(number json.Number, s *jsonschema.Schema, path string) json.Number {
	size, err := number.Float64()
	_, exponent, _ := strings.Cut(strings.ToLower(number.String()), "e")
	// Exact arithmetic on a huge number would take unbounded time.
	if err != nil || len(number) > 100 || len(exponent) > 4 {
		w.problem(path, "is out of range")
		return number
	}
	if allowed := types(s); len(allowed) > 0 && !slices.Contains(allowed, "number") {
		exact, ok := new(big.Rat).SetString(number.String())
		if !slices.Contains(allowed, "integer") || !ok || !exact.IsInt() || !exact.Num().IsInt64() {
			w.problem(path, "must be of type %s", strings.Join(allowed, " or "))
			return number
		}
		number = json.Number(exact.Num().String())
	}
	switch {
	case s.Minimum != nil && size < *s.Minimum:
		w.problem(path, "must be at least %v", *s.Minimum)
	case s.Maximum != nil && size > *s.Maximum:
		w.problem(path, "must be at most %v", *s.Maximum)
	case s.ExclusiveMinimum != nil && size <= *s.ExclusiveMinimum:
		w.problem(path, "must be above %v", *s.ExclusiveMinimum)
	case s.ExclusiveMaximum != nil && size >= *s.ExclusiveMaximum:
		w.problem(path, "must be below %v", *s.ExclusiveMaximum)
	}
	return number
}

// declared returns an enum's own spelling of a value. Case is ignored unless it alone tells two apart.
func (w *conformer) declared(value any, s *jsonschema.Schema, path string) any {
	values := enum(s)
	if text, isText := value.(string); len(values) == 0 || isText && slices.Contains(values, any(text)) {
		return value
	}
	given := encode(value)
	if text, isText := value.(string); isText {
		given = encode(strings.TrimSpace(text))
	}
	var alike []any
	for _, candidate := range values {
		switch spelling := encode(candidate); {
		case bytes.Equal(spelling, encode(value)):
			return value
		case bytes.EqualFold(spelling, given):
			alike = append(alike, candidate)
		}
	}
	if len(alike) == 1 {
		return alike[0]
	}
	if s.Comment != PerCase {
		w.problem(path, "must be one of %s", clip(string(encode(values)), maxQuoted))
	}
	return value
}

func typeOf(value any) string {
	switch value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "boolean"
	}
	return "null"
}
