// Schemagen writes what the types and flags already say: the JSON Schemas, the AsyncAPI and OpenAPI documents, and the page of commands.
package main

import (
	"bytes"
	"encoding/json"
	"log"
	"os"
	"path/filepath"

	"github.com/gavel/gavel/internal/cli"
	"github.com/gavel/gavel/internal/serve/api"
)

//go:generate go run . ../../..

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: schemagen CHECKOUT")
	}
	files, err := generate()
	if err == nil {
		files["openapi.json"], err = api.Document()
	}
	if err != nil {
		log.Fatal(err)
	}
	for name, text := range files {
		write(text, "schemas", name)
	}
	write(commandsPage(cli.Command()), "docs", "reference", "commands.md")
}

func write(text []byte, path ...string) {
	if err := os.WriteFile(filepath.Join(os.Args[1], filepath.Join(path...)), text, 0o644); err != nil { //nolint:gosec // source files, in the folder asked for
		log.Fatal(err)
	}
}

// generate returns each file's text by its name.
func generate() (map[string][]byte, error) {
	schemas, files := object{}, map[string][]byte{}
	for _, m := range messages {
		schema, err := m.schema()
		if err != nil {
			return nil, err
		}
		schemas[m.name] = schema
		alone := *schema
		alone.Schema = "https://json-schema.org/draft/2020-12/schema"
		text, err := json.MarshalIndent(&alone, "", "  ")
		if err != nil {
			return nil, err
		}
		files[m.name+".schema.json"] = append(text, '\n')
	}
	var document bytes.Buffer
	encoder := json.NewEncoder(&document)
	encoder.SetEscapeHTML(false) // Subjects end in >.
	encoder.SetIndent("", "  ")
	err := encoder.Encode(asyncAPI(schemas))
	files["asyncapi.json"] = document.Bytes()
	return files, err
}
