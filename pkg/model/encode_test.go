package model

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"pgregory.net/rapid"
)

func anySchema(t *rapid.T, depth int) *jsonschema.Schema {
	s := &jsonschema.Schema{Description: rapid.String().Draw(t, "description")}
	switch s.Type = rapid.SampledFrom([]string{"string", "integer", "array", "object"}[:min(4, 2+depth)]).Draw(t, "type"); s.Type {
	case "string":
		s.MaxLength = rapid.Ptr(rapid.IntRange(0, 3000), true).Draw(t, "length")
		for _, value := range rapid.SliceOfN(rapid.String(), 0, 2).Draw(t, "enum") {
			s.Enum = append(s.Enum, value)
		}
	case "integer":
		s.Minimum, s.ExclusiveMaximum = new(-1.5), new(1e21)
	case "array":
		s.Items, s.MinItems = anySchema(t, depth-1), new(0)
	default:
		s.Properties = map[string]*jsonschema.Schema{}
		for i, name := range rapid.SliceOfNDistinct(rapid.String(), 0, 3, rapid.ID).Draw(t, "names") {
			if s.Properties[name] = anySchema(t, depth-1); i != 1 {
				s.Required = append(s.Required, name)
			}
		}
	}
	return s
}

func TestSchemaIsWrittenAsTheLibraryWritesIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent := subset{bounds: rapid.Bool().Draw(t, "bounds"), perCase: true}.of(anySchema(t, 4))
		library, err := json.Marshal(sent)
		var got, want any
		if err != nil || json.Unmarshal(library, &want) != nil || json.Unmarshal(appendSchema(nil, sent), &got) != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %s, want %s (%v)", appendSchema(nil, sent), library, err)
		}
	})
}
