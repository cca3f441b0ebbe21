package roles

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/model"
)

// A model of under two billion parameters misquotes, copies a JSON skeleton word
// for word, fills every list to its limit, and cites the first sources in sight
// unless it has said something about the case first. This file asks it for less.

const (
	smallList   = 2
	smallPolicy = 4
	// leastSentence keeps a decision or an objection from being one word.
	leastSentence = 24
)

// fewClauses drops from the sources shown all clauses but the best matches and those that the debate rests on.
func (s *sitting) fewClauses(keep []string) []evidence.Source {
	// A playbook's question matches the policy's title, and a small model's own words lead astray.
	query := s.Case.Question + "\n" + strings.Join(s.Ledger.Disputed, "\n")
	for _, source := range s.shown {
		if !isClause(source) {
			query += "\n" + source.Text
		}
	}
	best := slices.DeleteFunc(s.sources.Search(query, len(s.shown)), func(source evidence.Source) bool { return !isClause(source) })
	keep = append(idsOf(firstOf(best, smallPolicy)), keep...)
	if len(best) == 0 {
		return s.shown
	}
	return slices.DeleteFunc(slices.Clone(s.shown), func(source evidence.Source) bool {
		return isClause(source) && !slices.Contains(keep, source.ID)
	})
}

func forSmallModel(schema *jsonschema.Schema) *jsonschema.Schema {
	small := schema.CloneSchemas()
	shrink(small)
	return small
}

func shrink(schema *jsonschema.Schema) {
	if i := slices.Index(schema.PropertyOrder, "summary"); i > 0 {
		schema.PropertyOrder = append([]string{"summary"}, slices.Delete(slices.Clone(schema.PropertyOrder), i, i+1)...)
	}
	if schema.MaxLength != nil {
		schema.MaxLength = new(min(*schema.MaxLength, shortText))
	}
	// A list about issues or fields has one entry for each, however many.
	if schema.Items != nil && schema.Items.Properties["issue"] == nil && schema.Items.Properties["field"] == nil {
		schema.MaxItems = new(min(*schema.MaxItems, smallList))
	}
	for name, property := range schema.Properties {
		switch {
		case name == "outputs" || name == "calls":
		case name == "criteria":
			// Its keys are the playbook's, and mean nothing here.
			for _, criterion := range property.Properties {
				shrink(criterion)
			}
		case name == "quote" && schema.Properties["source"] != nil:
			schema.Properties[name] = &jsonschema.Schema{Type: "string", Enum: []any{""}, Comment: model.PerCase}
		default:
			shrink(property)
		}
	}
	askForSentences(schema.Properties)
	if schema.Items != nil {
		shrink(schema.Items)
	}
}

func askForSentences(fields map[string]*jsonschema.Schema) {
	for _, name := range []string{"decision", "artefact", "point", "opinion", "restatement", "plan", "questions"} {
		if field := fields[name]; field != nil {
			cmp.Or(field.Items, field).MinLength = new(leastSentence)
		}
	}
	// Red's second objection is nearly always its first again.
	if issues := fields["issues"]; issues != nil && issues.Items.Properties["claim"] != nil {
		issues.MaxItems, issues.Items.Properties["claim"].MinLength = new(1), new(leastSentence)
	}
}

// guideTo says in prose what each field is for. It relies on the server to hold the model to the schema.
func guideTo(schema *jsonschema.Schema) string {
	var sentences []string
	var describe func(name string, schema *jsonschema.Schema)
	describe = func(name string, schema *jsonschema.Schema) {
		switch {
		case name == "citations":
			sentences = append(sentences, "In citations, give the sources for that.")
		case schema.Items != nil:
			describe(name, schema.Items)
		case schema.Type == "object":
			for _, field := range schema.PropertyOrder {
				describe(field, schema.Properties[field])
			}
		case len(schema.Enum) > 0 && schema.Comment != model.PerCase:
			sentences = append(sentences, fmt.Sprintf("In %s, choose %s.", name, strings.ReplaceAll(shapeOf(schema), `"`, "")))
		case schema.Description == "" || len(schema.Enum) > 0:
		case schema.Type == "boolean":
			sentences = append(sentences, fmt.Sprintf("Set %s to true %s.", name, schema.Description))
		default:
			sentences = append(sentences, fmt.Sprintf("In %s, give %s.", name, strings.TrimSuffix(schema.Description, ".")))
		}
	}
	describe("", schema)
	var distinct []string
	for _, sentence := range sentences {
		if !slices.Contains(distinct, sentence) {
			distinct = append(distinct, sentence)
		}
	}
	return strings.Join(distinct, " ")
}
