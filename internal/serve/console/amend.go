package console

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/gate"
)

// formSchema is as much of JSON Schema as the gate's form uses.
type formSchema struct {
	Type, Format, Description, Const string
	Enum, Required                   []string
	Properties                       map[string]formSchema
	Items, Contains                  *formSchema
	AnyOf, AllOf                     []formSchema
}

func (s formSchema) declared() gate.Field {
	f := gate.Field{Type: s.Type, Description: s.Description, Values: s.Enum}
	switch {
	case len(s.Enum) > 0:
		f.Type = "enum"
	case s.Format == "date":
		f.Type = "date"
	case s.Type == "boolean":
		f.Type = "bool"
	case s.Type == "array":
		f.Type = "list"
	}
	return f
}

// amendFields is the gate's form, and a field for whatever else a judge or a reviewer asked for.
func (d *dossier) amendFields() (fields []field) {
	var form formSchema
	_ = json.Unmarshal(d.Result.Form, &form) // Only the gate gives one.
	facts, exhibits := form.Properties["facts"], form.Properties["evidence"]
	for _, path := range slices.Sorted(maps.Keys(facts.Properties)) {
		f := fieldOf(factPrefix, path, facts.Properties[path].declared())
		// A required fact is missing or malformed. The others are part of a broken rule, and one is to be corrected.
		value := plain(d.view().Fact(path))
		if f.Required = slices.Contains(facts.Required, path); !f.Required {
			f.Value = value
		} else if value != "" {
			f.note("It was given as: " + words.Clip(value, 100))
		}
		fields = append(fields, f)
	}
	if exhibits.Items != nil {
		for _, item := range exhibits.Items.AnyOf {
			id := item.Properties["id"].Const
			f := exhibitField(id, item.Properties["text"].Description)
			f.Required = slices.ContainsFunc(exhibits.AllOf, func(need formSchema) bool {
				return need.Contains != nil && need.Contains.Properties["id"].Const == id
			})
			fields = append(fields, f)
		}
	}
	for i, asked := range d.Result.Missing {
		f := d.askedField(asked, i)
		if !slices.ContainsFunc(fields, func(have field) bool { return have.Name == f.Name || have.Name == factPrefix+asked }) {
			fields = append(fields, f)
		}
	}
	return fields
}

// askedField takes the answer to a request in words as a new exhibit.
func (d *dossier) askedField(asked string, place int) field {
	if id, isEvidence := strings.CutPrefix(asked, evidencePrefix); isEvidence {
		return exhibitField(id, "")
	}
	if words.IsPath(asked) {
		return fieldOf(factPrefix, asked, gate.Field{})
	}
	id := fmt.Sprintf("answer-%d-%d", d.Seen(), place+1)
	return field{Name: evidencePrefix + id, Label: capital(asked), Help: "Goes on record as evidence:" + id + ".", Kind: "long"}
}
