// Schemagen writes the JSON Schemas of Gavel's messages from their Go types.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gavel/gavel/pkg/ledger"
)

//go:generate go run . ../../schemas

type message struct {
	name, description string
	of                reflect.Type
	// input messages are closed to unknown keys. The others may gain keys in a later release.
	input bool
}

var messages = []message{
	{"case", "A case, as published to gavel.submit or written in a file.", reflect.TypeFor[ledger.Case](), true},
	{"amendment", "What `gavel amend` takes.", reflect.TypeFor[ledger.Amendment](), true},
	{"result", "A result, and the body of every event but stop.", reflect.TypeFor[ledger.Result](), false},
	{"stop", "The body of a stop event.", reflect.TypeFor[ledger.Stopped](), false},
	{"record", "One record of a case's log.", reflect.TypeFor[ledger.Record](), false},
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: schemagen DIR")
	}
	for _, m := range messages {
		text, err := m.schema()
		if err == nil {
			err = os.WriteFile(filepath.Join(os.Args[1], m.file()), text, 0o644) //nolint:gosec // source files, in the folder asked for
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

func (m message) file() string { return m.name + ".schema.json" }

func (m message) schema() ([]byte, error) {
	schema, err := jsonschema.ForType(m.of, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Type: "object"},
		reflect.TypeFor[ledger.Status]():   oneOf(ledger.Statuses()),
	}})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", m.name, err)
	}
	if !m.input {
		allowNewKeys(schema)
	}
	schema.Schema, schema.Title, schema.Description = "https://json-schema.org/draft/2020-12/schema", "Gavel "+m.name, m.description
	text, err := json.MarshalIndent(schema, "", "  ")
	return append(text, '\n'), err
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
