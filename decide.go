package gavel

import (
	"context"
	"fmt"
	"time"

	"github.com/gavel/gavel/internal/cases/batch"
	"github.com/gavel/gavel/pkg/ledger"
)

// DefaultPatience is how long Decide waits for a model that does not answer.
const DefaultPatience = 20 * time.Second

// ErrBudgetSpent means that Decide has stopped waiting for a daily budget. The case is stored, and goes on when there is room.
var ErrBudgetSpent = batch.ErrBudgetSpent

// waiter is a call of Decide.
type waiter struct {
	playbook string
	patience batch.Patience
	giveUp   context.CancelCauseFunc
}

// Decide submits a case, and waits until it is decided, failed or waiting for a person: see Result.Status.
// Given the same case again, it resumes or returns the stored result, and pays for nothing twice.
//
// In a data directory, it starts every role unless they are served already. On an outside server it starts none.
// If a model in this process stays out of reach, or the daily budget is spent, it returns an error, and the case stays stored.
func (g *Gavel) Decide(ctx context.Context, c Case) (Result, error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	defer context.AfterFunc(g.life, func() { giveUp(ErrClosed) })()
	w := &waiter{patience: batch.Patience{Limit: DefaultPatience}, giveUp: giveUp}
	book, unknown := g.playbooks.Active(ctx, c.Playbook)
	if unknown == nil { // Otherwise the submission says what is wrong.
		w.playbook = book.Name
	}
	needsModels, err := g.join(w)
	defer g.leave(w)
	if err == nil && needsModels && unknown == nil {
		err = g.opts.Require(ledger.Roles(), book)
	}
	if err != nil {
		return Result{}, err
	}

	receipt, err := g.Submit(ctx, c)
	var result Result
	if err == nil {
		go func() {
			giveUp(w.patience.UntilSpent(ctx, g.bus, func(playbook string) bool { return playbook == receipt.Playbook }))
		}()
		result, _, err = batch.Await(ctx, g.Client, receipt, func(held Result) bool {
			return needsModels && unknown == nil && held.PlaybookVersion == book.Version() && g.runner.CanGoOn(book, held)
		})
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return result, err
}

// join starts the roles if nothing in this process serves, and reports whether the case then rests on this process's models.
func (g *Gavel) join(w *waiter) (needsModels bool, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.serving == 0 {
		if err := g.enter(); err != nil {
			return false, err
		}
		g.servesAll = true
		go func() {
			if err := g.serve(g.life, Serving{Roles: ledger.Roles(), AsHost: true}); err != nil {
				w.giveUp(err)
			}
		}()
	}
	g.waiters[w] = true
	return g.servesAll && (g.Hosting() || g.Unattended()), nil
}

func (g *Gavel) leave(w *waiter) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.waiters, w)
}

func (g *Gavel) tellWaiters(report Report) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for w := range g.waiters {
		if w.playbook == report.Playbook {
			if w.patience.Note(report.Usage, report.Blocking(), time.Now()) != nil {
				w.giveUp(fmt.Errorf("%w; the case is stored, and goes on when the model answers", report.Outage))
			}
		}
	}
}
