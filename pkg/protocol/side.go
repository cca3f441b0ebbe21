package protocol

import (
	"fmt"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/version"
)

// followSide starts the next record of a side log. For a log that has none yet, head has only its names, and no Format.
func followSide(head ledger.Record, turn ledger.Turn, at time.Time) *state {
	if head.Format != 0 {
		return follow(nil, head, turn, at)
	}
	record := &ledger.Record{
		Format: ledger.Format, Revision: ledger.Revision, Engine: version.String(), At: at.UTC(),
		Ref: head.Ref, PlaybookVersion: head.PlaybookVersion, Case: &ledger.Case{ID: head.ID, Playbook: head.Playbook}, Turn: turn,
		Ledger: ledger.Ledger{Submitted: at.UTC(), Team: head.Ledger.Team},
	}
	return &state{Ledger: &record.Ledger, record: record}
}

// ReplaySide builds a stored record of a side log again from those before it.
func ReplaySide(book *playbook.Playbook, before []ledger.Record, stored ledger.Record) (ledger.Record, error) {
	head := ledger.Record{Ref: stored.Ref, PlaybookVersion: stored.PlaybookVersion, Ledger: ledger.Ledger{Team: stored.Ledger.Team}}
	if len(before) > 0 {
		head = before[len(before)-1]
	}
	l, step, at := stored.Ledger, stored.Turn.Task.Step, stored.At
	switch in := stored.Namespace; {
	case in == ledger.Samples && step == ledger.StepDraw && len(before) == 0:
		return openSample(head, ledger.SampleState{Of: l.Sample.Of, Hash: l.Sample.Hash, Currency: l.Sample.Currency}, stored.Case.Outcomes, at), nil
	case in == ledger.Samples && step == ledger.StepTake:
		return TakeSample(head, stored.Turn.Act.By, at)
	case in == ledger.Samples && step == ledger.StepAnswer:
		return AnswerSample(book, head, before[0].Case.Outcomes, *l.Sample.Comparison, at)
	case in == ledger.Routes && step == ledger.StepCount:
		return CountSample(book, head, l.RouteTest.Route, *stored.Turn.Count, at)
	case in == ledger.Routes && step == ledger.StepResume:
		return ResumeRoute(head, *stored.Turn.Act, at)
	case in == ledger.LegalHolds && step == ledger.StepPlace:
		return PlaceLegalHold(head, l.LegalHold.ID, *stored.Turn.Act, at)
	case in == ledger.LegalHolds && step == ledger.StepLift:
		return LiftLegalHold(head, *stored.Turn.Act, at)
	}
	return ledger.Record{}, fmt.Errorf("such a log has no step %s here", step)
}
