// Openapigen writes the OpenAPI document of the HTTP API.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/gavel/gavel/internal/serve/api"
)

//go:generate go run . ../../../schemas

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: openapigen DIR")
	}
	text, err := api.Document()
	if err == nil {
		err = os.WriteFile(filepath.Join(os.Args[1], "openapi.json"), text, 0o644) //nolint:gosec // a source file, in the folder asked for
	}
	if err != nil {
		log.Fatal(err)
	}
}
