package main

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gavel/gavel/internal/serve/api"
	"github.com/gavel/gavel/internal/serve/webhook"
	"github.com/gavel/gavel/pkg/ledger"
)

type message struct {
	name, description string
	of                reflect.Type
	// input messages are closed to unknown keys. The others may gain keys in a later release.
	input bool
}

var messages = []message{
	{"case", "A case, as published to gavel.submit or written in a file.", reflect.TypeFor[ledger.Case](), true},
	{"amendment", "What `gavel amend` takes.", reflect.TypeFor[ledger.Amendment](), true},
	{"result", "A result, and the body of every event but stop, overdue and those about a route.", reflect.TypeFor[ledger.Result](), false},
	{"stop", "The body of a stop event.", reflect.TypeFor[ledger.Stopped](), false},
	{"route", "The body of a route_paused or route_resumed event.", reflect.TypeFor[ledger.RouteState](), false},
	{"overdue", "The body of an overdue event.", reflect.TypeFor[ledger.Overdue](), false},
	{"webhook", "The body of a webhook request.", reflect.TypeFor[webhook.Payload](), false},
	{"record", "One record of a case's log.", reflect.TypeFor[ledger.Record](), false},
}

func (m message) schema() (*jsonschema.Schema, error) {
	schema, err := jsonschema.ForType(m.of, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Type: "object"},
		reflect.TypeFor[json.Number]():     {Type: "number"},
		reflect.TypeFor[ledger.Status]():   oneOf(ledger.Statuses()),
	}})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", m.name, err)
	}
	if m.of == reflect.TypeFor[ledger.Result]() {
		found := schema.Properties["findings"].AdditionalProperties
		api.DropWorking(found.Properties)
		found.PropertyOrder = slices.DeleteFunc(found.PropertyOrder, func(key string) bool { return found.Properties[key] == nil })
	}
	if m.input {
		exhibit := schema.Properties["evidence"].Items
		delete(exhibit.Properties, "original")
		exhibit.PropertyOrder, exhibit.Required = []string{"id", "text", "file"}, []string{"id"}
	} else {
		allowNewKeys(schema)
	}
	schema.Title, schema.Description = "Gavel "+m.name, m.description
	return schema, nil
}

func oneOf[T ~string](values []T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	return schema
}

func allowNewKeys(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if len(schema.Properties) > 0 {
		schema.AdditionalProperties = nil
	}
	for _, property := range schema.Properties {
		allowNewKeys(property)
	}
	allowNewKeys(schema.Items)
	allowNewKeys(schema.AdditionalProperties)
}
