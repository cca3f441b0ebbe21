package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/batch"
	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

func submitCommand(a *app) *cobra.Command {
	in, dryRun := &input{}, false
	cmd := &cobra.Command{
		Use:     "submit FILE...",
		Short:   "Queue cases without waiting",
		Long:    "Queue cases without waiting. A FILE is JSON Lines, JSON, CSV, TSV or xlsx; - is standard input.\nSubmitting a case again changes nothing. A NATS user that may only publish to gavel.submit can do it too.",
		Example: "  gavel submit claims.xlsx --playbook refunds.yaml --dry-run\n  gavel submit claims.xlsx --playbook refunds.yaml",
		Args:    takes(1, -1),
		RunE: func(cmd *cobra.Command, files []string) error {
			if dryRun {
				return submitDryRun(cmd.Context(), a, in, files)
			}
			return submit(cmd.Context(), a, in, files)
		},
	}
	in.register(cmd)
	in.registerSubmitter(cmd)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "store nothing: say how the columns are read, and which rows would be blocked or rejected")
	a.offerJSON(cmd)
	return cmd
}

func submit(ctx context.Context, a *app, in *input, files []string) error {
	if err := in.check(a, files); err != nil {
		return err
	}
	s, err := in.open(ctx, a, access{})
	if errors.Is(err, client.ErrLimited) {
		return produce(ctx, a, in, files)
	}
	if err != nil {
		return err
	}
	defer s.close()

	var queued, known, rejected int
	rows := in.rows(ctx, a, s, files)
	err = batch.Run(ctx, s.client, rows, batch.Options{Playbook: in.playbooks.sole()}, func(row batch.Outcome) error {
		switch {
		case row.Result.Status == ledger.Rejected:
			rejected++
			return a.print(row.Result, render.Result(row.Result))
		case row.Receipt.Existing:
			known++
			return a.print(row.Receipt, safeLine("%s  already stored: %s", row.Receipt.ID, row.Receipt.Status))
		}
		queued++
		return a.print(row.Receipt, safeLine("%s  queued", row.Receipt.ID))
	})
	a.say("%d queued, %d already stored, %d rejected.", queued, known, rejected)
	if queued > 0 {
		a.sayIfUnattended(s)
	}
	if err == nil && rejected > 0 {
		return errCases
	}
	return err
}

func (a *app) sayIfUnattended(s *store) {
	if s.unattended() {
		a.say("Nothing is running on %s: `gavel serve` carries on from here, as does `gavel decide` for the cases in its files.", a.store.data)
	}
}
