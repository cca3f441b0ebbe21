package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/index"
	"github.com/gavel/gavel/internal/recall"
	"github.com/gavel/gavel/internal/render"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

type recalling struct {
	*app
	filterFlags
	dryRun bool

	recalled, upToDate, rejected int
}

func recallCommand(a *app) *cobra.Command {
	r := &recalling{app: a}
	cmd := &cobra.Command{
		Use:   "recall (ID | --cites SOURCE)",
		Short: "Resubmit verdicts under a corrected playbook",
		Long: "Resubmit decided cases under their playbook's active version, as new cases that name the one they supersede.\n" +
			"The old verdicts stay on record. Running it twice recalls nothing twice.",
		Example: "  gavel playbook activate refunds.yaml\n  gavel recall --cites policy:3.2 --playbook refunds --dry-run",
		Args:    takes(0, 1),
		RunE:    func(cmd *cobra.Command, args []string) error { return r.run(cmd.Context(), args) },
	}
	r.register(cmd)
	r.registerVerdict(cmd)
	a.offerJSON(cmd)
	_ = cmd.Flags().MarkHidden("status") // Only decided cases are recalled.
	cmd.Flags().BoolVar(&r.dryRun, "dry-run", false, "list the cases and change nothing")
	return cmd
}

func (r *recalling) run(ctx context.Context, ids []string) error {
	filter, err := r.filter(r.app)
	switch {
	case err != nil:
		return err
	case len(ids) == 1:
		filter.ID = ids[0]
	case filter.Cites == "":
		return errors.New("name a case, or pick verdicts with --cites SOURCE")
	}
	filter.Statuses, filter.Current, filter.OldestFirst = []ledger.Status{ledger.Decided}, true, true
	return r.with(ctx, func(s *store) error {
		if err := r.requireActive(ctx, s); err != nil {
			return err
		}
		matched, err := s.eachCase(ctx, filter, func(row index.Row) error { return r.recall(ctx, s, row) })
		if err == nil && matched == 0 && filter.ID != "" {
			return fmt.Errorf("%w: %q has no verdict, or has been superseded already", client.ErrNotFound, filter.ID)
		}
		r.sumUp(s)
		if err == nil && r.rejected > 0 {
			return errCases
		}
		return err
	})
}

// requireActive stops a recall that names the corrected file but would run under another version.
func (r *recalling) requireActive(ctx context.Context, s *store) error {
	name, err := r.playbook.name()
	file := string(r.playbook)
	if err != nil || name == "" || isPlaybookName(file) {
		return err
	}
	book, err := playbook.Load(file)
	if err != nil {
		return err
	}
	if active, err := s.library.Active(ctx, name); err != nil || active.Version() == book.Version() {
		return err
	}
	return fmt.Errorf("%s is not the active version of %s: run `gavel playbook activate %[1]s` first", file, name)
}

func (r *recalling) recall(ctx context.Context, s *store, row index.Row) error {
	book, err := s.library.Active(ctx, row.Playbook)
	switch {
	case err != nil:
		return err
	case book.Version() == row.PlaybookVersion:
		r.upToDate++
		return nil
	}
	heir := client.Receipt{ID: recall.NewID(row.ID, book.Version()), Playbook: row.Playbook}
	if !r.dryRun {
		heir, err = recall.Resubmit(ctx, s.client, row.Playbook, row.ID, heir.ID)
	}
	switch {
	case errors.Is(err, client.ErrRejected):
		r.rejected++
		r.say("%s  not recalled: %v", row.ID, err)
		return nil
	case errors.Is(err, client.ErrNotFound):
		return nil // It has just been erased.
	case err != nil:
		return err
	}
	r.recalled++
	return r.print(struct {
		client.Receipt
		Supersedes string `json:"supersedes"`
	}{heir, row.ID}, safeLine("%s  supersedes %s (%s)", heir.ID, row.ID, row.Outcome))
}

func (r *recalling) sumUp(s *store) {
	if r.dryRun {
		r.say("Dry run: %s would be recalled.", render.Count(r.recalled, "verdict"))
	} else if r.say("%s recalled.", render.Count(r.recalled, "verdict")); r.recalled > 0 {
		r.sayIfUnattended(s)
	}
	if r.upToDate > 0 {
		r.say("Left alone, as decided under the active version: %d. A corrected playbook needs `gavel playbook activate FILE` first.", r.upToDate)
	}
}
