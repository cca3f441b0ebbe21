// Gavel decides cases that are too costly to leave to one model call.
package main

import (
	"os"

	"github.com/gavel/gavel/internal/cli"
)

func main() { os.Exit(cli.Main()) }
