package protocol

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/version"
)

// ErrWrongStatus marks an act that the case's status does not allow.
var ErrWrongStatus = errors.New("not possible in the case's status")

type statusError struct{ text string }

func (e statusError) Error() string { return e.text }
func (e statusError) Unwrap() error { return ErrWrongStatus }

func refuse(head ledger.Record, only string) error {
	return statusError{fmt.Sprintf("the case is %s: only %s", head.Ledger.Status, only)}
}

// Open returns record 0 of a case, which queues it at the gate, or for extraction before that.
func Open(book *playbook.Playbook, namespace string, c ledger.Case, at time.Time) (ledger.Record, error) {
	record, err := opening(book, namespace, c, at)
	if err != nil {
		return record, err
	}
	s := state{Ledger: &record.Ledger, book: book, record: &record}
	switch {
	case s.hasPictures(c):
		s.look()
	case extracts(book, c):
		s.ask(ledger.Prefilter, ledger.StepExtract)
	default:
		s.ask(ledger.Gate, ledger.StepGate)
	}
	s.assignTeam(c)
	s.schedule(c)
	return record, nil
}

func extracts(book *playbook.Playbook, c ledger.Case) bool {
	return slices.ContainsFunc(book.Extract.Fields, func(path string) bool { return gate.Given(c, path) == nil })
}

func opening(book *playbook.Playbook, namespace string, c ledger.Case, at time.Time) (ledger.Record, error) {
	if ledger.IsChildNamespace(namespace) {
		return ledger.Record{}, errors.New("a namespace with a / in it is for child cases, which only their parents open")
	}
	if err := errors.Join(c.Validate(), book.Admit(c)); err != nil {
		return ledger.Record{}, err
	}
	fingerprint, err := c.Fingerprint()
	if err != nil {
		return ledger.Record{}, err
	}
	c.Playbook = book.Name
	return ledger.Record{
		Format: ledger.Format, Revision: ledger.Revision, Engine: version.String(), At: at.UTC(),
		Ref:             ledger.Ref{Namespace: namespace, Playbook: book.Name, ID: c.ID},
		PlaybookVersion: book.Version(),
		Case:            &c,
		Turn:            byHand(ledger.StepSubmit, ledger.Act{}),
		Ledger:          ledger.Ledger{Status: ledger.Running, Submitted: at.UTC(), Fingerprint: fingerprint, Supersedes: c.Supersedes},
	}, nil
}

func byHand(step ledger.Step, act ledger.Act) ledger.Turn {
	turn := ledger.Turn{Task: ledger.Task{Step: step}}
	if act != (ledger.Act{}) {
		turn.Act = &act
	}
	return turn
}

// Amend gives a case that waits for information another body, and sends it back to the gate. Revise adds what that body changed.
func Amend(head ledger.Record, amended ledger.Case, act ledger.Act, at time.Time) (ledger.Record, error) {
	if head.Ledger.Status != ledger.NeedsInfo {
		return ledger.Record{}, refuse(head, "a case that needs information can be amended")
	}
	if head.Ledger.Parent != nil {
		return ledger.Record{}, statusError{"a child case has its parent's facts: amend the parent"}
	}
	if err := amended.Validate(); err != nil {
		return ledger.Record{}, err
	}
	if asked := head.Ledger.Resolution; asked != nil {
		if unmet := unmet(asked.Missing, amended); len(unmet) > 0 {
			return ledger.Record{}, fmt.Errorf("%s asked for %s: supply it, if only as a note that it cannot be had", asked.By, strings.Join(unmet, ", "))
		}
	}
	s := follow(nil, head, byHand(ledger.StepAmend, act), at)
	s.record.Case = &amended
	s.dismissChildren()
	// Whatever was argued rested on the old facts, apart from a pipeline's finished stages.
	*s.Ledger = ledger.Ledger{
		Status: ledger.Running, Submitted: s.Submitted, Dated: s.Dated, Fingerprint: s.Fingerprint, Timing: s.Timing,
		Body: s.record.N, Serial: s.Serial, Usage: s.Usage,
		Resubmitted: s.Resubmitted, Replaced: s.Replaced, Referrals: appendNew(slices.Clone(s.Referrals), ReferralsOf(head)...),
		Parties: ledger.WithParty(s.Parties, act.By, ledger.StepAmend), Succession: s.Succession,
		Supersedes: s.Supersedes, Kin: s.Kin, Shadows: s.Shadows, Extracts: s.Extracts, Sights: s.Sights,
		// The rules drop each finding whose exhibits the amendment has touched.
		Inquiry: ledger.Inquiry{Findings: s.Findings},
		Hearing: ledger.Hearing{Children: s.finishedStages()},
	}
	s.ask(ledger.Gate, ledger.StepGate)
	return *s.record, nil
}

