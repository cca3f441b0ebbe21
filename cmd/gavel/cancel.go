package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/pkg/ledger"
)

func cancelCommand(a *app) *cobra.Command {
	var choice playbookChoice
	var act ledger.Act
	cmd := &cobra.Command{
		Use:   "cancel ID",
		Short: "End a case that has no verdict",
		Args:  takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withCase(cmd.Context(), choice, args[0], func(ctx context.Context, s *store, playbook, id string) error {
				result, err := s.client.Cancel(ctx, playbook, id, act)
				return a.reportAct(s, "cancelled", result, err)
			})
		},
	}
	choice.register(cmd)
	registerAct(cmd, &act)
	a.offerJSON(cmd)
	return cmd
}
