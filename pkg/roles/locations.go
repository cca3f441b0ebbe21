package roles

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/model"
)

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
	schema.Properties["file"], schema.Properties["line"] = idOf("a file of the diff", slices.Sorted(maps.Keys(lines))), line
}

// checkLocations faults each file and line in a value that the diff does not show.
func checkLocations(value any, lines caseview.Lines, r *reading) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			checkLocations(item, lines, r)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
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
