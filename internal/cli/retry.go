package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

type retry struct {
	*app
	filterFlags
	act                   ledger.Act
	all, dryRun, takeOver bool
}

func retryCommand(a *app) *cobra.Command {
	r := &retry{app: a}
	cmd := &cobra.Command{
		Use:     "retry (ID | FILTER... | --all)",
		Short:   "Take failed cases on from the step that failed",
		Long:    "Take cases that failed, or that a budget or a missing ruling holds, on from the step that stopped them.\nEach counts its case budget from zero again. A case that someone other than --by has claimed is left alone.",
		Example: "  gavel retry r-1001\n  gavel retry --status failed --since 2h --dry-run",
		Args:    takes(0, 1),
		RunE:    func(cmd *cobra.Command, args []string) error { return r.run(cmd.Context(), args) },
	}
	r.register(cmd)
	registerAct(cmd, &r.act)
	offerTakeOver(cmd, &r.takeOver)
	a.offerJSON(cmd)
	cmd.Flags().BoolVar(&r.all, "all", false, "every case that can be retried")
	cmd.Flags().BoolVar(&r.dryRun, "dry-run", false, "list the cases and change nothing")
	return cmd
}

func (r *retry) run(ctx context.Context, ids []string) error {
	if err := checkTakeOver(r.takeOver, r.act); err != nil {
		return err
	}
	filter, err := r.filter(r.app)
	if err != nil {
		return err
	}
	filter.Retryable = true
	narrowed := len(r.statuses)+len(r.metadata)+len(r.facts) > 0 || r.IDContains+r.Team+r.Reason+r.since+r.before != ""
	switch {
	case len(ids) == 0 && !narrowed && !r.all:
		return errors.New("name a case, or pick several with a filter such as --status failed, or with --all")
	case len(ids) == 1 && !narrowed && !r.dryRun:
		return r.withCase(ctx, r.playbook, ids[0], func(ctx context.Context, s *store, playbook, id string) error {
			result, err := r.retryOne(ctx, s, playbook, id)
			return r.reportAct(s, "retried", result, err)
		})
	case len(ids) == 1:
		filter.ID = ids[0]
	}
	return r.with(ctx, func(s *store) error {
		if r.dryRun {
			defer r.say("Dry run: nothing was retried.")
			return r.list(ctx, s, filter)
		}
		return r.retryAll(ctx, s, filter)
	})
}

func (r *retry) retryOne(ctx context.Context, s *store, playbook, id string) (ledger.Result, error) {
	if err := s.respectClaims(ctx, playbook, id, r.act.By, r.takeOver); err != nil {
		return ledger.Result{}, err
	}
	return s.client.Retry(ctx, playbook, id, r.act)
}

func (r *retry) retryAll(ctx context.Context, s *store, filter index.Filter) error {
	retried := 0
	_, err := s.eachCase(ctx, filter, func(row index.Row) error {
		result, err := r.retryOne(ctx, s, row.Playbook, row.ID)
		if _, claimed := errors.AsType[bus.Claimed](err); claimed {
			r.say("%s is left alone: %v", row.ID, err)
			return nil
		}
		if errors.Is(err, client.ErrWrongStatus) {
			return nil // Someone else came first.
		}
		if err != nil {
			return err
		}
		retried++
		return r.print(result, safeLine("%s  retried", row.ID))
	})
	r.say("%s retried.", render.Count(retried, "case"))
	if retried > 0 {
		r.sayIfUnattended(s)
	}
	return err
}
