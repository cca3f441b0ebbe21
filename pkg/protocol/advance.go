// Package protocol decides what happens next to a case. It does no I/O and reads
// no clock, so the same turns always give the same records.
package protocol

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/version"
)

// state is a record under construction.
type state struct {
	*ledger.Ledger
	book   *playbook.Playbook
	record *ledger.Record
	// body is the case as last amended. It is set wherever a record can give a verdict or a block.
	body ledger.Case
}

// follow starts the record after head. It copies what a turn may change in
// place, because a commit that loses a race is built again from another head.
func follow(book *playbook.Playbook, head ledger.Record, turn ledger.Turn, at time.Time) *state {
	record := &ledger.Record{
		Format: head.Format, Revision: ledger.Revision, N: head.N + 1, Prev: head.Hash, Engine: version.String(), At: at.UTC(),
		Ref: head.Ref, PlaybookVersion: head.PlaybookVersion, Turn: turn, Ledger: head.Ledger,
	}
	l := &record.Ledger
	l.Pending, l.Stalled = slices.Clone(l.Pending), slices.Clone(l.Stalled)
	l.Issues, l.Checks, l.Rulings = slices.Clone(l.Issues), slices.Clone(l.Checks), slices.Clone(l.Rulings)
	l.Attacks, l.Totals = slices.Clone(l.Attacks), slices.Clone(l.Totals)
	l.Lookups, l.Flags = slices.Clone(l.Lookups), slices.Clone(l.Flags)
	l.Kin, l.Children = slices.Clone(l.Kin), slices.Clone(l.Children)
	l.Models, l.Findings, l.Skipped = maps.Clone(l.Models), maps.Clone(l.Findings), slices.Clone(l.Skipped)
	if book != nil {
		book = book.For(*l)
		countWork(book, head, record)
	}
	s := &state{Ledger: l, book: book, record: record}
	s.noteLateness()
	return s
}

// Advance returns the record that stores a role's turn. The head must want the turn's task.
func Advance(book *playbook.Playbook, head ledger.Record, body ledger.Case, turn ledger.Turn, at time.Time) ledger.Record {
	if !head.Ledger.Wants(turn.Task) {
		panic("protocol: a turn for a task that the case does not want")
	}
	s := follow(book, head, turn, at)
	s.body = body
	s.Pending = slices.DeleteFunc(s.Pending, func(task ledger.Task) bool { return task == turn.Task })
	s.charge(turn)
	// Even a look that was cut short has paid for what it saw.
	s.Sights = slices.Concat(s.Sights, turn.Sights)

	switch {
	case turn.Failure == nil:
		s.absorb(turn)
	case turn.Failure.Kind == ledger.Deferred:
		s.Spent.Unfinished = s.Spent.Unfinished.Plus(turn.Usage)
		s.requeue(turn.Task)
	case !s.routesAround(turn):
		s.Stalled = append(s.Stalled, ledger.Stall{Task: turn.Task, Failure: *turn.Failure})
	}

	switch {
	case len(s.Pending) > 0:
		// Even after a failure the other seats finish, so that their answers are paid for once.
	case len(s.Stalled) > 0 && s.onShortcut() && s.Stalled[0].Failure.Kind != ledger.OverBudget:
		s.escalate("the low-risk route failed: " + s.Stalled[0].Failure.Cause)
	case len(s.Stalled) > 0:
		s.parkStalled()
	case turn.Task.Step == ledger.StepLook && len(s.book.Extract.Fields) > 0:
		s.ask(ledger.Prefilter, ledger.StepExtract)
	case turn.Task.Step == ledger.StepLook, turn.Task.Step == ledger.StepExtract:
		s.ask(ledger.Gate, ledger.StepGate)
	case turn.Task.Step == ledger.StepGate:
		s.afterGate()
	case turn.Task.Step == ledger.StepRisk:
		s.route()
	case turn.Task.Step == ledger.StepSweep:
		s.afterSweep(*turn.Sweep)
	case turn.Task.Step == ledger.StepConfirm:
		s.afterConfirm(*turn.Second)
	case turn.Task.Step == ledger.StepAudit:
		s.afterAudit(*turn.Audit)
	default:
		flowNamed(s.Route).next(s, turn.Task.Step)
	}
	return *s.record
}

