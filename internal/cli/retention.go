package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/erasure"
	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

func retentionCommand(a *app) *cobra.Command {
	var choice playbookChoice
	cmd := &cobra.Command{
		Use:   "retention",
		Short: "See how long cases are kept, and place or lift legal holds",
		Long: "List the legal holds that are in place. A playbook with `retention: {after: 730d}` has its finished cases\n" +
			"erased after that time, unless they are under one.",
		Example: "  gavel retention\n  gavel retention hold r-1001 --by ana --reason 'Claim 26/114 at the county court.'",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withBooks(cmd.Context(), choice, func(s *store, x *index.Index, books []*playbook.Playbook) error {
				for _, book := range books {
					holds, err := erasure.LegalHolds(cmd.Context(), s.engine.Client, x, book.Name)
					if err != nil {
						return err
					}
					kept := "for ever"
					if book.Retention.After != "" {
						kept = "for " + book.Retention.After
					}
					a.say("%s keeps finished cases %s, and has %s.", book.Name, kept, render.Count(len(holds), "legal hold"))
					for _, hold := range holds {
						if err := a.print(hold, safeLine("%s  held by %s since %s: %q", hold.ID, hold.By, hold.Since.Format(time.DateOnly), hold.Reason)); err != nil {
							return err
						}
					}
				}
				return nil
			})
		},
	}
	choice.register(cmd)
	a.offerJSON(cmd)
	cmd.AddCommand(
		keepingCommand(a, &cobra.Command{Use: "show ID", Short: "Say how long one case is kept", Example: "  gavel retention show r-1001"}, nil),
		keepingCommand(a, &cobra.Command{
			Use: "hold ID", Short: "Place a legal hold on a case",
			Long:    "Keep a case, and the rest of its chain of successors, from retention and from `gavel erase`. It needs --by and --reason.",
			Example: "  gavel retention hold r-1001 --by ana --reason 'Claim 26/114 at the county court.'",
		}, (*client.Client).PlaceLegalHold),
		keepingCommand(a, &cobra.Command{
			Use: "lift ID", Short: "Lift a legal hold",
			Long:    "Lift the legal hold on a case's chain. If its time is up, the next sweep erases it. It needs --by and --reason.",
			Example: "  gavel retention lift r-1001 --by ana --reason 'The claim is settled.'",
		}, (*client.Client).LiftLegalHold),
		sweepCommand(a),
	)
	return cmd
}

// keepingCommand makes cmd print how long a case is kept, after any change to its legal hold.
func keepingCommand(a *app, cmd *cobra.Command, change func(*client.Client, context.Context, string, string, ledger.Act) (client.Keeping, error)) *cobra.Command {
	var choice playbookChoice
	var act ledger.Act
	cmd.Args = takes(1, 1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if change != nil && (act.By == "" || act.Reason == "") {
			return errors.New("a legal hold is placed and lifted with --by NAME and --reason TEXT")
		}
		return a.withCase(cmd.Context(), choice, args[0], func(ctx context.Context, s *store, playbook, id string) (err error) {
			var keeping client.Keeping
			if change == nil {
				keeping, err = s.client.Keeping(ctx, playbook, id)
			} else {
				keeping, err = change(s.client, ctx, playbook, id, act)
			}
			if err != nil {
				return err
			}
			return a.print(keeping, render.Keeping(id, keeping))
		})
	}
	choice.register(cmd)
	if a.offerJSON(cmd); change != nil {
		registerAct(cmd, &act)
	}
	return cmd
}

func sweepCommand(a *app) *cobra.Command {
	var choice playbookChoice
	var dryRun bool
	cmd := &cobra.Command{
		Use:     "sweep",
		Short:   "Erase now the cases whose time is up",
		Long:    "Erase the cases that have outlived their playbook's retention. `gavel serve` does so by itself, at least once an hour.",
		Example: "  gavel retention sweep --dry-run",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withBooks(cmd.Context(), choice, func(s *store, x *index.Index, books []*playbook.Playbook) (err error) {
				var all erasure.Totals
				for _, book := range books {
					totals, failure := erasure.Sweep(cmd.Context(), s.Bus, x, book, dryRun, a.printErased(dryRun))
					all.Cases, all.Rejections, err = all.Cases+totals.Cases, all.Rejections+totals.Rejections, cmp.Or(err, failure)
				}
				a.sayErased(all, dryRun)
				return err
			})
		},
	}
	choice.register(cmd)
	a.offerJSON(cmd)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "list the cases and change nothing")
	return cmd
}
