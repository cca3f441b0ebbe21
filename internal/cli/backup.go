package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/pkg/bus"
)

func backupCommand(a *app) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write the whole store to a file",
		Long: "Write the whole store to a file, while work goes on; - is standard output.\n" +
			"The file holds every case's text, and a later `gavel erase` does not reach it.",
		Example: "  gavel backup gavel-2026-03-04.tar",
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.with(cmd.Context(), func(s *store) error { return a.backup(cmd.Context(), s, args[0], force) })
		},
	}
	a.offerJSON(cmd)
	cmd.Flags().BoolVar(&force, "force", false, "replace FILE if it exists")
	return cmd
}

func (a *app) backup(ctx context.Context, s *store, path string, force bool) error {
	if path == "-" {
		if terminalWidth(a.stdout) > 0 {
			return errors.New("a backup is not for a terminal: name a file, or redirect the output")
		}
		summary, err := s.Backup(ctx, a.stdout)
		if err == nil {
			a.say("Backed up %s.", render.Backup(summary))
		}
		return err
	}
	var summary bus.BackupSummary
	err := writeWhole(path, force, func(file io.Writer) (err error) {
		summary, err = s.Backup(ctx, file)
		return err
	})
	if err != nil {
		return err
	}
	return a.print(summary, safeLine("Backed up %s to %s.", render.Backup(summary), path))
}
