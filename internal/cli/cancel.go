package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

func cancelCommand(a *app) *cobra.Command {
	var choice playbookChoice
	var act ledger.Act
	var takeOver bool
	cmd := &cobra.Command{
		Use:   "cancel ID",
		Short: "End a case that has no verdict",
		Long:  "End a case that has no verdict. It is refused while a reviewer other than --by has claimed the case.",
		Args:  takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkTakeOver(takeOver, act); err != nil {
				return err
			}
			return a.withCase(cmd.Context(), choice, args[0], func(ctx context.Context, s *store, playbook, id string) error {
				if err := s.respectClaims(ctx, playbook, id, act.By, takeOver); err != nil {
					return err
				}
				result, err := s.client.Cancel(ctx, playbook, id, act)
				return a.reportAct(s, "cancelled", result, err)
			})
		},
	}
	choice.register(cmd)
	registerAct(cmd, &act)
	offerTakeOver(cmd, &takeOver)
	a.offerJSON(cmd)
	return cmd
}

func offerTakeOver(cmd *cobra.Command, takeOver *bool) {
	cmd.Flags().BoolVar(takeOver, "take-over", false, cmd.Name()+" although another reviewer has claimed the case; needs --by and --reason")
}

func checkTakeOver(takeOver bool, act ledger.Act) error {
	if takeOver && (strings.TrimSpace(act.By) == "" || strings.TrimSpace(act.Reason) == "") {
		return errors.New("--take-over needs --by NAME and --reason TEXT")
	}
	return nil
}

// respectClaims refuses an act on a case that someone else is reviewing, unless --take-over was given.
func (s *store) respectClaims(ctx context.Context, playbook, id, by string, takeOver bool) error {
	if takeOver {
		return nil
	}
	// The result tells which namespace the client is in.
	result, err := s.client.Get(ctx, playbook, id)
	if err != nil {
		return err
	}
	err = s.RespectClaims(ctx, ledger.Ref{Namespace: cmp.Or(result.Namespace, ledger.Live), Playbook: playbook, ID: id}, by)
	if _, claimed := errors.AsType[bus.Claimed](err); claimed {
		return fmt.Errorf("%w: %w with --take-over", client.ErrWrongStatus, err)
	}
	return err
}
