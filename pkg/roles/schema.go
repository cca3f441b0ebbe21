package roles

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gavel/gavel/pkg/model"
)

// Lengths in characters. They steer servers that decode by grammar, and bound what enters the ledger.
const (
	shortText    = 300
	longText     = 600
	decisionText = 1200
)

// mostIDs is the largest enum that every provider takes.
const mostIDs = 250

type field struct {
	name   string
	schema *jsonschema.Schema
}

// nothing is shared, since a schema is large and a waiting call holds dozens.
var nothing = &jsonschema.Schema{Not: &jsonschema.Schema{}}

// object keeps its fields in order, since models write in that order and
// reasons must come before conclusions. A field with no schema is left out.
func object(fields ...field) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "object", Properties: make(map[string]*jsonschema.Schema, len(fields)), AdditionalProperties: nothing}
	for _, f := range fields {
		if f.schema != nil {
			schema.Properties[f.name] = f.schema
			schema.PropertyOrder = append(schema.PropertyOrder, f.name)
		}
	}
	schema.Required = slices.Clone(schema.PropertyOrder)
	return schema
}

func text(description string, length int) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Description: description, MaxLength: &length}
}

func flag(description string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "boolean", Description: description}
}

func choice(values ...string) *jsonschema.Schema {
	if len(values) == 0 {
		return nil
	}
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, value)
	}
	return schema
}

func idOf(description string, ids []string) *jsonschema.Schema {
	if len(ids) == 0 || len(ids) > mostIDs {
		return text(description, shortText)
	}
	schema := choice(ids...)
	schema.Description, schema.Comment = description, model.PerCase
	return schema
}

func list(item *jsonschema.Schema, most int) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "array", Items: item, MaxItems: &most}
}

func nonEmptyList(item *jsonschema.Schema, most int) *jsonschema.Schema {
	schema := list(item, most)
	schema.MinItems = new(1)
	return schema
}

// perIssue is a list with one entry for each issue, and nothing when there are none.
func perIssue(ids []string, fields ...field) *jsonschema.Schema {
	if len(ids) == 0 {
		return nil
	}
	return nonEmptyList(object(append([]field{{"issue", idOf("an issue id", ids)}}, fields...)...), len(ids))
}

// shapeOf writes a schema as a JSON skeleton, because some servers never show the schema to the model.
func shapeOf(schema *jsonschema.Schema) string {
	switch {
	case schema.Type == "object":
		fields := make([]string, len(schema.PropertyOrder))
		for i, name := range schema.PropertyOrder {
			fields[i] = strconv.Quote(name) + ": " + shapeOf(schema.Properties[name])
		}
		return "{" + strings.Join(fields, ", ") + "}"
	case schema.Type == "array":
		return "[" + shapeOf(schema.Items) + "]"
	case len(schema.Enum) > 0 && (schema.Comment != model.PerCase || schema.Description == ""):
		values := make([]string, len(schema.Enum))
		for i, value := range schema.Enum {
			values[i] = strconv.Quote(inert(fmt.Sprint(value)))
		}
		return strings.Join(values, " or ")
	case schema.Type == "string":
		return strconv.Quote("(" + schema.Description + ")")
	case schema.Type == "boolean" && schema.Description == "":
		return "true or false"
	case schema.Type == "boolean":
		return "(true " + schema.Description + ", else false)"
	default:
		return "(" + schema.Description + ")"
	}
}

// echoIn returns a placeholder of the skeleton that a reply has copied in place of an answer, or "".
func echoIn(reply []byte, schema *jsonschema.Schema) string {
	if !bytes.Contains(reply, []byte(`"(`)) {
		return ""
	}
	if schema.Items != nil {
		return echoIn(reply, schema.Items)
	}
	for _, name := range schema.PropertyOrder {
		if echoed := echoIn(reply, schema.Properties[name]); echoed != "" {
			return echoed
		}
	}
	if placeholder := shapeOf(schema); schema.MaxLength != nil && bytes.Contains(reply, []byte(placeholder)) {
		return placeholder
	}
	return ""
}
