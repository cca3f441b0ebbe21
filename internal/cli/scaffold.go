package cli

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/pkg/playbook"
)

//go:embed scaffold
var scaffold embed.FS

func scaffoldCommand(a *app) *cobra.Command {
	var protocol string
	protocols := append(playbook.Protocols(), playbook.ByRules)
	cmd := &cobra.Command{
		Use:     "init [DIR]",
		Aliases: []string{"new"},
		Short:   "Make a directory with a playbook of its name, a policy and a case, to edit",
		Long:    "Make a directory with a playbook of its name, a policy and a case, to edit. DIR defaults to the protocol's name.",
		Example: "  gavel playbook init returns --protocol rules\n  gavel playbook init replies --protocol review",
		Args:    takes(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			if !slices.Contains(protocols, protocol) {
				return fmt.Errorf("%q is not a protocol: use one of %s", protocol, strings.Join(protocols, ", "))
			}
			dir := append(args, protocol)[0]
			if err := writeScaffold(dir, protocol); err != nil {
				return err
			}
			a.say("Try it: gavel decide %s --playbook %s", filepath.Join(dir, "cases.jsonl"), filepath.Join(dir, "playbook.yaml"))
			return nil
		},
	}
	cmd.Flags().StringVar(&protocol, "protocol", "debate", "one of "+strings.Join(protocols, ", "))
	return cmd
}

func writeScaffold(dir, protocol string) error {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	settings := map[string]any{"Name": filepath.Base(absolute), "Protocol": protocol, "Calls": 30}
	if !isPlaybookName(filepath.Base(absolute)) {
		return fmt.Errorf("%q cannot name a playbook: use lower-case letters, digits, - and _", settings["Name"])
	}
	if protocol == "ensemble" || protocol == "split" || protocol == "pipeline" {
		settings["Calls"] = 90
	}
	templates, paths := template.Must(template.ParseFS(scaffold, "scaffold/*")), map[string]*template.Template{}
	for _, file := range templates.Templates() {
		path := filepath.Join(dir, strings.TrimSuffix(file.Name(), ".tmpl"))
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return errors.Join(fmt.Errorf("%s exists, so nothing was written", path), err)
		}
		paths[path] = file
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	for path, file := range paths {
		var text bytes.Buffer
		if err := errors.Join(file.Execute(&text, settings), os.WriteFile(path, text.Bytes(), 0o644)); err != nil { //nolint:gosec // a playbook holds no secret
			return err
		}
	}
	return nil
}
