package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/eval"
	"github.com/gavel/gavel/internal/eval/report"
	"github.com/gavel/gavel/pkg/exhibit"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// casesPerSlot keeps every role's slots busy.
const casesPerSlot = 4

var errDryRun = errors.New("dry run")

// plan is what a study takes.
type plan struct {
	// books is the most playbooks, and limit the cases that it hears by default.
	books, limit int
	labelled     bool
}

// study is what the eval commands that hear cases share.
type study struct {
	hosting
	plan
	html, run string
	dryRun    bool

	opened *store
	books  []*playbook.Playbook
	cases  []eval.Case
	bench  eval.Bench
	// caveat is said with the cost, and verdict is the command's error once its report is out.
	caveat  string
	verdict error
}

func studyCommand(a *app, p plan, cmd *cobra.Command, conduct func(context.Context, *study) (report.Report, error)) *cobra.Command {
	e := &study{hosting: hosting{app: a}, plan: p}
	cmd.RunE = func(cmd *cobra.Command, files []string) error { return e.conduct(cmd.Context(), files, conduct) }
	e.register(cmd)
	a.offerJSON(cmd)
	flags := cmd.Flags()
	flags.IntVar(&e.limit, "limit", p.limit, "hear at most this many cases; 0 for all")
	flags.StringVar(&e.html, "html", "", "also write the report, with plots, to this `FILE`")
	flags.StringVar(&e.run, "run", "", "a `NAME` under which to hear everything anew, and to resume")
	flags.BoolVar(&e.dryRun, "dry-run", false, "state the cost and stop")
	return cmd
}

func (e *study) conduct(ctx context.Context, files []string, conduct func(context.Context, *study) (report.Report, error)) (err error) {
	if err := e.prepare(ctx, files); err != nil {
		return err
	}
	if e.opened, err = e.app.open(ctx, access{create: len(files) > 0, host: !e.dryRun, models: e.given}); err != nil {
		return err
	}
	defer e.opened.close()
	ctx, stop := e.attend(ctx, e.opened)
	defer stop()
	e.howToResume = "run the same command again to resume"
	e.bench = eval.Bench{
		Bus: e.opened.Bus, Setting: fmt.Sprint(e.runner.Default.Model, e.runner.Default.Small, e.run), Window: casesPerSlot * e.models.concurrency,
		Before: e.announce, Done: func() { e.progress.update(func() { e.progress.Done++ }) },
	}
	if slices.ContainsFunc(e.books, (*playbook.Playbook).Ruled) {
		e.bench.Setting += e.models.reader
		e.caveat = "That is for a chat model that reads every finding. Those that the reader settles, or that are stored, cost nothing."
	}
	r, err := conduct(ctx, e)
	switch e.progress.stop(); {
	case errors.Is(err, errDryRun):
		return nil
	case errors.Is(err, context.Canceled):
		return fmt.Errorf("%w; what was heard is stored: %s", errInterrupted, e.howToResume)
	case err != nil:
		return err
	}
	if err = e.print(r, r.Text()); err == nil && e.html != "" {
		err = writeWhole(e.html, true, r.WriteHTML)
	}
	return cmp.Or(err, e.verdict)
}

// prepare finds the mistakes that need no model, before anything is paid for.
func (e *study) prepare(ctx context.Context, files []string) error {
	e.playbooks.args = splitPlaybooks(e.playbooks.args...)
	if count := len(e.playbooks.args); count == 0 || count > e.plan.books {
		return fmt.Errorf("pass %s with --playbook FILE", []string{1: "one playbook", 2: "one playbook, or two to compare,"}[e.plan.books])
	}
	if _, err := os.Stat(filepath.Dir(e.html)); err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	for _, arg := range e.playbooks.args {
		book, err := e.playbookNamed(ctx, arg)
		if err != nil {
			return err
		}
		e.books = append(e.books, book)
	}
	e.playbooks.all = e.books
	if err := e.start(); err != nil || len(files) == 0 {
		return err
	}
	return e.readCases(ctx, files)
}

func (e *study) playbookNamed(ctx context.Context, arg string) (book *playbook.Playbook, err error) {
	if !isPlaybookName(arg) {
		return playbook.Load(arg)
	}
	err = e.with(ctx, func(s *store) error {
		book, err = s.playbooks.Active(ctx, arg)
		return err
	})
	return book, err
}

// readCases refuses a file with a faulty row, since leaving that out would change the figures.
func (e *study) readCases(ctx context.Context, files []string) error {
	var faults []error
	seen, unlabelled := map[string]bool{}, 0
	for row, err := range e.read(e.app, files, func(string) *playbook.Playbook { return e.books[0] }) {
		if err != nil {
			return err
		}
		if row.Err == nil {
			row.Case.Evidence, row.Err = exhibit.Read(ctx, row.Case.Evidence)
		}
		switch err = cmp.Or(row.Err, e.vet(row.Case)); {
		case errors.Is(err, eval.ErrUnlabelled):
			unlabelled++
		case err == nil && seen[row.Case.ID]:
			err = fmt.Errorf("the id %q comes twice", row.Case.ID)
			fallthrough
		case err != nil:
			faults = append(faults, fmt.Errorf("%s:%d: %w", row.File, row.Line, err))
		default:
			seen[row.Case.ID], e.cases = true, append(e.cases, eval.Case{Case: row.Case})
		}
		const mostFaults = 20
		if len(faults) == mostFaults || len(e.cases) == e.limit && e.limit > 0 {
			break
		}
	}
	if unlabelled > 0 {
		e.say("Left out, with no expected outcome, outputs or findings: %s.", render.Count(unlabelled, "case"))
	}
	if len(faults)+len(e.cases) == 0 {
		return errors.New(`there is no case to hear; a labelled one has "expected": {"outcome": …}, or the column expected.outcome`)
	}
	return errors.Join(faults...)
}

func (e *study) vet(c ledger.Case) error {
	for _, book := range e.books {
		if err := book.Admit(c); err != nil {
			return err
		}
		if _, err := eval.LabelOf(book, c); err != nil && (e.labelled || !errors.Is(err, eval.ErrUnlabelled)) {
			return err
		}
	}
	return nil
}

// announce states what arms will cost, and then starts the roles.
func (e *study) announce(ctx context.Context, arms ...eval.Arm) error {
	e.say("This is the cost if nothing is stored yet:")
	for _, arm := range arms {
		line, err := eval.Cost(ctx, arm, e.runner.Default)
		if err != nil {
			return err
		}
		e.say("  %s", line)
		e.progress.update(func() { e.progress.Read += len(arm.Cases) })
	}
	if e.caveat != "" {
		e.say("%s", e.caveat)
	}
	if e.dryRun {
		return errDryRun
	}
	books := make([]*playbook.Playbook, len(arms))
	for i, arm := range arms {
		books[i] = arm.Book
	}
	return e.serve(e.opened, books)
}

// percentage is a flag that takes 5% or 0.05.
type percentage float64

func (p *percentage) String() string { return strconv.FormatFloat(float64(*p), 'g', -1, 64) }
func (p *percentage) Type() string   { return "rate" }

func (p *percentage) Set(text string) error {
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	rate, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if percent {
		rate /= 100
	}
	if *p = percentage(rate); err == nil && rate > 0 && rate < 1 {
		return nil
	}
	return errors.New("write a rate such as 5% or 0.05")
}
