// Package roles takes one step of a case: it builds the prompt, asks a model,
// checks the reply and returns a turn. It knows nothing of queues or routing.
package roles

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/tools"
)

// Runner takes steps for every role. It is safe for concurrent use.
type Runner struct {
	Client *model.Client
	// Default serves the roles for which a playbook names no model.
	Default model.Config
	// Tools runs a playbook's look-ups. If it is nil, no tool answers.
	Tools *tools.Box
	// Reader gives the built-in reader when a finding first needs it. If it is nil, that rung is skipped.
	Reader func(context.Context) (Reader, error)
}

// Job is one task with all that it needs.
type Job struct {
	Book *playbook.Playbook
	Case ledger.Case
	// Memo, if set, is shared by the jobs that have this Book and Case.
	Memo *caseview.Memo
	// Ledger is as it stood when the task was queued, without the answers of parallel seats.
	Ledger ledger.Ledger
	Task   ledger.Task
	// StepID is sent to the model's endpoint as X-Gavel-Step.
	StepID string
	Meter  model.Meter
	// File gives the bytes of an exhibit that is a file.
	File func(context.Context, ledger.Evidence) ([]byte, error)
}

// Take does the job. On an error the turn still holds the usage.
func (r Runner) Take(ctx context.Context, job Job) (ledger.Turn, error) {
	job.Book = job.Book.For(job.Ledger)
	s := &sitting{Job: job, runner: r, view: job.Memo.Of(job.Book, job.Case, job.Ledger), turn: ledger.Turn{Task: job.Task}}
	s.Case = s.view.Case
	if s.step = steps[job.Task.Role][job.Task.Step]; s.step.take == nil {
		return s.turn, fmt.Errorf("this Gavel does not know the step %q: upgrade it, then retry the case", job.Task.Step)
	}
	if s.step.sources {
		if err := s.open(ctx); err != nil {
			return s.turn, err
		}
	}
	err := s.step.take(s, ctx)
	return s.turn, err
}

// CanGoOn reports whether the runner has a reader or a model for want of which a case is held.
func (r Runner) CanGoOn(book *playbook.Playbook, held ledger.Result) bool {
	return slices.ContainsFunc(held.Skipped, func(rung ledger.Rung) bool { return r.serves(book, rung) }) ||
		slices.ContainsFunc(held.Unread, func(u ledger.Unread) bool { return u.Cause == ledger.Unseen }) && r.Sighted(book) != nil
}

// serves reports whether the runner has what a rung of a playbook's rules takes.
func (r Runner) serves(book *playbook.Playbook, rung ledger.Rung) bool {
	switch rung {
	case ledger.ByReader:
		return r.Reader != nil
	case ledger.ByReading:
		return len(r.Models(book, ledger.Task{Role: ledger.Facts})) > 0
	}
	return !slices.ContainsFunc([]ledger.Role{ledger.Blue, ledger.Red, ledger.Judge}, func(role ledger.Role) bool {
		models := r.Models(book, ledger.Task{Role: role})
		return len(models) == 0 || models[0].Small
	})
}

// Models returns the models that serve a task, fallbacks last. It is empty when none is set.
func (r Runner) Models(book *playbook.Playbook, task ledger.Task) []model.Config {
	book = book.Stage(task.Stage)
	var own string
	switch {
	case task.Role == ledger.Red:
		own = book.RedPool[task.As].Model
	case task.Step == ledger.StepAudit:
		own = book.Roles[ledger.Prefilter].Model
	case task.Role == ledger.Judge:
		own = task.As
	}
	if named := book.ModelsFor(cmp.Or(own, book.Roles[task.Role].Model)); len(named) > 0 {
		return named
	}
	switch {
	case r.Default.Model != "":
		return []model.Config{r.Default}
	case task.Step == ledger.StepAudit:
		// A playbook need not name a judge's model where no judge rules.
		return book.ModelsFor(cmp.Or(append([]string{book.Roles[ledger.Blue].Model}, book.Jury.Models...)...))
	}
	return nil
}
