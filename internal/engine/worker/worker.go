// Package worker runs the one loop that every role shares: take a task, check
// that the case still wants it, run it, and commit the record that follows.
package worker

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/rs/zerolog"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/roles"
)

// Bodies are kept between a case's steps, within a bound on memory.
const (
	keptBodies      = 4096
	largestKeptBody = 8 << 10
)

// lastWords is how long a step that shutdown cut short may take to record its calls.
const lastWords = 2 * time.Second

// Report tells an observer how one task went. It holds no case text.
type Report struct {
	Key, Playbook string
	Task          ledger.Task
	Model         string
	Usage         ledger.Usage
	// Submitted is the case's time, and the others the task's.
	Submitted, Queued, Started, Ended time.Time
	// Committed is false when another worker, or a cancellation, came first.
	Committed bool
	// Status is the case's after the commit.
	Status ledger.Status
	// Outage is set when the task was put off because no model could be reached.
	Outage *model.Error
}

// Blocking is the outage, unless the task is one that gives up by itself, as a juror does.
func (r Report) Blocking() *model.Error {
	if r.Task.PatienceMS > 0 {
		return nil
	}
	return r.Outage
}

type worker struct {
	bus       *bus.Bus
	playbooks *playbooks.Store
	runner    roles.Runner
	log       zerolog.Logger
	observe   func(Report)
	roles     []ledger.Role
	bodies    *lru.Cache[bodyKey, *body]
	leases    leases
}

func newWorker(b *bus.Bus, opts Options) *worker {
	bodies, _ := lru.New[bodyKey, *body](keptBodies) // It fails only for a size of zero.
	return &worker{bus: b, playbooks: playbooks.New(b), runner: opts.Runner, log: opts.Log, observe: opts.Observe, roles: opts.Roles, bodies: bodies}
}

// body is a case as last amended, with what its steps have made of it.
type body struct {
	ledger.Case
	memo caseview.Memo
}

type bodyKey struct {
	key string
	n   int
	// The rest tell a case from a duplicate of an archived one.
	fingerprint, version string
}

func keyOfBody(from bus.Entry) bodyKey {
	return bodyKey{from.Key, from.Ledger.Body, from.Ledger.Fingerprint, from.PlaybookVersion}
}

// job is one delivery on its way to a commit.
type job struct {
	*worker
	bus.Delivery
	book   *playbook.Playbook
	budget playbook.Budget
	heard  *body
	// head is the latest of the case's records that this job has seen.
	head  bus.Entry
	watch stopwatch
	// followed has a report for each later step that the commit stores too.
	followed []Report
}

var errNotWanted = errors.New("the case no longer wants this task")

// handle returns nil, and so acknowledges the task, only once the head no longer wants it.
func (w *worker) handle(ctx context.Context, delivery bus.Delivery) error {
	book, err := w.playbooks.Version(ctx, delivery.From.PlaybookVersion)
	if err != nil {
		return err
	}
	body, err := w.body(ctx, delivery.From)
	if err != nil {
		return err
	}
	budget, err := w.budget(ctx, book)
	if err != nil {
		return err
	}
	j := &job{worker: w, Delivery: delivery, book: book, budget: budget, heard: body, head: delivery.From}
	report := j.begin()
	turn, err := j.take(ctx)
	fault, fromModel := errors.AsType[*model.Error](err)
	outage := fromModel && j.waitsOut(fault)
	if outage {
		// No call may have been made, and so no check. A task that is over must not wait out the outage.
		_ = j.checkHead(ctx) // What it learns is in j.head.
	}
	turn.TookMS = j.watch.used.Milliseconds()
	report.Model, report.Usage = turn.Model, turn.Usage
	if outage && j.head.Ledger.Wants(j.Task) {
		report.Outage = fault
	}

	report.Committed, err = j.finish(ctx, turn, err)
	if j.head.Ledger.Status != ledger.Running {
		w.bodies.Remove(keyOfBody(j.From))
	}
	if report.Committed {
		for _, next := range j.followed {
			report.Status, report.Ended = ledger.Running, next.Started
			w.observe(report)
			report = next
			report.Committed = true
		}
	}
	report.Status, report.Ended = j.head.Ledger.Status, time.Now()
	w.observe(report)
	// A crash here redelivers the task, and the moved head makes the next worker skip it.
	return err
}

func (j *job) begin() Report {
	return Report{Key: j.From.Key, Playbook: j.book.Name, Task: j.Task, Submitted: j.From.Ledger.Submitted, Queued: j.From.At, Started: time.Now()}
}

