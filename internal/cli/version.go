package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/version"
)

type build struct {
	Version      string `json:"version"`
	Commit       string `json:"commit,omitempty"`
	RecordFormat int    `json:"record_format"`
	Go           string `json:"go"`
	Platform     string `json:"platform"`
}

func versionCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the build and its record format",
		Args:  takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			b := build{version.String(), commit(), ledger.Format, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
			return a.print(b, safeLine("gavel %s (record format %d, %s, %s)", b.Version, b.RecordFormat, b.Go, b.Platform))
		},
	}
	a.offerJSON(cmd)
	return cmd
}

// commit is empty for a build outside a clone.
func commit() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return setting.Value
			}
		}
	}
	return ""
}
