package draft

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	// A text fact is an enum if it has so few values that each comes up several times.
	mostChoices, leastRepeats = 12, 3
	mostSampled               = 100
)

// isLabel matches a value that reads as a category's name, and not as a person's, an address or a sentence.
var isLabel = regexp.MustCompile(`^(?:[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\d_ -]{0,31}|[A-Za-z][A-Za-z_]{0,31})$`).MatchString

// sample is the form of some cases. It is all that a model learns of them: no metadata, label or exhibit's text gets into it.
type sample struct {
	facts map[string]gate.Field
	// always has the facts that no case lacks.
	always   map[string]bool
	exhibits []string
}

func sampleOf(cases []ledger.Case) sample {
	s := sample{facts: map[string]gate.Field{}, always: map[string]bool{}}
	values, exhibits := map[string][]any{}, map[string]int{}
	for _, c := range cases {
		flatten("", c.Facts, values)
		for _, item := range c.Evidence {
			exhibits[item.ID]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values))[:min(len(values), mostSampled)] {
		s.facts[name], s.always[name] = fieldOf(values[name]), len(values[name]) == len(cases)
	}
	s.exhibits = slices.Sorted(maps.Keys(exhibits))
	slices.SortStableFunc(s.exhibits, func(a, b string) int { return exhibits[b] - exhibits[a] })
	s.exhibits = s.exhibits[:min(len(s.exhibits), 2*mostChoices)]
	return s
}

func flatten(parent string, facts map[string]any, into map[string][]any) {
	for name, value := range facts {
		if members, nested := value.(map[string]any); nested {
			flatten(parent+name+".", members, into)
		} else if value != nil && strings.TrimSpace(fmt.Sprint(value)) != "" {
			into[parent+name] = append(into[parent+name], value)
		}
	}
}

// fieldOf gives the narrowest type under which the gate would take all of the values.
func fieldOf(values []any) gate.Field {
	if _, isList := values[0].([]any); isList {
		field := gate.Field{Type: "list"}
		if first, _ := values[0].([]any); len(first) > 0 {
			if _, isObject := first[0].(map[string]any); isObject {
				field.Of = &gate.Field{Type: "object"}
			}
		}
		return field
	}
	for _, kind := range []string{"number", "bool", "date"} {
		field := gate.Field{Type: kind}
		if !slices.ContainsFunc(values, func(value any) bool { _, err := field.Parse(value); return err != nil }) {
			return field
		}
	}
	choices := map[string]bool{}
	for _, value := range values {
		if _, isNumber := value.(json.Number); isNumber || !isLabel(fmt.Sprint(value)) {
			return gate.Field{Type: "string"}
		}
		choices[strings.ReplaceAll(strings.ToLower(fmt.Sprint(value)), " ", "_")] = true
	}
	field := gate.Field{Type: "enum", Values: slices.Sorted(maps.Keys(choices))}
	if len(choices) > mostChoices || len(choices)*leastRepeats > len(values) || field.Validate() != nil {
		return gate.Field{Type: "string"}
	}
	return field
}
