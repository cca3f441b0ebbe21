package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/store/index"
)

func listCommand(a *app) *cobra.Command {
	f, count := &filterFlags{}, false
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "Find cases, the latest change first",
		Example: "  gavel list --status needs_info,needs_review\n  gavel list --metadata ticket=T-19 --json\n  gavel list --fact reason=fault --outcome deny --since 2026-03-01 --count\n  gavel list --status decided --csv > verdicts.csv",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			filter, err := f.filter(a)
			if err != nil {
				return err
			}
			if count {
				return a.with(cmd.Context(), func(s *store) error { return a.count(cmd.Context(), s, filter) })
			}
			return a.with(cmd.Context(), func(s *store) error { return a.list(cmd.Context(), s, filter) })
		},
	}
	f.register(cmd)
	a.offerJSON(cmd)
	a.offerCSV(cmd)
	f.registerVerdict(cmd)
	cmd.Flags().BoolVar(&f.Current, "current", false, "leave out cases that have a successor, decided or not")
	cmd.Flags().BoolVar(&f.InForce, "in-force", false, "only verdicts that no later one has replaced")
	cmd.Flags().BoolVar(&f.Overdue, "overdue", false, "only unfinished cases that are past their deadline")
	cmd.Flags().BoolVar(&f.UrgentFirst, "urgent-first", false, "order by priority, then by due time, then by age")
	cmd.Flags().IntVar(&f.Limit, "limit", 0, "at most this many")
	cmd.Flags().BoolVar(&count, "count", false, "print only how many cases match")
	return cmd
}

func (a *app) count(ctx context.Context, s *store, filter index.Filter) error {
	return s.withIndex(ctx, func(x *index.Index) error {
		total, err := x.Count(ctx, filter)
		if err != nil {
			return err
		}
		return a.print(map[string]int{"total": total}, safeLine("%d", total))
	})
}

func (a *app) list(ctx context.Context, s *store, filter index.Filter) error {
	heading := render.Heading()
	report := func(row index.Row) error {
		text := heading + render.Row(row)
		heading = ""
		return a.print(row, text)
	}
	if a.csv {
		table, err := a.beginCSV(ctx, s, filter.Playbook)
		if err != nil {
			return err
		}
		report = func(row index.Row) error {
			// The index has neither outputs nor the decision.
			result, err := s.client.Get(ctx, row.Playbook, row.ID)
			if err != nil {
				return err
			}
			return table.Write(result)
		}
	}
	listed, err := s.eachCase(ctx, filter, report)
	if err == nil && listed == 0 {
		a.say("No case matches.")
	}
	return err
}

func (a *app) beginCSV(ctx context.Context, s *store, only string) (*render.CSV, error) {
	books, err := s.activeBooks(ctx, strings.Fields(only))
	if err != nil {
		return nil, err
	}
	table := render.NewCSV(a.stdout, books)
	return table, table.Begin()
}

// eachCase calls visit for each case that matches, and counts them.
func (s *store) eachCase(ctx context.Context, filter index.Filter, visit func(index.Row) error) (visited int, err error) {
	err = s.withIndex(ctx, func(x *index.Index) error {
		for row, err := range x.List(ctx, filter) {
			if err == nil {
				err = visit(row)
			}
			if err != nil {
				return err
			}
			visited++
		}
		return nil
	})
	return visited, err
}
