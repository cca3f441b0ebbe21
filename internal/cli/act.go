package cli

import (
	"github.com/spf13/cobra"

	"github.com/gavel/gavel/pkg/ledger"
)

func registerAct(cmd *cobra.Command, act *ledger.Act) {
	cmd.Flags().StringVar(&act.By, "by", "", "`NAME` of who does this, for the record")
	cmd.Flags().StringVar(&act.Reason, "reason", "", "why, for the record")
}

// reportAct prints how an act on one case went.
func (a *app) reportAct(s *store, done string, result ledger.Result, err error) error {
	if err != nil {
		return err
	}
	defer a.sayIfUnattended(s)
	return a.print(result, safeLine("%s  %s", result.ID, done))
}
