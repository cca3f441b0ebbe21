package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/erasure"
	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/client"
)

func eraseCommand(a *app) *cobra.Command {
	var (
		choice   playbookChoice
		metadata []string
		request  erasure.Request
	)
	cmd := &cobra.Command{
		Use:   "erase (ID | --metadata KEY=VALUE)",
		Short: "Remove cases for good",
		Long: "Remove cases from the log, the archive, the events and the index, in every namespace.\n" +
			"It cannot be undone, and the ids stay taken. A case under a legal hold is not erased.\n" +
			"--by and --reason are published in the `erased` event and kept for ever, so name no customer in them.",
		Example: "  gavel erase r-1001 --by ana --reason 'Request 88 under Article 17.'\n  gavel erase --metadata customer=C-88 --dry-run",
		Args:    takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) == 1 {
				request.ID = args[0]
			}
			if request.Metadata, err = parsePairs("--metadata", metadata); err != nil {
				return err
			}
			if request.ID == "" && len(request.Metadata) == 0 {
				return errors.New("name a case, or pick cases with --metadata KEY=VALUE")
			}
			if request.Playbook, err = choice.name(); err != nil {
				return err
			}
			return a.with(cmd.Context(), func(s *store) error { return a.erase(cmd.Context(), s, request) })
		},
	}
	choice.register(cmd)
	registerAct(cmd, &request.Act)
	a.offerJSON(cmd)
	cmd.Flags().StringArrayVar(&metadata, "metadata", nil, "every case with this `KEY=VALUE` in its metadata; if repeated, all must match")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "list the cases and change nothing")
	return cmd
}

func (a *app) erase(ctx context.Context, s *store, request erasure.Request) error {
	return s.withIndex(ctx, func(x *index.Index) error {
		totals, err := erasure.Run(ctx, s.Bus, x, request, a.printErased(request.DryRun))
		if totals.None() {
			return cmp.Or(err, fmt.Errorf("%w: nothing matches", client.ErrNotFound))
		}
		for _, kept := range totals.Kept {
			a.say("%s is under a legal hold (playbook %s, namespace %s).", kept.ID, kept.Playbook, kept.Namespace)
			err = cmp.Or(err, errCases)
		}
		a.sayErased(totals, request.DryRun)
		return err
	})
}

var erasedOrNot = map[bool]string{false: "erased", true: "would be erased"}

func (a *app) printErased(dryRun bool) func(erasure.Case) error {
	return func(found erasure.Case) error {
		return a.print(found, safeLine("%s  %s (playbook %s, namespace %s)", found.ID, erasedOrNot[dryRun], found.Playbook, found.Namespace))
	}
}

func (a *app) sayErased(totals erasure.Totals, dryRun bool) {
	a.say("%s and %s %s.", render.Count(totals.Cases, "case"), render.Count(totals.Rejections, "rejection event"), erasedOrNot[dryRun])
}
