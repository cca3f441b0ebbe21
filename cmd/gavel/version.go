package main

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/version"
	"github.com/gavel/gavel/pkg/ledger"
)

func versionCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the build and its record format",
		Args:  takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			return a.print(
				map[string]any{"version": version.String(), "record_format": ledger.Format, "go": runtime.Version()},
				safeLine("gavel %s (record format %d, %s)", version.String(), ledger.Format, runtime.Version()))
		},
	}
	a.offerJSON(cmd)
	return cmd
}
