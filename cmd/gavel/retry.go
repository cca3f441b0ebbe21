package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/index"
	"github.com/gavel/gavel/internal/render"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

type retry struct {
	*app
	filterFlags
	act         ledger.Act
	all, dryRun bool
}

func retryCommand(a *app) *cobra.Command {
	r := &retry{app: a}
	cmd := &cobra.Command{
		Use:     "retry (ID | FILTER... | --all)",
		Short:   "Take failed cases on from the step that failed",
		Long:    "Take cases that failed, or that a budget or a missing ruling holds, on from the step that stopped them.\nEach counts its case budget from zero again.",
		Example: "  gavel retry r-1001\n  gavel retry --status failed --since 2h --dry-run",
		Args:    takes(0, 1),
		RunE:    func(cmd *cobra.Command, args []string) error { return r.run(cmd.Context(), args) },
	}
	r.register(cmd)
	registerAct(cmd, &r.act)
	a.offerJSON(cmd)
	cmd.Flags().BoolVar(&r.all, "all", false, "every case that can be retried")
	cmd.Flags().BoolVar(&r.dryRun, "dry-run", false, "list the cases and change nothing")
	return cmd
}

func (r *retry) run(ctx context.Context, ids []string) error {
	filter, err := r.filter(r.app)
	if err != nil {
		return err
	}
	filter.Retryable = true
	narrowed := len(r.statuses)+len(r.metadata) > 0 || r.Reason+r.since+r.before != ""
	switch {
	case len(ids) == 0 && !narrowed && !r.all:
		return errors.New("name a case, or pick several with a filter such as --status failed, or with --all")
	case len(ids) == 1 && !narrowed && !r.dryRun:
		return r.withCase(ctx, r.playbook, ids[0], func(ctx context.Context, s *store, playbook, id string) error {
			result, err := s.client.Retry(ctx, playbook, id, r.act)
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

func (r *retry) retryAll(ctx context.Context, s *store, filter index.Filter) error {
	retried := 0
	_, err := s.eachCase(ctx, filter, func(row index.Row) error {
		result, err := s.client.Retry(ctx, row.Playbook, row.ID, r.act)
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
