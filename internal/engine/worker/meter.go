package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/playbook"
)

// headCheckLife is how long a check of the head stands. A rate limit, or the queue for a shared meter, can hold a call for seconds.
const headCheckLife = 10 * time.Millisecond

// overBudget holds a case.
type overBudget string

func (o overBudget) Error() string { return string(o) }

// busTrouble is a failure to reach the store, which says nothing about the case.
type busTrouble struct{ error }

// meter stands before every model call of one job.
type meter struct {
	*job
	used tally
}

// tally is model use as a ceiling counts it. It is also the stored form of a day's meter.
type tally struct {
	Calls  int     `json:"calls"`
	Tokens int     `json:"tokens"`
	Cost   float64 `json:"cost"`
}

func tallyOf(u ledger.Usage) tally {
	return tally{u.Answered(), u.InputTokens + u.OutputTokens, u.Cost}
}

func (t tally) plus(other tally, times int) tally {
	return tally{t.Calls + times*other.Calls, t.Tokens + times*other.Tokens, t.Cost + float64(times)*other.Cost}
}

func (t tally) usage() ledger.Usage {
	return ledger.Usage{Calls: t.Calls, InputTokens: t.Tokens, Cost: t.Cost}
}

// Admit reserves the most that a call can use, so that a ceiling is never passed and then noticed.
func (m *meter) Admit(ctx context.Context, cfg model.Config, usage ledger.Usage) (func(ledger.Usage), error) {
	worst := tallyOf(usage)
	if err := m.fitsCase(cfg, worst); err != nil {
		return nil, err
	}
	// Reservations come after this check, so that a repeated task takes none.
	if err := m.checkHead(ctx); err != nil {
		return nil, trouble(err)
	}
	checked := time.Now()
	correctDay, err := m.reserveDay(ctx, worst)
	if err != nil {
		return nil, trouble(err)
	}
	slot := span(cfg, usage)
	refund := func(actual ledger.Usage) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastWords)
		defer cancel()
		// A refund that is lost errs on the side of the limit.
		correctDay(ctx, tallyOf(actual).plus(worst, -1))
		_, _ = m.pace(ctx, cfg, span(cfg, actual)-slot)
	}
	m.watch.pause()
	if err = m.awaitSlot(ctx, cfg, slot); err == nil && time.Since(checked) > headCheckLife {
		err = m.checkHead(ctx)
	}
	if err != nil {
		refund(ledger.Usage{})
		return nil, trouble(err)
	}
	m.watch.resume()
	return func(actual ledger.Usage) {
		if actual.Unanswered > 0 {
			m.watch.forget()
		}
		m.used = m.used.plus(tallyOf(actual), 1)
		refund(actual)
	}, nil
}

func trouble(err error) error {
	_, waits := errors.AsType[daySpent](err)
	if _, spent := errors.AsType[overBudget](err); spent || waits || errors.Is(err, errNotWanted) {
		return err
	}
	return busTrouble{err}
}

// fitsCase gives each of the parallel seats an equal share of what is left, so that they need not confer.
func (m *meter) fitsCase(cfg model.Config, worst tally) error {
	budget := m.budget
	if budget.BoundsCost() && !m.book.Priced(cfg) {
		return overBudget("the playbook limits cost, but model " + cfg.Model + " has no price")
	}
	// Attempts that were put off come out of this seat's share, since the others have already taken theirs.
	spent := m.From.Ledger.Spent
	unfinished := tallyOf(spent.Unfinished)
	own := m.used.plus(worst, 1).plus(unfinished, 1)
	projected := tallyOf(spent.Usage).plus(unfinished, -1).plus(own, len(m.From.Ledger.Pending))
	switch share := m.From.Ledger.Share(); {
	case budget.Case.Passed(projected.usage(), share) == "":
		return nil
	case share < 1:
		return overBudget(fmt.Sprintf("the next call could pass its %.0f%% of the case's budget of %s", 100*share, budget.Case.Passed(projected.usage(), share)))
	}
	return overBudget("the next call could pass the case's budget of " + budget.Case.Passed(projected.usage(), 1))
}

// reserveDay charges the playbook's budget for today, and returns what corrects that charge.
func (m *meter) reserveDay(ctx context.Context, worst tally) (correct func(context.Context, tally), err error) {
	ceiling := m.budget.Day
	if ceiling == (playbook.Ceiling{}) {
		return func(context.Context, tally) {}, nil
	}
	// Waiting would not help a step that is too large for a whole day.
	need := m.used.plus(worst, 1)
	if limit := ceiling.Passed(need.usage(), 1); limit != "" {
		return nil, overBudget("this one step could pass the playbook's whole daily budget of " + limit)
	}
	l := m.leases.of(m.bus, dayMeter(m.book.Name, m.today()), ceiling)
	return l.correct, l.reserve(ctx, worst, need)
}
