package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/recall"
	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

type recalling struct {
	*app
	filterFlags
	dryRun, changed bool
	by              string

	recalled, upToDate, rejected int
}

func recallCommand(a *app) *cobra.Command {
	r := &recalling{app: a}
	cmd := &cobra.Command{
		Use:   "recall (ID | --cites SOURCE | --changed)",
		Short: "Resubmit verdicts under a corrected playbook",
		Long: "Resubmit decided cases under their playbook's active version, as new cases that name the one they supersede.\n" +
			"The old verdicts stay on record, and one that a person gave goes back to a person. Running it twice recalls nothing twice.\n" +
			"--changed takes the verdicts that cite a clause which the active version changes or removes, and those that a changed rule may now decide.",
		Example: "  gavel playbook activate refunds.yaml\n  gavel recall --cites policy:3.2 --playbook refunds --dry-run\n  gavel recall --changed --playbook refunds",
		Args:    takes(0, 1),
		RunE:    func(cmd *cobra.Command, args []string) error { return r.run(cmd.Context(), args) },
	}
	r.register(cmd)
	r.registerVerdict(cmd)
	a.offerJSON(cmd)
	_ = cmd.Flags().MarkHidden("status") // Only decided cases are recalled.
	cmd.Flags().StringVar(&r.by, "by", "", "`NAME` of who recalls; under limits of authority it is needed, and they cannot review the new cases")
	cmd.Flags().BoolVar(&r.dryRun, "dry-run", false, "list the cases and change nothing")
	cmd.Flags().BoolVar(&r.changed, "changed", false, "pick the verdicts that the differences between their version and the active one bear on")
	return cmd
}

func (r *recalling) run(ctx context.Context, ids []string) error {
	filter, err := r.filter(r.app)
	switch {
	case err != nil:
		return err
	case client.CheckSubmitter(r.by) != nil:
		return fmt.Errorf("--by: %w", client.CheckSubmitter(r.by))
	case r.changed && filter.Cites != "":
		return errors.New("give --changed or --cites, not both")
	case len(ids) == 1:
		filter.ID = ids[0]
	case filter.Cites == "" && !r.changed:
		return errors.New("name a case, or pick verdicts with --cites SOURCE or --changed")
	}
	filter.Statuses, filter.Current, filter.OldestFirst = []ledger.Status{ledger.Decided}, true, true
	return r.with(ctx, func(s *store) error {
		if err := r.requireActive(ctx, s); err != nil {
			return err
		}
		catches, err := r.byVersion(ctx, s, filter)
		matched := map[[2]string]bool{}
		for i := 0; err == nil && i < len(catches); i++ {
			_, err = s.eachCase(ctx, catches[i].Filter, func(row index.Row) error {
				key := [2]string{row.Playbook, row.ID}
				if matched[key] {
					return nil
				}
				if wanted, err := catches[i].takes(ctx, s, row); err != nil || !wanted {
					return err
				}
				matched[key] = true
				return r.recall(ctx, s, row)
			})
		}
		if err == nil && len(matched) == 0 && filter.ID != "" && !r.changed {
			return fmt.Errorf("%w: %q has no verdict, or has been superseded already", client.ErrNotFound, filter.ID)
		}
		r.sumUp(s)
		if err == nil && r.rejected > 0 {
			return errCases
		}
		return err
	})
}

// catch is the verdicts that a filter finds and, if there is a reach, that their rule puts within it.
type catch struct {
	index.Filter
	reach *recall.Reach
}

func (p catch) takes(ctx context.Context, s *store, row index.Row) (bool, error) {
	if p.reach == nil {
		return true, nil
	}
	result, err := s.client.Get(ctx, row.Playbook, row.ID)
	if errors.Is(err, client.ErrNotFound) {
		return false, nil // It has just been erased.
	}
	return err == nil && p.reach.TouchesRule(result.Rule), err
}

// byVersion gives a catch for each id that the cited or changed sources have in each version of a policy.
func (r *recalling) byVersion(ctx context.Context, s *store, filter index.Filter) (catches []catch, err error) {
	source := filter.Cites
	if source == "" && !r.changed {
		return []catch{{Filter: filter}}, nil
	}
	filter.Cites = ""
	versions, err := s.versions(ctx, filter)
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
		var cited []string
		if r.changed {
			reach := recall.ReachOf(earlier, active)
			if cited = reach.Sources; reach.TouchesRules() {
				catches = append(catches, catch{filter, &reach})
			}
			if len(reach.Added) > 0 {
				r.say("New since version %.12s, and named by no rule: %s. No verdict cites them: recall those that they bear on by id or with --cites.",
					filter.Version, words.Clip(strings.Join(reach.Added, ", "), 200))
			}
		} else {
			cited = recall.CitedAs(source, earlier.Corpus(), active.Corpus())
		}
		for _, id := range cited {
			catches = append(catches, catch{Filter: filter})
			catches[len(catches)-1].Cites = id
		}
	}
	return catches, nil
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
	case !r.dryRun:
		if err := requireName(book, r.by); err != nil {
			return err
		}
	}
	heir := client.Receipt{Playbook: row.Playbook}
	if heir.ID, err = recall.FreeID(ctx, s.client, row.Playbook, row.ID, book.Version()); err == nil && !r.dryRun {
		heir, err = recall.Resubmit(ctx, s.client.As(r.by), row.Playbook, row.ID, heir.ID)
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