// Retry queues again the steps that failed, had no usable reply or ran out of budget, in the case or else in its children.
// Under rules it tries again the rungs that were skipped.
func Retry(head ledger.Record, act ledger.Act, at time.Time) (ledger.Record, error) {
	if !head.Ledger.Retryable() {
		return ledger.Record{}, refuse(head, "a case that stopped at a step it could not finish can be retried")
	}
	s := follow(nil, head, byHand(ledger.StepRetry, act), at)
	for _, stall := range s.Stalled {
		s.requeue(stall.Task)
	}
	switch {
	case len(s.Stalled) > 0:
	case s.AwaitsSight():
		s.lookAgainAtPictures()
	case s.Route == playbook.ByRules:
		s.Skipped, s.Verdict = nil, nil
		s.ask(ledger.Converge, ledger.StepApply)
	default:
		s.retryChildren()
		s.resume()
	}
	s.stand(ledger.Running)
	s.Stalled, s.Spent = nil, ledger.Spend{}
	return *s.record, nil
}

// Abandon fails a case whose turn could not be applied. It runs no protocol, since one has just panicked.
func Abandon(head ledger.Record, turn ledger.Turn, at time.Time) ledger.Record {
	s := follow(nil, head, turn, at)
	s.charge(turn)
	for _, task := range s.Pending {
		s.Stalled = append(s.Stalled, ledger.Stall{Task: task, Failure: *turn.Failure})
	}
	s.Pending = nil
	s.settle(ledger.Failed, failed(string(turn.Task.Role), *turn.Failure))
	return *s.record
}

// Cancel ends a case that has no verdict.
func Cancel(head ledger.Record, act ledger.Act, at time.Time) (ledger.Record, error) {
	if head.Ledger.Status.Final() {
		return ledger.Record{}, refuse(head, "an unfinished case can be cancelled")
	}
	if err := admitCancel(head.Ledger, act); err != nil {
		return ledger.Record{}, err
	}
	s := follow(nil, head, byHand(ledger.StepCancel, act), at)
	s.Pending, s.Stalled, s.Missing, s.Verdict = nil, nil, nil, nil
	if act.Reason == "" {
		s.settle(ledger.Cancelled)
	} else {
		s.settle(ledger.Cancelled, reason{ledger.ReasonCancelled, act.Reason})
	}
	return *s.record, nil
}

// Erase returns the tombstone of a case. It keeps the last hash and the team, and nothing of the case, not even its id.
func Erase(head ledger.Record, at time.Time) ledger.Record {
	s := follow(nil, head, byHand(ledger.StepErase, ledger.Act{}), at)
	s.record.ID = ""
	*s.Ledger = ledger.Ledger{Status: ledger.Erased, Kin: s.Kin, Team: s.Team}
	if head.Ledger.Supersedes != "" && head.Ledger.Status == ledger.Decided {
		s.Retired = head.Superseded().Key()
	}
	return *s.record
}

// Forestall returns the tombstone for a case that an erased or cancelled one was about to open.
func Forestall(opener ledger.Record, at time.Time) ledger.Record {
	record := Erase(opener, at)
	record.N, record.Prev, record.Ledger = 0, "", ledger.Ledger{Status: ledger.Erased}
	return record
}

// Reopen builds a stored record 0 again from what it was given.
func Reopen(book *playbook.Playbook, stored ledger.Record) (ledger.Record, error) {
	if original := stored.Ledger; original.Shadows != nil {
		original.Verdict = original.Shadows
		return OpenShadow(book, *stored.Case, original, stored.At)
	}
	switch stored.Turn.Task.Step {
	case ledger.StepAppeal:
		return openAppeal(book, stored.Namespace, *stored.Case, stored.Ledger, stored.At)
	case ledger.StepCorrect:
		return openCorrection(book, stored.Namespace, *stored.Case, stored.Ledger, *stored.Turn.Resolution, stored.At)
	}
	record, err := Open(book, stored.Namespace, *stored.Case, stored.At)
	if stored.Namespace != ledger.Live {
		// A backtest hears a case as of its first hearing, and starts from stored findings.
		record.Ledger.Dated, record.Ledger.Inquiry = stored.Ledger.Dated, stored.Ledger.Inquiry
	}
	if stored.Case.Supersedes != "" {
		inherit(&record, stored.Ledger)
	}
	return SubmittedBy(record, cmp.Or(stored.Turn.Act, &ledger.Act{}).By), err
}
