package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

func registerAct(cmd *cobra.Command, act *ledger.Act) {
	cmd.Flags().StringVar(&act.By, "by", "", "`NAME` of who does this, for the record")
	cmd.Flags().StringVar(&act.Reason, "reason", "", "why, for the record")
}

// requireName keeps someone from changing a case unnamed, and then approving it.
func requireName(book *playbook.Playbook, by string) error {
	if len(book.Release.HoldWhen) > 0 && ledger.Person(by) == "" {
		return fmt.Errorf("%s has limits of authority: say who does this, with --by NAME", book.Name)
	}
	return nil
}

// reportAct prints how an act on one case went.
func (a *app) reportAct(s *store, done string, result ledger.Result, err error) error {
	if err != nil {
		return err
	}
	defer a.sayIfUnattended(s)
	return a.print(result, safeLine("%s  %s", result.ID, done))
}
