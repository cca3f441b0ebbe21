package console

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
)

// The prefixes of fields' names. What follows is a fact's path, an exhibit's id, or an output's or a finding's name.
const (
	factPrefix     = "facts."
	evidencePrefix = "evidence."
	outputPrefix   = "outputs."
	findingPrefix  = "findings."
)

// field is one input of a form. Its value goes to the gate as text, as a spreadsheet's cell does.
type field struct {
	Name, Label, Help string
	// Kind is text, number, date, long or choice.
	Kind         string
	Choices      []string
	Required     bool
	Value, Error string
}

// ID is unique in a page, whatever the name holds.
func (f field) ID() string { return "field-" + ledger.Hash([]byte(f.Name))[:8] }

func (f *field) note(text string) {
	if f.Help != "" {
		text = strings.TrimSuffix(f.Help, ".") + ". " + text
	}
	f.Help = text
}

// need makes the field required, or says when it is.
func (f *field) need(when string) {
	if f.Required = when == ""; !f.Required {
		f.note("Needed when " + gate.Words(when) + ".")
	}
}

func fieldOf(prefix, path string, declared gate.Field) field {
	f := field{Name: prefix + path, Label: label(path), Help: declared.Description, Kind: "text"}
	switch declared.Type {
	case "number", "money":
		f.Kind = "number"
	case "date":
		f.Kind = "date"
	case "bool":
		f.Kind, f.Choices = "choice", []string{"true", "false"}
	case "enum":
		f.Kind, f.Choices = "choice", declared.Values
	case "list":
		f.Kind = "long"
		f.note("One item a line, or a JSON list.")
	case "object":
		f.Kind = "long"
		f.note("A JSON object.")
	}
	return f
}

func exhibitField(id, help string) field {
	return field{Name: evidencePrefix + id, Label: "Evidence: " + id, Help: help, Kind: "long"}
}

// factFields gives each member of an object a field of its own. when holds the conditions of the objects around them.
func factFields(under string, declared map[string]gate.Field, hard bool, when ...string) (fields []field) {
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		d, when := declared[name], when
		if d.When != "" {
			when = append(slices.Clone(when), "("+d.When+"\n)") // The line ends any comment.
		}
		if len(d.Fields) > 0 {
			fields = append(fields, factFields(under+name+".", d.Fields, hard && d.Default == nil, when...)...)
			continue
		}
		f := fieldOf(factPrefix, under+name, d)
		if d.Default != nil {
			f.note("Default: " + plain(d.Default))
		} else if hard {
			f.need(strings.Join(when, " && "))
		}
		fields = append(fields, f)
	}
	return fields
}

// text returns what was typed in a field. Browsers send line breaks as CRLF.
func (v *visit) text(name string) string { return tidy(v.PostForm.Get(name)) }

func tidy(typed string) string { return strings.TrimSpace(strings.ReplaceAll(typed, "\r\n", "\n")) }

func (v *visit) lines(name string) (lines []string) {
	for line := range strings.Lines(v.text(name)) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// fill puts back what was typed in a form that is shown again, with any fault beside its field.
func (v *visit) fill(fields []field) []field {
	refusal := cmp.Or(v.Refusal, &actions.Refusal{})
	for i := range fields {
		f := &fields[i]
		if v.PostForm.Has(f.Name) {
			f.Value = v.PostForm.Get(f.Name)
		}
		for _, fault := range refusal.Faults {
			if fault.Field == f.Name {
				f.Error = capital(fault.Message)
			}
		}
	}
	return fields
}

// Exhibits returns the further evidence that was typed, and then one empty item.
func (v *visit) Exhibits() []ledger.Evidence { return append(v.exhibits(), ledger.Evidence{}) }

func (v *visit) exhibits() (items []ledger.Evidence) {
	ids, texts := v.PostForm["exhibit-id"], v.PostForm["exhibit-text"]
	for i := range min(len(ids), len(texts)) {
		if text := tidy(texts[i]); text != "" {
			items = append(items, ledger.Evidence{ID: tidy(ids[i]), Text: text})
		}
	}
	return items
}

// entered reads the facts and evidence of a form. A field that is empty, or as it was offered, is left out.
func (v *visit) entered(fields []field) ledger.Amendment {
	entered := ledger.Amendment{Facts: map[string]any{}}
	for _, f := range fields {
		value := v.text(f.Name)
		if value == "" || value == f.Value {
			continue
		}
		if path, isFact := strings.CutPrefix(f.Name, factPrefix); isFact {
			entered.Facts[path] = value
		} else if id, isEvidence := strings.CutPrefix(f.Name, evidencePrefix); isEvidence {
			entered.Evidence = append(entered.Evidence, ledger.Evidence{ID: id, Text: value})
		}
	}
	entered.Evidence = v.withFiles(append(entered.Evidence, v.exhibits()...))
	return entered
}