func (w *worker) body(ctx context.Context, from bus.Entry) (*body, error) {
	key := keyOfBody(from)
	if kept, ok := w.bodies.Get(key); ok {
		return kept, nil
	}
	holder := from
	if holder.Case == nil {
		var err error
		if holder, err = w.bus.Record(ctx, from.Key, key.n); err != nil {
			return nil, err
		}
	}
	c, err := w.bus.Body(ctx, holder)
	read := &body{Case: c}
	if err == nil && len(holder.Data) <= largestKeptBody && !slices.ContainsFunc(c.Evidence, ledger.Evidence.IsFile) {
		w.bodies.Add(key, read)
	}
	return read, err
}

// take runs the role. A bug that one case sets off fails that case, and not every worker that is handed it.
func (j *job) take(ctx context.Context) (turn ledger.Turn, err error) {
	defer func() {
		if recover() != nil {
			turn, err = ledger.Turn{Task: j.Task}, j.panicked()
		}
	}()
	// The meter checks the head before a model call. Tools and the reader come with no such call.
	if j.Task.Role == ledger.Facts && len(j.book.Tools) > 0 || j.Task.Step == ledger.StepScan {
		if err := j.checkHead(ctx); err != nil {
			return ledger.Turn{Task: j.Task}, trouble(err)
		}
	}
	ctx, stop := j.watch.start(ctx, j.budget.Case.Time, j.From.Worked())
	defer stop()
	turn, err = j.runner.Take(ctx, roles.Job{
		Book: j.book, Case: j.heard.Case, Memo: &j.heard.memo, Ledger: j.From.Ledger, Task: j.Task,
		StepID: fmt.Sprintf("%s-%d", j.From.Key, j.Task.Serial), Meter: &meter{job: j}, File: j.file,
	})
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return turn, err
}

func (j *job) file(ctx context.Context, item ledger.Evidence) ([]byte, error) {
	data, err := j.bus.File(ctx, item)
	if err != nil && !bus.Lasting(err) && !errors.Is(err, bus.ErrNotFound) {
		err = busTrouble{err}
	}
	return data, err
}

// panicked logs the stack and not the panic's value, which may be a case's text.
func (j *job) panicked() error {
	j.log.Error().Str("case", j.From.Key).Bytes("stack", debug.Stack()).Msg("a step panicked")
	return errors.New("internal error: see the worker's log")
}

// waitsOut reports whether a model's failure is an outage that the task still has patience for.
func (j *job) waitsOut(fault *model.Error) bool {
	return fault.Kind == model.Unavailable && (j.Task.PatienceMS == 0 || time.Since(fault.Since).Milliseconds() < j.Task.PatienceMS)
}

// finish is the one place where an error becomes a move: commit a failure, put the task off, or drop it.
func (j *job) finish(ctx context.Context, turn ledger.Turn, err error) (committed bool, retry error) {
	fault, fromModel := errors.AsType[*model.Error](err)
	_, spent := errors.AsType[overBudget](err)
	day, waits := errors.AsType[daySpent](err)
	_, fromBus := errors.AsType[busTrouble](err)
	switch {
	case !j.head.Ledger.Wants(j.Task):
		// The head is asked, not the error, which a deadline at the same moment may have replaced.
		return false, nil
	case err == nil:
	case errors.Is(err, roles.ErrUnserved):
		turn.Failure = &ledger.Failure{Kind: ledger.Unserved, Cause: err.Error()}
	case spent:
		turn.Failure = &ledger.Failure{Kind: ledger.OverBudget, Cause: err.Error()}
	case fromModel && j.waitsOut(fault):
		retry = bus.Later{Wait: fault.Wait}
	case fromModel && fault.Kind == model.Unusable:
		turn.Failure = &ledger.Failure{Kind: ledger.Unusable, Cause: err.Error()}
	case waits && turn.Usage.Calls == 0:
		return false, j.bus.SetAside(ctx, j.Delivery, day.need.usage(), day.limit)
	case waits || fromBus || ctx.Err() != nil:
		retry = err
	default:
		turn.Failure = &ledger.Failure{Kind: ledger.Faulted, Cause: err.Error()}
	}
	if retry != nil {
		if turn.Usage.Calls == 0 {
			return false, retry
		}
		turn.Failure = &ledger.Failure{Kind: ledger.Deferred, Cause: err.Error()}
	}
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), lastWords)
		defer cancel()
	}
	return j.commit(ctx, turn)
}
