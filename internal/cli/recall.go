package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/recall"
	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/store/index"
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
			"The old verdicts stay on record, and one that a person gave goes back to a person. Running it twice recalls nothing twice.",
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
		filters, err := r.byVersion(ctx, s, filter)
		matched := map[[2]string]bool{}
		for i := 0; err == nil && i < len(filters); i++ {
			_, err = s.eachCase(ctx, filters[i], func(row index.Row) error {
				key := [2]string{row.Playbook, row.ID}
				if matched[key] {
					return nil
				}
				matched[key] = true
				return r.recall(ctx, s, row)
			})
		}
		if err == nil && len(matched) == 0 && filter.ID != "" {
			return fmt.Errorf("%w: %q has no verdict, or has been superseded already", client.ErrNotFound, filter.ID)
		}
		r.sumUp(s)
		if err == nil && r.rejected > 0 {
			return errCases
		}
		return err
	})
}

// byVersion gives a filter for each id that the cited source has in each version of a policy.
func (r *recalling) byVersion(ctx context.Context, s *store, filter index.Filter) (filters []index.Filter, err error) {
	source := filter.Cites
	if source == "" {
		return []index.Filter{filter}, nil
	}
	filter.Cites = ""
	var versions []string
	err = s.withIndex(ctx, func(x *index.Index) (err error) {
		versions, err = x.Versions(ctx, filter)
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, filter.Version = range versions {
		earlier, err := s.playbooks.Version(ctx, filter.Version)
		if err != nil {
			return nil, err
		}
		active, err := s.playbooks.Active(ctx, earlier.Name)
		if err != nil {
			return nil, err
		}
		for _, filter.Cites = range recall.CitedAs(source, earlier.Corpus().Clauses(), active.Corpus().Clauses()) {
			filters = append(filters, filter)
		}
	}
	return filters, nil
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
	if active, err := s.playbooks.Active(ctx, name); err != nil || active.Version() == book.Version() {
		return err
	}
	return fmt.Errorf("%s is not the active version of %s: run `gavel playbook activate %[1]s` first", file, name)
}

func (r *recalling) recall(ctx context.Context, s *store, row index.Row) error {
	book, err := s.playbooks.Active(ctx, row.Playbook)
	switch {
	case err != nil:
		return err
	case book.Version() == row.PlaybookVersion:
		r.upToDate++
		return nil
	}
	heir := client.Receipt{Playbook: row.Playbook}
	if heir.ID, err = recall.FreeID(ctx, s.client, row.Playbook, row.ID, book.Version()); err == nil && !r.dryRun {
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
