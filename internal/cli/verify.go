package cli

import (
	"fmt"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/files"
	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/cases/verify"
)

var isHash = regexp.MustCompile(`^\s*[0-9a-fA-F]{64}\s*$`).MatchString

func verifyCommand(a *app) *cobra.Command {
	var hash, eventFile string
	cmd := &cobra.Command{
		Use:   "verify FILE",
		Short: "Check an exported record, with no server and no model",
		Long: "Check a file from `gavel export`: its hash chain, every citation, and that its turns replay to the same result.\n" +
			"Only --hash or --event shows that the file was not rebuilt whole. It exits with 1 if a check fails; - is standard input.",
		Example: "  gavel verify r-1001.json --event verdict.json",
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// An unset shell variable must not turn the check off.
			if cmd.Flags().Changed("hash") && !isHash(hash) {
				return fmt.Errorf("--hash takes all 64 digits of a verdict's record_hash, not %q", hash)
			}
			trusted := verify.Trusted{Hash: hash}
			if cmd.Flags().Changed("event") {
				event, err := files.Text(eventFile, verify.MaxBytes)
				if err != nil {
					return err
				}
				trusted.Event = []byte(event)
			}
			return a.verify(args[0], trusted)
		},
	}
	a.offerJSON(cmd)
	cmd.Flags().StringVar(&hash, "hash", "", "the `record_hash` of the verdict event, from your own copy")
	cmd.Flags().StringVar(&eventFile, "event", "", "`FILE` with your own copy of the verdict event's body, such as the output of 'gavel watch --json'")
	return cmd
}

func (a *app) verify(path string, trusted verify.Trusted) error {
	text, err := files.Text(path, verify.MaxBytes)
	if err != nil {
		return err
	}
	file, err := verify.Parse([]byte(text))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	report := verify.Verify(file, trusted)
	if err := a.print(report, render.Proof(report)); err != nil || report.Verified {
		return err
	}
	return errCases
}
