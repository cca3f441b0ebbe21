package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/index"
	"github.com/gavel/gavel/internal/render"
)

func listCommand(a *app) *cobra.Command {
	f := &filterFlags{}
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "Find cases, the latest change first",
		Example: "  gavel list --status needs_info,needs_review\n  gavel list --metadata ticket=T-19 --json",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			filter, err := f.filter(a)
			if err != nil {
				return err
			}
			return a.with(cmd.Context(), func(s *store) error { return a.list(cmd.Context(), s, filter) })
		},
	}
	f.register(cmd)
	a.offerJSON(cmd)
	f.registerVerdict(cmd)
	cmd.Flags().BoolVar(&f.Current, "current", false, "leave out cases that a recall has superseded")
	cmd.Flags().IntVar(&f.Limit, "limit", 0, "at most this many")
	return cmd
}

func (a *app) list(ctx context.Context, s *store, filter index.Filter) error {
	heading := render.Heading()
	listed, err := s.eachCase(ctx, filter, func(row index.Row) error {
		text := heading + render.Row(row)
		heading = ""
		return a.print(row, text)
	})
	if err == nil && listed == 0 {
		a.say("No case matches.")
	}
	return err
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
