package worker

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
	"github.com/gavel/gavel/pkg/retry"
)

// lateAnswer is how long a check of the head may take. A paused process reads its answer on waking, when another may have done the task.
const lateAnswer = 3 * time.Second

// checkHead brings the job's head up to date, and returns errNotWanted if the task is over.
// It is needed on a first delivery too: after a server crash, finished tasks come back marked as first.
func (j *job) checkHead(ctx context.Context) error {
	asked := time.Now()
	err := j.bus.Refresh(ctx, &j.head)
	if err == nil && time.Since(asked) > lateAnswer {
		err = j.bus.Refresh(ctx, &j.head)
	}
	if err != nil {
		return err
	}
	if !j.head.Ledger.Wants(j.Task) {
		return errNotWanted
	}
	return nil
}

// commit holds on to the turn, which has been paid for, until it is stored or no longer wanted.
func (j *job) commit(ctx context.Context, turn ledger.Turn) (committed bool, err error) {
	troubles, alone := 0, false
	patience := retry.Policy{
		First: time.Millisecond, Longest: time.Second, Jitter: 1.0 / 3,
		Lasting: func(err error) bool {
			return errors.Is(err, errNotWanted) || errors.Is(err, bus.ErrTooLarge) && turn.Failure == nil && len(j.followed) == 0
		},
		Notify: func(err error, _ time.Duration) {
			if errors.Is(err, bus.ErrTooLarge) && !alone {
				alone = true
				return
			}
			if !errors.Is(err, bus.ErrConflict) && troubles%30 == 0 {
				j.log.Warn().Err(err).Str("case", j.head.Key).Msg("cannot commit yet; keeping the answer")
			}
			troubles++
		},
	}
	stored, err := j.bus.ExtendBy(ctx, j.head, patience, func(head bus.Entry) (bus.Write, error) {
		if j.head, j.followed = head, nil; !head.Ledger.Wants(j.Task) {
			return bus.Write{}, errNotWanted
		}
		record, err := j.unlessPaused(ctx, turn)
		if err != nil || alone {
			return bus.Write{Record: record}, err
		}
		return j.followOn(ctx, record), nil
	})
	switch {
	case err == nil:
		j.head = stored
		j.logCommit()
		return true, nil
	case errors.Is(err, errNotWanted):
		return false, nil
	case errors.Is(err, bus.ErrTooLarge):
		return j.commit(ctx, ledger.Turn{Task: turn.Task, Model: turn.Model, Usage: turn.Usage, Failure: &ledger.Failure{Kind: ledger.Faulted, Cause: err.Error()}})
	}
	return false, err
}

// followOn takes the steps after a record that need no model, for as long as this process serves their roles, so
// that one write stores them all. A step that meets any trouble is left to its queue.
func (j *job) followOn(ctx context.Context, record ledger.Record) bus.Write {
	write, key := bus.Write{Record: record}, j.head.Key
	for len(write.Carried) < bus.MostCarried && len(write.Record.Ledger.Pending) == 1 {
		from := bus.Entry{Record: write.Record, Key: key}
		task := from.Ledger.Pending[0]
		if task.Role.CallsModel() || !slices.Contains(j.roles, task.Role) || !j.bus.CanCarry(ctx, key, from.Record) {
			break
		}
		// The step must see the record as another process, or a replay, would read it.
		data, err := from.Encode()
		if err == nil {
			from.Record, err = ledger.DecodeOwnRecord(data)
		}
		if err != nil {
			break
		}
		next := &job{worker: j.worker, Delivery: bus.Delivery{Task: task, From: from}, book: j.book, budget: j.budget, heard: j.heard, head: from}
		report := next.begin()
		turn, err := next.take(ctx)
		if err != nil {
			break
		}
		turn.TookMS = next.watch.used.Milliseconds()
		if record, err = next.unlessPaused(ctx, turn); err != nil {
			break
		}
		write, j.followed = bus.Write{Carried: append(write.Carried, data), Record: record}, append(j.followed, report)
	}
	return write
}

// unlessPaused is advance, with the state of the route in the turn if that keeps a verdict from being released.
func (j *job) unlessPaused(ctx context.Context, turn ledger.Turn) (ledger.Record, error) {
	record := j.advance(turn)
	if j.book.Audit.PauseAbove == 0 || !protocol.ReleasedAlone(record) {
		return record, nil
	}
	switch route, err := j.bus.RouteHead(ctx, ledger.RouteRef(record.Playbook, record.PlaybookVersion, record.Ledger.Route).Key()); {
	case err != nil && !errors.Is(err, bus.ErrNotFound):
		return record, err
	case route.Ledger.Status == ledger.Imposed:
		turn.Paused = new(route.RouteState())
		return j.advance(turn), nil
	}
	return record, nil
}

// advance returns the record that follows the head. A bug that one case sets off in its protocol fails that case.
func (j *job) advance(turn ledger.Turn) (record ledger.Record) {
	defer func() {
		if recover() != nil {
			failure := &ledger.Failure{Kind: ledger.Crashed, Cause: j.panicked().Error()}
			record = protocol.Abandon(j.head.Record, ledger.Turn{Task: turn.Task, Model: turn.Model, Usage: turn.Usage, Failure: failure}, j.bus.Now())
		}
	}()
	return protocol.Advance(j.book, j.head.Record, j.heard.Case, turn, j.bus.Now())
}

// logCommit names the case by its key only, since even an id is the user's text.
func (j *job) logCommit() {
	event := j.log.Debug()
	if j.head.Ledger.Status != ledger.Running {
		event = j.log.Info()
	}
	event.Str("case", j.head.Key).Str("playbook", j.head.Playbook).Str("step", string(j.Task.Step)).
		Str("status", string(j.head.Ledger.Status)).Int("calls", j.head.Ledger.Usage.Calls).Msg("committed")
}
