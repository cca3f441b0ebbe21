package main

import (
	"bytes"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"
)

//go:embed scaffold
var scaffold embed.FS

func scaffoldCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "new DIR",
		Short:   "Make a directory with a playbook of its name, a policy and a case, to edit",
		Example: "  gavel playbook new returns",
		Args:    takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := args[0]
			if err := writeScaffold(dir); err != nil {
				return err
			}
			a.say("Try it: gavel decide %s --playbook %s", filepath.Join(dir, "cases.jsonl"), filepath.Join(dir, "playbook.yaml"))
			return nil
		},
	}
}

func writeScaffold(dir string) error {
	name := filepath.Base(dir)
	if !isPlaybookName(name) {
		return fmt.Errorf("%q cannot name a playbook: use lower-case letters, digits, - and _", name)
	}
	if err := os.Mkdir(dir, 0o750); err != nil {
		return err
	}
	files, _ := scaffold.ReadDir("scaffold") // They are embedded.
	for _, file := range files {
		text, _ := scaffold.ReadFile("scaffold/" + file.Name())
		text = bytes.Replace(text, []byte("NAME"), []byte(strconv.Quote(name)), 1)
		if err := os.WriteFile(filepath.Join(dir, file.Name()), text, 0o644); err != nil { //nolint:gosec // a playbook holds no secret
			return err
		}
	}
	return nil
}
