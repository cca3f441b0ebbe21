package model

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// At this many repetitions llama.cpp drops the whole grammar.
const grammarRepeatLimit = 2000

var noOthers = &jsonschema.Schema{Not: &jsonschema.Schema{}}

// subset cuts a schema down to what an endpoint accepts.
type subset struct {
	bounds, perCase bool
}

func (u subset) of(full *jsonschema.Schema) *jsonschema.Schema {
	sent := &jsonschema.Schema{Type: full.Type, Types: full.Types, Description: full.Description}
	if values := enum(full); len(values) > 0 && (u.perCase || full.Comment != PerCase) {
		sent.Enum = values
		if !u.bounds && slices.ContainsFunc(values, needsEscape) {
			// OpenAI's strict mode rejects such a literal. Replies are still checked against the list.
			sent.Enum, sent.Description = nil, strings.TrimSpace(full.Description+" One of "+string(encode(values)))
		}
	}
	if full.Items != nil {
		sent.Items = u.of(full.Items)
	}
	if isClosedObject(full) {
		// Strict modes want every property required, so an optional one may be null instead.
		sent.PropertyOrder = propertyNames(full)
		sent.Required = sent.PropertyOrder
		sent.Properties = map[string]*jsonschema.Schema{}
		sent.AdditionalProperties = noOthers
		for name, property := range full.Properties {
			sent.Properties[name] = u.of(property)
			if !slices.Contains(full.Required, name) {
				sent.Properties[name] = orNull(sent.Properties[name])
			}
		}
	} else if full.AdditionalProperties != nil {
		sent.AdditionalProperties = u.of(full.AdditionalProperties)
	}
	if u.bounds {
		sent.MinLength, sent.MaxLength = repeats(full.MinLength), repeats(full.MaxLength)
		sent.MinItems, sent.MaxItems = repeats(full.MinItems), repeats(full.MaxItems)
		if slices.Contains(types(full), "integer") {
			sent.Minimum, sent.Maximum = full.Minimum, full.Maximum
			sent.ExclusiveMinimum, sent.ExclusiveMaximum = full.ExclusiveMinimum, full.ExclusiveMaximum
		}
	}
	return sent
}

func needsEscape(value any) bool {
	text, _ := value.(string)
	return strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' })
}

func repeats(count *int) *int {
	if count == nil || *count >= grammarRepeatLimit {
		return nil
	}
	return count
}

func orNull(s *jsonschema.Schema) *jsonschema.Schema {
	switch allowed := types(s); {
	case len(s.Enum) > 0:
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{s, {Type: "null"}}}
	case len(allowed) > 0 && !slices.Contains(allowed, "null"):
		s.Type, s.Types = "", append(slices.Clone(allowed), "null")
	}
	return s
}

func types(s *jsonschema.Schema) []string {
	if s.Type != "" {
		return []string{s.Type}
	}
	return s.Types
}

func enum(s *jsonschema.Schema) []any {
	if s.Const != nil {
		return []any{*s.Const}
	}
	return s.Enum
}

// isClosedObject tells a record, whose properties are listed, from a map.
func isClosedObject(s *jsonschema.Schema) bool {
	return s.Properties != nil || (s.AdditionalProperties != nil && s.AdditionalProperties.Not != nil)
}

// propertyNames lists properties in the order that a model should write them.
func propertyNames(s *jsonschema.Schema) []string {
	if len(s.PropertyOrder) == len(s.Properties) && !slices.ContainsFunc(s.PropertyOrder, func(name string) bool { return s.Properties[name] == nil }) {
		return s.PropertyOrder
	}
	names := []string{}
	for _, name := range slices.Concat(s.PropertyOrder, slices.Sorted(maps.Keys(s.Properties))) {
		if s.Properties[name] != nil && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func anyNode(s *jsonschema.Schema, matches func(*jsonschema.Schema) bool) bool {
	if s == nil {
		return false
	}
	for _, property := range s.Properties {
		if anyNode(property, matches) {
			return true
		}
	}
	return matches(s) || anyNode(s.Items, matches) || (!isClosedObject(s) && anyNode(s.AdditionalProperties, matches))
}

// isStrict reports whether a strict mode can express the schema: it has no map and no untyped value.
func isStrict(s *jsonschema.Schema) bool {
	return !anyNode(s, func(node *jsonschema.Schema) bool {
		allowed := types(node)
		return len(allowed) == 0 || (slices.Contains(allowed, "object") && !isClosedObject(node))
	})
}

// checkSchema refuses what would otherwise go unchecked in replies.
func checkSchema(s *jsonschema.Schema) error {
	if s == nil || s.Type != "object" {
		return errors.New("the reply schema must have the type object")
	}
	if anyNode(s, func(node *jsonschema.Schema) bool {
		return node.Ref != "" || len(node.AnyOf)+len(node.OneOf)+len(node.AllOf) > 0
	}) {
		return errors.New("the reply schema cannot use $ref, anyOf, oneOf or allOf")
	}
	return nil
}
