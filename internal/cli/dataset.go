package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/eval"
	"github.com/gavel/gavel/internal/eval/tuning"
	"github.com/gavel/gavel/pkg/ledger"
)

func labelsCommand(a *app) *cobra.Command {
	return datasetCommand(a, "labelled case", &cobra.Command{
		Use:     "labels",
		Short:   "Write the cases that people have decided, as a labelled set",
		Long:    "Write each reviewed case as a line of JSON, with the reviewer's verdict as its expected.\nThe lines hold masked fields too, and a later `gavel erase` does not reach them.",
		Example: "  gavel eval labels --playbook refunds >labelled.jsonl",
	}, func(_ context.Context, _ *store, log eval.Log) ([]ledger.Case, error) {
		if c, reviewed := log.Labelled(); reviewed {
			return []ledger.Case{c}, nil
		}
		return nil, nil
	})
}

func tuningCommand(a *app) *cobra.Command {
	return datasetCommand(a, "example", &cobra.Command{
		Use:   "tuning",
		Short: "Write good rulings and high-gain revisions as chat-format fine-tuning data",
		Long: "Write, as lines of {\"messages\": […]}, the rulings and revisions that a review or the case's expected bears out.\n" +
			"A later `gavel erase` does not reach them.",
		Example: "  gavel eval tuning --playbook refunds >tuning.jsonl",
	}, func(ctx context.Context, s *store, log eval.Log) ([]tuning.Example, error) {
		book, err := s.playbooks.Version(ctx, log.Head().PlaybookVersion)
		if err != nil {
			return nil, err
		}
		return tuning.Examples(ctx, book, log)
	})
}

// datasetCommand prints, as JSON Lines, what a function makes of each decided case.
func datasetCommand[T any](a *app, noun string, cmd *cobra.Command, lines func(context.Context, *store, eval.Log) ([]T, error)) *cobra.Command {
	filters, written := &filterFlags{}, 0
	write := func(ctx context.Context, s *store, log eval.Log) error {
		values, err := lines(ctx, s, log)
		for _, value := range values {
			if written++; err == nil {
				err = a.print(value, "")
			}
		}
		return err
	}
	cmd.Args = takes(0, 0)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		filter, err := filters.filter(a)
		if err != nil {
			return err
		}
		a.json, filter.Statuses, filter.Current, filter.OldestFirst = true, []ledger.Status{ledger.Decided}, true, true
		return a.with(ctx, func(s *store) error {
			return s.withArchive(ctx, func(archive eval.Archive) error {
				for log, err := range archive.Logs(ctx, filter) {
					if err == nil {
						err = write(ctx, s, log)
					}
					if err != nil {
						return err
					}
				}
				a.say("Wrote %s.", render.Count(written, noun))
				return nil
			})
		})
	}
	filters.playbook.register(cmd)
	filters.registerChanges(cmd)
	return cmd
}
