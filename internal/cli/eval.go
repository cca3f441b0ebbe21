package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/eval"
	"github.com/gavel/gavel/internal/eval/report"
	"github.com/gavel/gavel/internal/store/index"
)

func evalCommand(a *app) *cobra.Command {
	var names []string
	var equalTokens bool
	cmd := studyCommand(a, plan{books: 2, labelled: true}, &cobra.Command{
		Use:   "eval FILE... --playbook FILE",
		Short: "Measure whether debate pays on your own labelled cases",
		Long: "Hear labelled cases under several arms, and compare their accuracy, coverage and cost.\n" +
			"An arm is a protocol, vote:SIZE, or `playbook` for the playbook as written. With two playbooks, each arm runs under each.\n\n" +
			"Every study states its cost first, publishes no event, activates no playbook, and resumes when it is run again.",
		Example: "  gavel eval cases.jsonl --playbook refunds.yaml --arms direct,vote,debate --equal-tokens --html report.html\n" +
			"  gavel eval cases.jsonl --playbook today.yaml --playbook candidate.yaml",
		Args: takes(1, -1),
	}, func(ctx context.Context, e *study) (report.Report, error) {
		arms, err := e.arms(names)
		if err == nil && equalTokens {
			if err = eval.CheckEqualTokens(arms); err == nil {
				err = eval.GuessVote(ctx, arms, e.runner.Default)
			}
			e.caveat = "The vote's size is a guess until the other arms have run. It then takes about the tokens of the dearest."
		}
		if err != nil {
			return report.Report{}, err
		}
		return e.bench.Arms(ctx, arms, equalTokens)
	})
	cmd.Flags().StringSliceVar(&names, "arms", nil, "what to compare, the baseline first (default: direct and the playbook, or else the two playbooks, or one with rules alone)")
	cmd.Flags().BoolVar(&equalTokens, "equal-tokens", false, "size the vote to use as many tokens as the dearest other arm")
	cmd.AddCommand(roundsCommand(a), pilotCommand(a), judgeCommand(a), prefilterCommand(a), calibrateCommand(a), backtestCommand(a), labelsCommand(a), tuningCommand(a))
	return cmd
}

func (e *study) arms(names []string) (arms []eval.Arm, err error) {
	switch {
	case len(names) > 0:
	case len(e.books) > 1 || e.books[0].Ruled():
		names = []string{eval.AsWritten}
	default:
		names = []string{"direct", eval.AsWritten}
	}
	for i, book := range e.books {
		for _, name := range names {
			arm, err := eval.ArmOf(book, strings.ToLower(strings.TrimSpace(name)), e.cases)
			if err != nil {
				return nil, err
			}
			if len(e.books) > 1 {
				arm.Name = strings.TrimSuffix(e.playbooks.args[i]+" "+arm.Name, " "+eval.AsWritten)
			}
			if slices.ContainsFunc(arms, func(other eval.Arm) bool { return other.Name == arm.Name }) {
				return nil, fmt.Errorf("the arm %s is named twice", arm.Name)
			}
			arms = append(arms, arm)
		}
	}
	return arms, nil
}

func roundsCommand(a *app) *cobra.Command {
	var most int
	cmd := studyCommand(a, plan{books: 1, labelled: true}, &cobra.Command{
		Use: "rounds FILE... --playbook FILE", Short: "Plot quality and cost against the round cap, and suggest a cap", Args: takes(1, -1),
	}, func(ctx context.Context, e *study) (report.Report, error) {
		if most < 2 || most > 10 {
			return report.Report{}, errors.New("--max is from 2 to 10")
		}
		return e.bench.Rounds(ctx, e.books[0], e.cases, most)
	})
	cmd.Flags().IntVar(&most, "max", 4, "the highest cap to try")
	return cmd
}

func pilotCommand(a *app) *cobra.Command {
	return studyCommand(a, plan{books: 1, limit: 30}, &cobra.Command{
		Use: "pilot FILE... --playbook FILE", Short: "Check on 30 cases that each role does its job; needs no labels", Args: takes(1, -1),
	}, func(ctx context.Context, e *study) (report.Report, error) {
		return e.bench.Pilot(ctx, e.books[0], e.cases)
	})
}

