package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/eval/estimate"
	"github.com/gavel/gavel/pkg/exhibit"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

type estimation struct {
	*app
	input
	models modelFlags
}

func estimateCommand(a *app) *cobra.Command {
	e := &estimation{app: a}
	cmd := &cobra.Command{
		Use:     "estimate FILE [CASES...]",
		Short:   "Give the ceiling and the likely calls, tokens and cost",
		Long:    "Give the ceiling and the likely calls, tokens and cost, for one case and for files of them.\nIt calls no model and opens no store.",
		Example: "  gavel playbook estimate refunds.yaml cases.csv --model-price-input 0.4 --model-price-output 1.6",
		Args:    takes(1, -1),
		RunE:    func(cmd *cobra.Command, args []string) error { return e.run(cmd.Context(), args[0], args[1:]) },
	}
	e.registerEncoding(cmd)
	e.models.register(cmd)
	return cmd
}

func (e *estimation) run(ctx context.Context, path string, files []string) error {
	book, err := playbook.Load(path)
	if err != nil {
		return err
	}
	estimator, err := estimate.New(book, e.models.config)
	if err != nil {
		return err
	}
	rejected := 0
	if len(files) == 0 {
		err = estimator.Blank(ctx)
	} else {
		rejected, err = e.add(ctx, estimator, book, files)
	}
	if err != nil {
		return err
	}
	report := estimator.Report()
	if err := e.print(report, estimateText(report)); err != nil || rejected == 0 {
		return err
	}
	return errCases
}

func (e *estimation) add(ctx context.Context, estimator *estimate.Estimator, book *playbook.Playbook, files []string) (rejected int, err error) {
	// An id is paid for once, however often it comes.
	seen := map[string]bool{}
	for row, err := range e.read(e.app, files, func(string) *playbook.Playbook { return book }) {
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return rejected, err
		}
		refusal := row.Err
		if named := cmp.Or(row.Case.Playbook, book.Name); refusal == nil && named != book.Name {
			refusal = fmt.Errorf("the case is for playbook %q", named)
		}
		if refusal == nil && !seen[row.Case.ID] {
			if row.Case.Evidence, refusal = exhibit.Read(ctx, row.Case.Evidence); refusal == nil {
				refusal = estimator.Add(ctx, row.Case)
			}
			seen[row.Case.ID] = refusal == nil
		}
		if refusal != nil && ctx.Err() == nil {
			rejected++
			result := ledger.Rejection(row.Case, refusal, time.Now())
			result.File, result.Line = row.File, row.Line
			_, _ = fmt.Fprint(e.stderr, render.Result(result)) // There is nowhere left to report it.
		}
	}
	return rejected, ctx.Err()
}

// estimateText sets out a report as a table with its notes.
func estimateText(report estimate.Report) string {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(safeLine(format, args...)) }
	line("Playbook %s at version %.12s", report.Playbook, report.Version)
	priced := len(report.Unpriced) == 0 || report.PerCase.Ceiling.Cost > 0
	const layout = "%-26s %10s %15s %12s"
	table := func(title string, figures estimate.Figures) {
		line("")
		line(layout, title, "calls", "tokens", "cost")
		row := func(label string, a estimate.Amount) {
			cost := "no price"
			if priced {
				cost = render.Cost(a.Cost)
			}
			line(layout, "  "+label, humanize.Commaf(math.Round(10*a.Calls)/10), humanize.Commaf(math.Round(a.Tokens)), cost)
		}
		if figures.Low == figures.High {
			row("likely", figures.High)
		} else {
			row("likely, rated low-risk", figures.Low)
			row("likely, rated high-risk", figures.High)
		}
		row("ceiling", figures.Ceiling)
	}
	table("One case", report.PerCase)
	if report.Cases > 0 {
		table(fmt.Sprint("In all, ", render.Count(report.Cases, "case")), report.Total)
	}
	line("")
	for _, note := range report.Notes {
		line("%s", note)
	}
	return text.String()
}
