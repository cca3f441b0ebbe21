package roles

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gavel/gavel/pkg/gate"
)

// mostOutputItems bounds an output's list that has no max, on servers that decode by grammar.
const mostOutputItems = 20

// outputsSchema asks for the playbook's typed outputs, and is nil when it has none.
func (s *sitting) outputsSchema() *jsonschema.Schema {
	schema := fieldsSchema(s.Book.Outputs)
	offerLocations(schema, s.view.DiffLines())
	return schema
}

func fieldsSchema(outputs map[string]gate.Field) *jsonschema.Schema {
	if len(outputs) == 0 {
		return nil
	}
	var fields []field
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		fields = append(fields, field{name, valueSchema(outputs[name])})
	}
	return object(fields...)
}

func valueSchema(declared gate.Field) *jsonschema.Schema {
	described := func(kind string) string { return strings.TrimSuffix(kind+": "+declared.Description, ": ") }
	switch declared.Type {
	case "number", "money":
		return &jsonschema.Schema{Type: "number", Description: described("number")}
	case "bool":
		return flag("")
	case "enum":
		return choice(declared.Values...)
	case "date":
		return text(described("date as YYYY-MM-DD"), len("YYYY-MM-DD"))
	case "object":
		return fieldsSchema(declared.Fields)
	case "list":
		most := mostOutputItems
		if declared.Max != nil {
			most = int(*declared.Max)
		}
		if declared.Of == nil {
			return list(text(described("text"), shortText), most)
		}
		return list(valueSchema(*declared.Of), most)
	default:
		return text(described("text"), longText)
	}
}

// readOutputs normalises each value, so that two rulings can be compared exactly.
func (s *sitting) readOutputs(values map[string]any, r *reading) map[string]any {
	outputs := parseOutputs(s.Book.Outputs, values, r)
	if lines := s.view.DiffLines(); lines != nil {
		checkLocations(outputs, lines, r)
	}
	return outputs
}

func parseOutputs(declared map[string]gate.Field, values map[string]any, r *reading) map[string]any {
	if len(declared) == 0 {
		return nil
	}
	outputs := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		value, err := declared[name].Parse(values[name])
		if err != nil {
			r.fault("outputs.%s: %v", name, err)
		}
		outputs[name] = value
	}
	return outputs
}

// describeOutput gives a line for the output and for each of its members that has a description.
func describeOutput(path string, declared gate.Field) (lines []string) {
	if declared.Description != "" {
		lines = append(lines, "Output "+path+": "+oneLine(declared.Description))
	}
	if declared.Of != nil {
		lines = append(lines, describeOutput(path, *declared.Of)...)
	}
	for _, name := range sortedKeys(declared.Fields) {
		lines = append(lines, describeOutput(path+"."+name, declared.Fields[name])...)
	}
	return lines
}
