package protocol

import (
	"time"

	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// schedule gives a case the priority and the due time that its facts now tell. A child has its parent's priority,
// and nobody waits for a shadow.
func (s *state) schedule(body ledger.Case) {
	if s.book.Priority == "" && s.book.Deadline.After == "" || s.Parent != nil || s.Shadows != nil {
		return
	}
	c := caseview.Of(s.book, body, *s.Ledger).Case
	s.Priority, _ = s.book.PriorityOf(c, s.AsOf()) // The gate's report says if the facts do not tell.
	s.Due, _ = s.book.DueOf(c, *s.Ledger)
}

// noteLateness has the first record past a deadline publish the event. So the log's compare-and-set
// settles whether a case was in time, and one that is finished before anyone has looked still gets its event.
func (s *state) noteLateness() {
	if !s.Overdue && s.Late(s.record.At) && s.record.Turn.Task.Step != ledger.StepErase {
		s.Overdue = true
		s.emit(ledger.EventOverdue)
	}
}

// Overdue returns the record for a case to which nothing else has happened since its deadline, or false if none is due.
// The case goes on as it was.
func Overdue(book *playbook.Playbook, head ledger.Record, at time.Time) (ledger.Record, bool) {
	s := follow(book, head, byHand(ledger.StepOverdue, ledger.Act{}), at)
	return *s.record, s.Overdue && !head.Ledger.Overdue
}
