package verify

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

// replay builds each record again from the one before it, so that an edit is found where it is and not in all that follows.
func (v *verifier) replay() {
	var body ledger.Case
	for n, stored := range v.records {
		if stored.Case != nil {
			body = *stored.Case
		}
		// An earlier revision's ledger is a sound start for this one's next step, so each record is judged alone.
		if stored.Revision != ledger.Revision {
			v.Replayed = false
			v.checkQuotes(n, body)
			continue
		}
		expected, err := v.rebuild(n, body)
		if err != nil {
			v.find(n, "it does not follow from the record before it: %v", err)
			continue
		}
		expected.Engine, expected.Prev = stored.Engine, stored.Prev
		if path := difference(expected, stored); path != "" {
			v.find(n, "replaying its turn gives another %s", path)
		}
	}
}

func (v *verifier) rebuild(n int, body ledger.Case) (record ledger.Record, err error) {
	// The protocol trusts its own records, and these may be anyone's.
	defer func() {
		if recover() != nil {
			err = errors.New("the ledger or the turn is malformed")
		}
	}()
	stored := v.records[n]
	if ledger.IsSideNamespace(stored.Namespace) {
		return protocol.ReplaySide(v.book, v.records[:n], stored)
	}
	turn, at := stored.Turn, stored.At
	if o := v.opener; n == 0 && o != nil {
		return protocol.OpenChild(v.book, o.record, o.body, o.namespace, at), nil
	}
	if n == 0 {
		return protocol.Reopen(v.book, stored)
	}
	head := v.records[n-1]
	var act ledger.Act
	if turn.Act != nil {
		act = *turn.Act
	}
	switch turn.Task.Step {
	case ledger.StepAmend:
		return protocol.Revise(v.book, head, protocol.Revision{
			Before: *v.records[head.Ledger.Body].Case, After: body, Resubmitted: stored.Resubmitted, Reviews: stored.Ledger.Referrals, Act: act,
		}, at)
	case ledger.StepRetry:
		return protocol.Retry(head, act, at)
	case ledger.StepCancel:
		return protocol.Cancel(head, act, at)
	case ledger.StepOverdue:
		if record, late := protocol.Overdue(v.book, head, at); late {
			return record, nil
		}
		return record, errors.New("the case was not newly past its deadline")
	case ledger.StepReport:
		if record, news := protocol.Report(v.book, head, *turn.Report, at); news {
			return record, nil
		}
		return record, errors.New("the case was not waiting for this child")
	case ledger.StepReview:
		v.Citations += len(turn.Resolution.Citations)
		return protocol.Review(v.book, head, body, *turn.Resolution, at)
	}
	if !head.Ledger.Wants(turn.Task) {
		return record, fmt.Errorf("the case was not waiting for %s", turn.Task.Step)
	}
	if turn.Failure != nil && turn.Failure.Kind == ledger.Crashed {
		return protocol.Abandon(head, turn, at), nil
	}
	v.checkTurn(n, caseview.Of(v.book, body, v.records[turn.Task.Queued].Ledger))
	return protocol.Advance(v.book, head, body, turn, at), nil
}

// checkTurn does again the parts of a turn that were code's and not a model's.
func (v *verifier) checkTurn(n int, d caseview.View) {
	turn := v.records[n].Turn
	if turn.Gate != nil {
		if report, err := d.Admit(); err != nil || difference(report, turn.Gate) != "" {
			v.find(n, "the gate does not give this report on the case")
		}
	}
	if turn.Application != nil {
		if again := d.Apply(); difference([]any{again.Risk, again.Findings, again.Application}, []any{turn.Risk, turn.Findings, turn.Application}) != "" {
			v.find(n, "the rules do not come to this on the case's facts and findings")
		}
	}
	if turn.Task.Step == ledger.StepJoin && turn.Failure == nil && !slices.Equal(d.Cues(), turn.Cues) {
		v.find(n, "the stages' conditions do not come to this")
	}
	citations := slices.DeleteFunc(turn.Citations(), func(c ledger.Citation) bool { return !c.Verified })
	if len(citations) == 0 {
		return
	}
	sources := d.Sources(d.Own())
	for _, citation := range citations {
		v.Citations++
		if again := sources.Resolve(citation.Source, citation.Quote); !again.Verified {
			v.find(n, "a citation is marked as verified and is not: %s", again.Problem)
		}
	}
}

// checkQuotes asks only that each source holds its quote, since what verifies and what is masked have changed between revisions.
func (v *verifier) checkQuotes(n int, body ledger.Case) {
	defer func() {
		if recover() != nil {
			v.find(n, "the ledger or the turn is malformed")
		}
	}()
	turn := v.records[n].Turn
	citations, queued := turn.Citations(), turn.Task.Queued
	if turn.Resolution != nil {
		citations, queued = turn.Resolution.Citations, n-1
	}
	d := caseview.Of(v.book, body, v.records[queued].Ledger)
	shown, unmasked := d.Sources(d.Own()), d.Sources(d.Unmasked())
	for _, c := range citations {
		if !c.Verified {
			continue
		}
		if v.Citations++; !shown.Contains(c.Source, c.Quote) && !unmasked.Contains(c.Source, c.Quote) {
			v.find(n, "a citation is marked as verified and is not: the quoted words are not in %s", c.Source)
		}
	}
}
