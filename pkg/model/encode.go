package model

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gavel/gavel/internal/text/exactjson"
)

// encode writes a value that came from JSON, and so cannot fail, leaving <, > and & as they are.
func encode(value any) []byte { return appendJSON(nil, value) }

// appendJSON takes the common values itself, since a reply has dozens and an encoder for each is slow.
func appendJSON(out []byte, value any) []byte {
	switch v := value.(type) {
	case string:
		if !strings.ContainsFunc(v, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
			return append(append(append(out, '"'), v...), '"')
		}
	case bool:
		return strconv.AppendBool(out, v)
	case json.Number:
		return append(out, v...)
	}
	encoded, _ := exactjson.Marshal(value)
	return append(out, encoded...)
}

// appendSchema writes the keywords that a subset can hold. The library's own encoding takes longer than all the rest of a request.
func appendSchema(out []byte, s *jsonschema.Schema) []byte {
	if s.Not != nil {
		return append(out, "false"...)
	}
	out = append(out, '{')
	key := func(name string) {
		if out[len(out)-1] != '{' {
			out = append(out, ',')
		}
		out = append(appendJSON(out, name), ':')
	}
	put := func(name string, set bool, value any) {
		if set {
			key(name)
			out = appendJSON(out, value)
		}
	}
	put("type", s.Type != "", s.Type)
	put("type", len(s.Types) > 0, s.Types)
	if s.Properties != nil {
		key("properties")
		out = append(out, '{')
		for _, name := range s.PropertyOrder {
			key(name)
			out = appendSchema(out, s.Properties[name])
		}
		out = append(out, '}')
	}
	if s.Items != nil {
		key("items")
		out = appendSchema(out, s.Items)
	}
	put("description", s.Description != "", s.Description)
	if len(s.Enum) > 0 {
		key("enum")
		out = appendList(out, s.Enum, appendJSON)
	}
	for i, bound := range []*float64{s.Minimum, s.Maximum, s.ExclusiveMinimum, s.ExclusiveMaximum} {
		put([]string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}[i], bound != nil, bound)
	}
	for i, bound := range []*int{s.MinLength, s.MaxLength, s.MinItems, s.MaxItems} {
		put([]string{"minLength", "maxLength", "minItems", "maxItems"}[i], bound != nil, bound)
	}
	if len(s.Required) > 0 {
		key("required")
		out = appendList(out, s.Required, func(out []byte, name string) []byte { return appendJSON(out, name) })
	}
	if s.AdditionalProperties != nil {
		key("additionalProperties")
		out = appendSchema(out, s.AdditionalProperties)
	}
	if len(s.AnyOf) > 0 {
		key("anyOf")
		out = appendList(out, s.AnyOf, appendSchema)
	}
	return append(out, '}')
}

func appendList[T any](out []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	out = append(out, '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendItem(out, item)
	}
	return append(out, ']')
}
