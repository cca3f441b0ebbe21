package gate

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
)

type schema = map[string]any

// form is a JSON Schema for the amendment that the problems call for. A missing
// or malformed field is required. The fields of a broken rule are only offered,
// since correcting any one of them may be enough.
func (in *inspection) form() json.RawMessage {
	facts, evidence := schema{}, schema{}
	for _, problem := range in.report.Problems {
		for _, path := range problem.Fields {
			if id, ok := strings.CutPrefix(path, evidencePrefix); ok {
				evidence[id] = in.evidenceSchema(id)
			} else if f := in.byPath[path]; f != nil {
				facts[path] = f.schema()
			} else {
				facts[path] = schema{}
			}
		}
	}
	properties, required := schema{}, []string{}
	if len(facts) > 0 {
		needed := in.demanded(facts, "")
		properties["facts"] = schema{"type": "object", "properties": facts, "required": needed}
		if len(needed) > 0 {
			required = append(required, "facts")
		}
	}
	if len(evidence) > 0 {
		var items, needed []any
		for _, id := range slices.Sorted(maps.Keys(evidence)) {
			items = append(items, evidence[id])
		}
		for _, id := range in.demanded(evidence, evidencePrefix) {
			needed = append(needed, schema{"contains": schema{"properties": schema{"id": schema{"const": id}}}})
		}
		list := schema{"type": "array", "items": schema{"anyOf": items}}
		if properties["evidence"] = list; len(needed) > 0 {
			list["allOf"], required = needed, append(required, "evidence")
		}
	}
	// Compile has made sure that the bounds are finite, so nothing here can fail to encode.
	encoded, _ := json.Marshal(schema{
		"$schema": "https://json-schema.org/draft/2020-12/schema",
		"type":    "object", "properties": properties, "required": required, "minProperties": 1,
	})
	return encoded
}

func (in *inspection) demanded(offered schema, prefix string) []string {
	names := []string{}
	for _, name := range slices.Sorted(maps.Keys(offered)) {
		if in.faulty[prefix+name] {
			names = append(names, name)
		}
	}
	return names
}

func (g *Gate) evidenceSchema(id string) schema {
	text := Field{Type: typeString}
	if i := slices.IndexFunc(g.needs, func(n need) bool { return n.ID == id }); i >= 0 {
		text.Description = g.needs[i].Description
	}
	return schema{
		"type": "object", "required": []string{"id", "text"},
		"properties": schema{"id": schema{"const": id}, "text": text.schema()},
	}
}

// schema describes the field's normal form.
func (f Field) schema() schema {
	var s schema
	lower, upper := "minimum", "maximum"
	switch f.Type {
	case typeNumber, typeMoney:
		s = schema{"type": "number"}
	case typeDate:
		s = schema{"type": "string", "format": "date"}
	case typeBool:
		s = schema{"type": "boolean"}
	case typeEnum:
		s = schema{"type": "string", "enum": f.Values}
	case typeList:
		s = schema{"type": "array", "items": f.item().schema(), "minItems": 1}
		lower, upper = "minItems", "maxItems"
	case typeObject:
		properties, required := schema{}, []string{}
		for _, name := range slices.Sorted(maps.Keys(f.Fields)) {
			if properties[name] = f.Fields[name].schema(); f.Fields[name].Default == nil {
				required = append(required, name)
			}
		}
		s = schema{"type": "object", "properties": properties, "required": required}
	default:
		s = schema{"type": "string", "minLength": 1}
	}
	if f.Description != "" {
		s["description"] = f.Description
	}
	if f.Min != nil {
		s[lower] = *f.Min
	}
	if f.Max != nil {
		s[upper] = *f.Max
	}
	return s
}

// JoinForms returns one form that asks for all that the given ones do. Empty ones are passed over.
func JoinForms(forms ...json.RawMessage) json.RawMessage {
	var joined any
	for _, form := range forms {
		var one any
		if json.Unmarshal(form, &one) == nil {
			joined = joinSchemas(joined, one)
		}
	}
	if joined == nil {
		return nil
	}
	encoded, _ := json.Marshal(joined) // It was decoded from JSON.
	return encoded
}

func joinSchemas(into, from any) any {
	switch into := into.(type) {
	case nil:
		return from
	case schema:
		members, _ := from.(schema)
		for key, member := range members {
			into[key] = joinSchemas(into[key], member)
		}
	case []any:
		items, _ := from.([]any)
		for _, item := range items {
			if !slices.ContainsFunc(into, func(have any) bool { return reflect.DeepEqual(have, item) }) {
				into = append(into, item)
			}
		}
		return into
	}
	return into
}
