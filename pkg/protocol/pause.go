package protocol

import (
	"errors"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// ErrUncounted means that a route's test has no use for an answer: the route is paused, or was resumed after that verdict.
var ErrUncounted = errors.New("the test does not count this answer")

// CountSample adds an answer to a route's test, and pauses the route if the answers now show that it errs too often.
func CountSample(book *playbook.Playbook, head ledger.Record, route string, count ledger.Count, at time.Time) (ledger.Record, error) {
	test := ledger.RouteTest{Route: route, Limit: book.Audit.PauseAbove}
	if head.Ledger.RouteTest != nil {
		test = *head.Ledger.RouteTest
	}
	// The verdicts that are still waiting at a resumption would only prove the old fault again.
	if head.Ledger.Status == ledger.Imposed || count.Released.Before(test.Since) {
		return ledger.Record{}, ErrUncounted
	}
	s := followSide(head, ledger.Turn{Task: ledger.Task{Step: ledger.StepCount}, Count: &count}, at)
	test.Test = test.With(count.Wrong, test.Limit)
	if s.Status, s.RouteTest = ledger.Clear, &test; test.Exceeded() {
		s.Status, s.record.Events = ledger.Imposed, []ledger.EventType{ledger.EventRoutePaused}
	}
	return *s.record, nil
}

// ResumeRoute lets a paused route release verdicts again, and starts its test afresh.
func ResumeRoute(head ledger.Record, act ledger.Act, at time.Time) (ledger.Record, error) {
	if err := checkSigned("resuming a route", act); err != nil {
		return ledger.Record{}, err
	}
	if head.Ledger.Status != ledger.Imposed {
		return ledger.Record{}, statusError{"the route is not paused"}
	}
	s := followSide(head, byHand(ledger.StepResume, act), at)
	s.Status, s.RouteTest = ledger.Clear, &ledger.RouteTest{Route: s.RouteTest.Route, Limit: s.RouteTest.Limit, Since: s.record.At}
	s.record.Events = []ledger.EventType{ledger.EventRouteResumed}
	return *s.record, nil
}

// heldByPause holds a verdict whose turn says that its route is paused.
func (s *state) heldByPause() bool {
	paused := s.record.Turn.Paused
	if paused != nil {
		s.settle(ledger.NeedsReview, because(ledger.ReasonRoutePaused,
			"the %s route is paused: auditors found %d of %d verdicts wrong, against a limit of %.4g%%", paused.Route, paused.Wrong, paused.Answers, 100*paused.Limit))
	}
	return paused != nil
}
