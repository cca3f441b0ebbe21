package roles

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/model"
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
	for _, name := range sortedKeys(outputs) {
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
	for _, name := range sortedKeys(declared) {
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

// An output with a file and a line is a citation of a diff, and is checked as one.

// offerLocations lists the diff's files and lines wherever a schema asks for both.
func offerLocations(schema *jsonschema.Schema, lines caseview.Lines) {
	if schema == nil || len(lines) == 0 {
		return
	}
	offerLocations(schema.Items, lines)
	for _, property := range schema.Properties {
		offerLocations(property, lines)
	}
	if schema.Properties["file"] == nil || schema.Properties["line"] == nil {
		return
	}
	line := &jsonschema.Schema{Type: "integer", Description: "the number in front of the line", Comment: model.PerCase}
	if numbers := slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(lines))...)))); len(numbers) <= mostIDs {
		for _, n := range numbers {
			line.Enum = append(line.Enum, n)
		}
	}
	schema.Properties["file"], schema.Properties["line"] = idOf("a file of the diff", sortedKeys(lines)), line
}

// checkLocations faults each file and line in a value that the diff does not show.
func checkLocations(value any, lines caseview.Lines, r *reading) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			checkLocations(item, lines, r)
		}
	case map[string]any:
		for _, name := range sortedKeys(v) {
			checkLocations(v[name], lines, r)
		}
		file, located := v["file"].(string)
		if !located || v["line"] == nil {
			return
		}
		if lines[file] == nil {
			file = strings.TrimPrefix(strings.TrimPrefix(file, "b/"), "./")
		}
		if n, err := strconv.Atoi(fmt.Sprint(v["line"])); err != nil || !slices.Contains(lines[file], n) {
			r.fault("the diff shows no line %v of %s: use a file and number that stand in front of one of its lines", v["line"], clean(file, shortText))
		}
		v["file"] = file
	}
}
