package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/protocol"
	"github.com/gavel/gavel/pkg/rules"
)

func playbookCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "playbook",
		Short: "Start, draft, check, test, draw, estimate, activate and list playbooks",
		// Without these, a mistyped subcommand would print the help and succeed.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	for _, sub := range []*cobra.Command{
		{
			Use: "check FILE...", Short: "Report each fault of a playbook, or else its version, its ceiling on calls and any warnings", Args: takes(1, -1),
			RunE: func(_ *cobra.Command, files []string) error { return a.checkPlaybooks(files) },
		},
		{
			Use: "test FILE...", Short: "Run a playbook's tests of its rules, with no model and no server", Args: takes(1, -1),
			Long: "Run a playbook's tests of its rules, with no model and no server, and list the rules that no test reaches.\nIt exits with 1 if a test fails.",
			RunE: func(_ *cobra.Command, files []string) error { return a.testPlaybooks(files) },
		},
		{
			Use: "activate FILE", Short: "Store a playbook and give its version to new cases", Args: takes(1, 1),
			Long: "Store a playbook and give its version to new cases, in every process. Earlier cases keep theirs.",
			RunE: func(cmd *cobra.Command, files []string) error { return a.activatePlaybook(cmd.Context(), files[0]) },
		},
		{
			Use: "list", Short: "List the stored playbooks, each at its active version", Args: takes(0, 0),
			RunE: func(cmd *cobra.Command, _ []string) error { return a.listPlaybooks(cmd.Context()) },
		},
		estimateCommand(a), clausesCommand(a), diffCommand(a),
	} {
		a.offerJSON(sub)
		cmd.AddCommand(sub)
	}
	cmd.AddCommand(scaffoldCommand(a), draftCommand(a), &cobra.Command{
		Use: "graph FILE", Short: "Print the ways through a playbook as a Mermaid flowchart", Args: takes(1, 1),
		RunE: func(_ *cobra.Command, files []string) error {
			book, err := playbook.Load(files[0])
			if err != nil {
				return err
			}
			return a.print(nil, protocol.Mermaid(book))
		},
	})
	return cmd
}

type playbookLine struct {
	File     string `json:"file,omitempty"`
	Name     string `json:"name"`
	Version  string `json:"version"`
	Protocol string `json:"protocol"`
	Clauses  int    `json:"clauses"`
	// MostSteps leaves out re-asks.
	MostSteps int      `json:"most_model_steps"`
	Warnings  []string `json:"warnings,omitempty"`
}

func (a *app) printPlaybook(file string, book *playbook.Playbook) error {
	text := render.Playbook(book)
	if file != "" {
		text = file + ": " + text
	}
	line := playbookLine{file, book.Name, book.Version(), book.Protocol, len(book.Corpus().Clauses()), len(protocol.PathsOf(book).Most), protocol.Lint(book)}
	text = safeLine("%s, at most %s", text, render.Count(line.MostSteps, "model step"))
	for _, warning := range line.Warnings {
		text += safeLine("  warning: %s", warning)
	}
	return a.print(line, text)
}

func (a *app) checkPlaybooks(files []string) (faults error) {
	for _, file := range files {
		book, err := playbook.Load(file)
		if err == nil {
			err = a.printPlaybook(file, book)
		}
		faults = errors.Join(faults, err)
	}
	return faults
}

func (a *app) testPlaybooks(files []string) (verdict error) {
	for _, file := range files {
		book, err := playbook.Load(file)
		if err != nil {
			return err
		}
		if len(book.Tests) == 0 {
			return fmt.Errorf("%s has no tests: beside its rules, list some like {facts: {…}, findings: {…}, expected: {outcome: …}}", file)
		}
		trials, unreached := book.Program().Try()
		if slices.ContainsFunc(trials, func(t rules.Trial) bool { return !t.Passed }) {
			verdict = errCases
		}
		if err := a.print(map[string]any{"file": file, "tests": trials, "unreached": append([]string{}, unreached...)}, render.Trials(file, trials, unreached)); err != nil {
			return err
		}
	}
	return verdict
}

func (a *app) activatePlaybook(ctx context.Context, file string) error {
	book, err := playbook.Load(file)
	if err != nil {
		return err
	}
	return a.with(ctx, func(s *store) error {
		before, err := s.playbooks.Activate(ctx, book)
		if err != nil {
			return err
		}
		switch before {
		case book.Version():
			defer a.say("This version was active already.")
		case "":
			defer a.say("New cases get this version.")
		default:
			defer a.say("New cases get this version, in place of %.12s. Earlier cases keep theirs.", before)
		}
		return a.printPlaybook(file, book)
	})
}

func (a *app) listPlaybooks(ctx context.Context) error {
	return a.with(ctx, func(s *store) error {
		books, err := s.playbooks.AllActive(ctx)
		if err == nil && len(books) == 0 {
			a.say("No playbook is stored: add one with `gavel playbook activate FILE`.")
		}
		for _, book := range books {
			err = errors.Join(err, a.printPlaybook("", book))
		}
		return err
	})
}
