package api

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/pkg/ledger"
)

const documentPath = "/openapi.json"

func newDocument() *huma.OpenAPI {
	return &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info: &huma.Info{Title: "Gavel", Version: "1", Description: "Decides cases by a policy's rules, and by a checked debate between models. " +
			"A case's id is any printable text, so it goes in the query and never in the path."},
		Servers:  []*huma.Server{{URL: "http://127.0.0.1:7420"}},
		Security: []map[string][]string{{"token": {}}},
		Components: &huma.Components{
			Schemas: huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer),
			SecuritySchemes: map[string]*huma.SecurityScheme{
				"token": {Type: "http", Scheme: "bearer", Description: "A token's secret, or a JWT of the server's OpenID provider. Needed when it has either."},
			},
		},
	}
}

// Document returns the OpenAPI document, as kept in schemas/.
func Document() ([]byte, error) {
	text, err := json.MarshalIndent(New(nil, auth.OpenDoor(), 0).huma.OpenAPI(), "", "  ")
	return append(text, '\n'), err
}

func (a *API) serveDocument(w http.ResponseWriter, r *http.Request) {
	document := *a.huma.OpenAPI()
	document.Servers = []*huma.Server{{URL: Origin(r)}}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(&document) // The caller has gone.
}

// Origin is the address by which a request reached Gavel, or the proxy before it.
func Origin(r *http.Request) string {
	if r.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

func schemaOf[T any](a *API) *huma.Schema {
	return a.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

// DropWorking takes out of a finding's schema the keys that only a record has, and never a result.
func DropWorking[Schema any](properties map[string]Schema) {
	for _, key := range []string{"answer", "rung", "between", "odds", "passages", "basis", "carried", "unread"} {
		delete(properties, key)
	}
}

// describeSchemas carries over what the ledger's types say of themselves, and lets a response gain keys in a later release.
func describeSchemas(registry huma.Registry) {
	for name, schema := range registry.Map() {
		of := registry.TypeFromRef("#/components/schemas/" + name)
		if !strings.HasSuffix(name, "Request") && of != reflect.TypeFor[ledger.Case]() && of != reflect.TypeFor[ledger.Evidence]() {
			schema.AdditionalProperties = nil
		}
		if of == reflect.TypeFor[ledger.Found]() {
			DropWorking(schema.Properties)
		}
		for _, field := range reflect.VisibleFields(of) {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			property := schema.Properties[key]
			if property == nil {
				continue
			}
			if text := field.Tag.Get("jsonschema"); text != "" {
				property.Description = text
			}
			// Tools that import the document expect one type, and a null passes for an optional key anyway.
			property.Nullable = false
			if field.Type == reflect.TypeFor[ledger.Status]() {
				for _, status := range ledger.Statuses() {
					property.Enum = append(property.Enum, string(status))
				}
			}
		}
	}
}
