// Schemagen writes the JSON Schemas of Gavel's messages, and the AsyncAPI document, from their Go types.
package main

import (
	"bytes"
	"encoding/json"
	"log"
	"os"
	"path/filepath"
)

//go:generate go run . ../../../schemas

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: schemagen DIR")
	}
	files, err := generate()
	if err != nil {
		log.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(os.Args[1], name), text, 0o644); err != nil { //nolint:gosec // source files, in the folder asked for
			log.Fatal(err)
		}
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
