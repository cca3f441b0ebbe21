package worker

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

// checkHead brings the job's head up to date, and returns errNotWanted if the task is over.
// It is needed on a first delivery too: after a server crash, finished tasks come back marked as first.
func (j *job) checkHead(ctx context.Context) error {
	head, err := j.bus.Refresh(ctx, j.head)
	switch {
	case err != nil:
		return err
	case head.Seq < j.head.Seq:
		return errStaleHead
	}
	if j.head = head; !head.Ledger.Wants(j.Task) {
		return errNotWanted
	}
	return nil
}

// commit holds on to the turn, which has been paid for, until it is stored or no longer wanted.
func (j *job) commit(ctx context.Context, turn ledger.Turn) (committed bool, err error) {
	var sent bus.Entry
	for attempt := 0; ; attempt++ {
		sent, err = j.bus.Append(ctx, j.head.Key, j.head.Seq, j.advance(turn))
		if err == nil {
			j.head = sent
			j.logCommit()
			return true, nil
		}
		if errors.Is(err, bus.ErrTooLarge) && turn.Failure == nil {
			turn = ledger.Turn{Task: turn.Task, Model: turn.Model, Usage: turn.Usage, Failure: &ledger.Failure{Kind: ledger.Faulted, Cause: err.Error()}}
			continue
		}
		if !errors.Is(err, bus.ErrConflict) && attempt%30 == 0 {
			j.log.Warn().Err(err).Str("case", j.head.Key).Msg("cannot commit yet; keeping the answer")
		}
		// The first retry is at once: a seat that lost a race to another has only to merge again.
		if attempt > 0 {
			longest := min(time.Second, time.Millisecond<<min(attempt, 10))
			if err := bus.Sleep(ctx, longest/2+rand.N(longest/2)); err != nil { //nolint:gosec // jitter
				return false, err
			}
		}
		if errors.Is(j.checkHead(ctx), errNotWanted) {
			// The write may have been this job's own, with its acknowledgement lost.
			return j.head.Hash == sent.Hash || j.head.Prev == sent.Hash, nil
		}
	}
}

// advance returns the record that follows the head. A bug that one case sets off in its protocol fails that case.
func (j *job) advance(turn ledger.Turn) (record ledger.Record) {
	defer func() {
		if recover() != nil {
			failure := &ledger.Failure{Kind: ledger.Crashed, Cause: j.panicked().Error()}
			record = protocol.Abandon(j.head.Record, ledger.Turn{Task: turn.Task, Model: turn.Model, Usage: turn.Usage, Failure: failure}, time.Now())
		}
	}()
	return protocol.Advance(j.book, j.head.Record, turn, time.Now())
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