func (s *state) charge(turn ledger.Turn) {
	if turn.Usage.Calls == 0 {
		return
	}
	s.Usage = s.Usage.Plus(turn.Usage)
	s.Spent.Usage = s.Spent.Usage.Plus(turn.Usage)
	if turn.Model == "" {
		return
	}
	if s.Spent.Since.IsZero() {
		s.Spent.Since = s.record.At.Add(-time.Duration(turn.TookMS) * time.Millisecond)
	}
	if s.Models == nil {
		s.Models = map[string]string{}
	}
	s.Models[turn.Task.Speaker()] = turn.Model
}

func (s *state) absorb(turn ledger.Turn) {
	if turn.Speech != nil {
		s.hear(turn.Task, *turn.Speech)
	}
	if turn.Task.Step.Decides() {
		s.Coverage = turn.Coverage
	}
	if turn.Task.Step == ledger.StepExtract {
		s.Unclear = turn.Unclear
	}
	switch {
	case turn.Application != nil:
		s.Risk, s.Findings = turn.Risk, turn.Findings
	case turn.Findings != nil:
		s.addFindings(turn)
	case turn.Task.Step == ledger.StepVote:
		s.cast(turn.Task.Seat, *turn.Proposal)
	case turn.Restatement != "":
		s.Restatement = turn.Restatement
	case turn.Arbitration != nil:
		s.Arbitration = turn.Arbitration
	case turn.Calls != nil:
		s.Calls = turn.Calls
	case turn.Gate != nil:
		s.takeGateReport(turn.Gate)
		s.schedule(s.body)
	case turn.Risk != nil:
		s.Risk = turn.Risk
	case turn.Proposal != nil:
		s.propose(*turn.Proposal)
	case turn.Attack != nil:
		s.Attacks = append(s.Attacks, *turn.Attack)
	case turn.Marks != nil:
		s.mark(*turn.Marks)
	case turn.Extracts != nil:
		s.Extracts = turn.Extracts
	case turn.Ruling != nil:
		s.Rulings = append(s.Rulings, *turn.Ruling)
		slices.SortFunc(s.Rulings, func(a, b ledger.Ruling) int { return a.Seat - b.Seat })
	default:
		s.addLookups(turn.Lookups)
		s.addChecks(turn.Checks)
	}
}

func (s *state) ask(role ledger.Role, step ledger.Step) { s.queue(one(role, step)) }

// queue gives each task the next seat.
func (s *state) queue(tasks []ledger.Task) {
	s.Spent.Unfinished = ledger.Usage{}
	for seat, task := range tasks {
		s.Serial++
		if task.Serial, task.Seat = s.Serial, seat; s.Parent != nil {
			task.Stage = s.Parent.Stage
		}
		s.requeue(task)
	}
}

func (s *state) requeue(task ledger.Task) {
	task.Queued = s.record.N
	s.Pending = append(s.Pending, task)
}

// settle ends the case, or parks it until someone acts.
func (s *state) settle(status ledger.Status, reasons ...reason) {
	status, reasons = s.authorize(s.refer(status, reasons))
	if status == ledger.NeedsReview {
		reasons = slices.Concat(s.unverified(), reasons)
	}
	if s.stand(status, reasons...); status.Final() {
		s.dismissChildren()
	}
	s.account()
	s.drawSample()
	s.writeLetter()
	s.emit(map[ledger.Status]ledger.EventType{
		ledger.Decided:     ledger.EventVerdict,
		ledger.NeedsInfo:   ledger.EventBlocked,
		ledger.NeedsReview: ledger.EventReview,
		ledger.Failed:      ledger.EventFailed,
		ledger.Cancelled:   ledger.EventCancelled,
	}[status])
}

func (s *state) writeLetter() {
	if s.Letter = ""; s.book != nil && s.book.LetterTemplate() != nil {
		s.Letter = s.view().Letter(s.record.At)
	}
}

func (s *state) emit(event ledger.EventType) {
	if s.record.Namespace == ledger.Live {
		s.record.Events = append(s.record.Events, event)
	}
}

func (s *state) parkStalled() {
	status := ledger.NeedsReview
	var reasons []reason
	jury := s.Stalled[0].Task.Step == ledger.StepRule && s.Stalled[0].Task.As != ""
	if jury {
		reasons = append(reasons, because(ledger.ReasonDivided, "a juror is missing: %s", tallyOf(s.jurors())))
	}
	for _, stall := range s.Stalled {
		if kind := stall.Failure.Kind; !jury && (kind == ledger.Faulted || kind == ledger.Unusable && stall.Task.Role != ledger.Judge) {
			status = ledger.Failed
		}
		who := strings.TrimSpace(string(stall.Task.Role) + " " + stall.Task.As)
		reasons = appendNew(reasons, failed(who, stall.Failure))
	}
	s.settle(status, reasons...)
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
