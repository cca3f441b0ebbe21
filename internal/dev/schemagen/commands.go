package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// sharedBy is how many commands must have a flag for it to be described once, apart from them.
const sharedBy = 3

// commandsPage sets out the help of a command and of all below it as Markdown.
func commandsPage(root *cobra.Command) []byte {
	commands, uses := below(root), map[string]int{}
	for _, command := range commands {
		eachFlag(command.LocalFlags(), func(flag *pflag.Flag) { uses[flagRow(flag)]++ })
	}
	var page, shared strings.Builder
	say := func(format string, args ...any) { fmt.Fprintf(&page, format+"\n", args...) }
	say("<!-- `make generate` writes this page from the commands' help. -->\n\n# Commands\n")
	say("[The command line](../guides/command-line.md) covers exit statuses, reruns and where the store is.\n\n| Command | Does |\n| --- | --- |")
	for _, command := range commands {
		say("| [`%s`](#%s) | %s |", command.CommandPath(), strings.ReplaceAll(command.CommandPath(), " ", "-"), cell(command.Short))
	}
	for _, command := range commands {
		say("\n## %s\n\n```\n%s\n```", command.CommandPath(), strings.TrimSuffix(command.UseLine(), " [flags]"))
		if command.Long != "" {
			say("\n```\n%s\n```", command.Long)
		}
		if command.Example != "" {
			say("\n```sh\n%s\n```", strings.TrimSpace(strings.ReplaceAll(command.Example, "\n  ", "\n")))
		}
		var own string
		var others []string
		eachFlag(command.LocalFlags(), func(flag *pflag.Flag) {
			row := flagRow(flag)
			if uses[row] < sharedBy {
				own += row
				return
			}
			if others = append(others, "`--"+flag.Name+"`"); !strings.Contains(shared.String(), row) {
				shared.WriteString(row)
			}
		})
		if own != "" {
			page.WriteString("\n" + flagHeader + own)
		}
		if others != nil {
			say("\n[Shared flags](#shared-flags): %s.", strings.Join(others, ", "))
		}
	}
	page.WriteString("\n## Shared flags\n\n" + flagHeader + shared.String() + "\n## Flags of every command\n\n" + flagHeader)
	eachFlag(root.PersistentFlags(), func(flag *pflag.Flag) { page.WriteString(flagRow(flag)) })
	return []byte(page.String())
}

func below(parent *cobra.Command) (commands []*cobra.Command) {
	for _, command := range parent.Commands() {
		if command.IsAvailableCommand() {
			commands = append(append(commands, command), below(command)...)
		}
	}
	return commands
}

func eachFlag(flags *pflag.FlagSet, visit func(*pflag.Flag)) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			visit(flag)
		}
	})
}

const flagHeader = "| Flag | Default | Meaning |\n| --- | --- | --- |\n"

func flagRow(flag *pflag.Flag) string {
	value, usage := pflag.UnquoteUsage(flag)
	usual := "`" + strings.Trim(flag.DefValue, "[]") + "`"
	if usual == "``" || usual == "`0`" || usual == "`0s`" || usual == "`false`" {
		usual = ""
	}
	return fmt.Sprintf("| `%s` | %s | %s |\n", strings.ReplaceAll(strings.TrimSpace("--"+flag.Name+" "+value), "|", `\|`), usual, cell(usage))
}

var cell = strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`, "\n", " ").Replace
