package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/cases/verify"
	"github.com/gavel/gavel/pkg/ledger"
)

func exportCommand(a *app) *cobra.Command {
	var choice playbookChoice
	var force bool
	cmd := &cobra.Command{
		Use:   "export ID [FILE]",
		Short: "Write a case's whole record, playbook included, as one file",
		Long: "Write a case's whole record, playbook included, as one JSON file for `gavel verify`; with no FILE, to standard output.\n" +
			"The file holds the case's text and files, masked fields too, and a later `gavel erase` does not reach it.",
		Example: "  gavel export r-1001 r-1001.json",
		Args:    takes(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withCase(cmd.Context(), choice, args[0], func(ctx context.Context, s *store, playbook, id string) error {
				file, err := verify.Export(ctx, s.Bus, ledger.Ref{Namespace: a.store.namespace, Playbook: playbook, ID: id})
				if err == nil {
					err = a.noteInForce(ctx, s, playbook, id, &file)
				}
				switch {
				case err != nil:
					return fmt.Errorf("cannot export %s: %w", id, err)
				case len(args) == 2 && args[1] != "-":
					if err = writeWhole(args[1], force, file.Write); err == nil {
						a.say("Wrote %s to %s.", render.Count(file.Count(), "record"), args[1])
					}
					return err
				case terminalWidth(a.stdout) > 0:
					// Its bytes are hashed, so text in it that could drive a terminal cannot be escaped.
					return errors.New("an export is not for a terminal: name a file, or read the case with `gavel show`")
				}
				return file.Write(a.stdout)
			})
		},
	}
	choice.register(cmd)
	cmd.Flags().BoolVar(&force, "force", false, "replace FILE if it exists")
	return cmd
}

// noteInForce keeps the export of a replaced verdict from passing for the last word.
func (a *app) noteInForce(ctx context.Context, s *store, playbook, id string, file *verify.File) error {
	result, err := s.client.Get(ctx, playbook, id)
	if latest := result.InForce; latest != nil && latest.ID != id {
		file.InForce = latest
		a.say("The verdict in force is that of %s: %s. Export that case too.", latest.ID, render.Standing(*latest))
	}
	return err
}