func judgeCommand(a *app) *cobra.Command {
	return studyCommand(a, plan{books: 1}, &cobra.Command{
		Use: "judge FILE... --playbook FILE", Short: "Count the judge's flips under swapped order, swapped labels, padding and a repeat", Args: takes(1, -1),
	}, func(ctx context.Context, e *study) (report.Report, error) {
		return e.bench.Judge(ctx, e.books[0], e.cases)
	})
}

func prefilterCommand(a *app) *cobra.Command {
	return studyCommand(a, plan{books: 1, labelled: true}, &cobra.Command{
		Use:   "prefilter [FILE...] --playbook FILE",
		Short: "Count the calls that the prefilter saves, and the errors that it lets through",
		Long:  "Count the calls that the prefilter saves, and the errors that it lets through: on labelled cases or, with no FILE, by the stored shadow debates.",
		Args:  takes(0, -1),
	}, func(ctx context.Context, e *study) (r report.Report, err error) {
		if len(e.cases) > 0 {
			return e.bench.Prefilter(ctx, e.books[0], e.cases)
		}
		err = e.opened.withArchive(ctx, func(archive eval.Archive) error {
			r, err = archive.Shadows(ctx, e.books[0].Name)
			return err
		})
		return r, err
	})
}

func calibrateCommand(a *app) *cobra.Command {
	var limit percentage
	var write bool
	cmd := studyCommand(a, plan{books: 1, labelled: true}, &cobra.Command{
		Use:     "calibrate [FILE...] --playbook FILE --error RATE",
		Short:   "Find the confidence at which automatic verdicts err at most at a rate",
		Long:    "From labelled cases and stored reviews, find the confidence at which automatic verdicts err at most at a rate, with 95% confidence.\nIt exits with 1 if there is none.",
		Example: "  gavel eval calibrate labelled.jsonl --playbook refunds.yaml --error 5% --write",
		Args:    takes(0, -1),
	}, func(ctx context.Context, e *study) (r report.Report, err error) {
		path := e.playbooks.args[0]
		if limit == 0 || write && isPlaybookName(path) {
			return r, errors.New("give the highest rate of error, such as --error 5%, and with --write the playbook's file")
		}
		var found map[string]float64
		err = e.opened.withArchive(ctx, func(archive eval.Archive) error {
			r, found, err = e.bench.Calibrate(ctx, archive, e.books[0], e.cases, float64(limit))
			return err
		})
		switch {
		case err != nil:
		case found == nil:
			e.verdict = errCases
		case !write:
			r.Conclude("Pass --write to put this under release in the playbook: %s", eval.ThresholdLine(found))
		default:
			if e.verdict = eval.WriteThresholds(path, e.books[0], found); e.verdict == nil {
				r.Conclude("%s now has %s. Give it to new cases with `gavel playbook activate`.", path, eval.ThresholdLine(found))
			}
		}
		return r, err
	})
	cmd.Flags().Var(&limit, "error", "the highest `RATE` of error among automatic verdicts: 5% or 0.05")
	cmd.Flags().BoolVar(&write, "write", false, "write the thresholds into the playbook's file")
	return cmd
}

func backtestCommand(a *app) *cobra.Command {
	var allowed int
	filters := &filterFlags{}
	cmd := studyCommand(a, plan{books: 1, limit: 200}, &cobra.Command{
		Use:     "backtest --playbook FILE",
		Short:   "Hear stored cases under a candidate playbook, and list the verdicts that flip",
		Long:    "Hear the latest decided cases of a playbook's name under its file, each as of its own date.\nIt exits with 1 if more than --allow verdicts flip or are no longer decided.",
		Example: "  gavel eval backtest --playbook candidate.yaml --since 168h --allow 2",
		Args:    takes(0, 0),
	}, func(ctx context.Context, e *study) (r report.Report, err error) {
		filter, err := filters.filter(a)
		if filter.Limit = e.limit; err != nil {
			return r, err
		}
		err = e.opened.withArchive(ctx, func(archive eval.Archive) error {
			var changed int
			if r, changed, err = e.bench.Backtest(ctx, archive, filter, e.books[0]); changed > allowed {
				e.verdict = errCases
			}
			return err
		})
		return r, err
	})
	filters.registerChanges(cmd)
	filters.registerVerdict(cmd)
	cmd.Flags().IntVar(&allowed, "allow", 0, "how many verdicts may change")
	return cmd
}

func (s *store) withArchive(ctx context.Context, work func(eval.Archive) error) error {
	return s.withIndex(ctx, func(x *index.Index) error { return work(eval.Archive{Index: x, Client: s.client}) })
}
