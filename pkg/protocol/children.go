package protocol

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/version"
)

// What the compositions share. A parent lists its children and waits with no task. The outbox
// opens each, and appends its reports to the parent, where converge joins them.

// leastShare stands for nothing, since a share of zero means all.
const leastShare = 1e-9

// planned is a child with the number of model steps that it is likely to take.
type planned struct {
	ledger.Child
	steps int
}

// open lists children, and divides what is free of the budget between them and the steps that are to come later.
func (s *state) open(children []planned, later int) {
	free, steps := s.Share()-s.book.Budget.Case.Used(s.Spent.Usage), later
	for _, child := range s.Children {
		if child.Status == ledger.Running {
			free -= child.Share
		}
	}
	for _, child := range children {
		steps += child.steps
	}
	for _, child := range children {
		child.Status, child.Namespace = ledger.Running, s.record.Namespace+"/"+child.Name
		if s.Body > 0 {
			// An amendment has it heard anew, and the earlier hearing keeps its place.
			child.Namespace += fmt.Sprint("~", s.Body)
		}
		if s.book.Budget.Case.Ceiling != (playbook.Ceiling{}) {
			child.Share = max(leastShare, free*float64(child.steps)/float64(max(1, steps)))
		}
		s.Children, s.Kin = append(s.Children, child.Child), append(s.Kin, s.record.In(child.Namespace).Key())
		s.record.Errands = append(s.record.Errands, ledger.Errand{Do: ledger.StepSubmit, Namespace: child.Namespace})
	}
}

// OpenChild returns record 0 of a child that the parent's record opens. The body is the parent's.
func OpenChild(book *playbook.Playbook, parent ledger.Record, body ledger.Case, namespace string, at time.Time) ledger.Record {
	l := parent.Ledger
	child := l.Children[slices.IndexFunc(l.Children, func(c ledger.Child) bool { return c.Namespace == namespace })]
	tie := &ledger.Parent{Key: parent.Key(), Route: l.Route, Name: child.Name, Share: child.Share}
	d := caseview.Of(book, body, l)
	c := d.Case
	c.Metadata, c.Expected, c.Supersedes = nil, nil, ""
	switch {
	case l.Route == routePipeline:
		tie.Stage, c = child.Name, book.StageCase(child.Name, c, l.Hearing)
	case l.Parent != nil:
		tie.Stage = l.Parent.Stage
	}
	if child.Question != "" {
		c.Question = child.Question + "\n(This is one part of the question: " + d.Question() + ")"
		if !book.Split.KeepOutcomes {
			c.Outcomes = nil
		}
	}
	record := ledger.Record{
		Format: ledger.Format, Revision: ledger.Revision, Engine: version.String(), At: at.UTC(), Ref: parent.In(namespace), PlaybookVersion: parent.PlaybookVersion,
		Case: &c, Turn: byHand(ledger.StepSubmit, ledger.Act{}),
		Ledger: ledger.Ledger{Status: ledger.Running, Submitted: at.UTC(), Dated: l.AsOf(), Parent: tie, Replaced: l.Replaced, Parties: l.Parties, Sights: l.Sights},
	}
	record.Ledger.Priority = l.Priority
	hasWorked(&record, parent.Worked())
	(&state{Ledger: &record.Ledger, record: &record}).ask(ledger.Gate, ledger.StepGate)
	return record
}

// ReportOf is what a child's record tells its parent.
func ReportOf(child ledger.Record) ledger.Child {
	l, result := child.Ledger, child.Result(nil)
	if r := l.Resolution; r != nil && l.Status == ledger.Decided {
		result.Flags = append(slices.Clone(result.Flags), fmt.Sprintf("reviewed by %s (%s)", r.By, r.Action))
	}
	return ledger.Child{
		Name: l.Parent.Name, Namespace: child.Namespace, Status: l.Status, N: child.N, Hash: child.Hash,
		Verdict: l.Verdict, Reasons: l.Reasons, Missing: l.Missing, Flags: result.Flags, Form: result.Form,
		Retryable: l.Retryable(), Models: l.Models, Usage: l.Usage, WorkedMS: child.Worked().Milliseconds(),
	}
}

// Abridged stands in for a child that cannot be opened, or a report that the parent's record cannot take.
func Abridged(report ledger.Child, cause error) ledger.Child {
	return ledger.Child{
		Name: report.Name, Namespace: report.Namespace, N: report.N, Hash: report.Hash, Usage: report.Usage,
		Status: ledger.Failed, Reasons: []string{cause.Error()},
	}
}

// HasOpened reports whether a parent's record knows of a child.
func HasOpened(parent ledger.Record, namespace string) bool {
	return slices.Contains(parent.Ledger.Kin, parent.In(namespace).Key())
}

// Report returns the record that stores a child's report, or false if that is old news or comes too late.
func Report(book *playbook.Playbook, head ledger.Record, report ledger.Child, at time.Time) (ledger.Record, bool) {
	known := head.Ledger.Child(report.Name)
	if known == nil || known.Namespace != report.Namespace || known.N >= report.N || head.Ledger.Status.Final() || head.Ledger.Answered() {
		return ledger.Record{}, false
	}
	s := follow(book, head, ledger.Turn{Task: ledger.Task{Step: ledger.StepReport}, Report: &report}, at)
	used := report.Usage.Minus(known.Usage)
	s.Usage, s.Spent.Usage = s.Usage.Plus(used), s.Spent.Usage.Plus(used)
	hasWorked(s.record, max(head.Worked(), time.Duration(report.WorkedMS)*time.Millisecond))
	child := s.Child(report.Name)
	*child = report
	child.Question, child.Share = known.Question, known.Share
	s.adoptModels(report)
	if len(s.Stalled) == 0 {
		s.resume()
		s.joinWhenDue()
	}
	return *s.record, true
}

func (s *state) adoptModels(child ledger.Child) {
	if s.Models == nil && len(child.Models) > 0 {
		s.Models = map[string]string{}
	}
	maps.Copy(s.Models, child.Models)
}

func (s *state) resume() {
	s.stand(ledger.Running)
	s.Missing, s.Verdict = nil, nil
}

func (s *state) childrenRunning() bool {
	return slices.ContainsFunc(s.Children, func(child ledger.Child) bool { return child.Status == ledger.Running })
}

func (s *state) joinWhenDue() {
	if len(s.Pending) == 0 && (!s.childrenRunning() || len(s.readyStages()) > 0) {
		s.ask(ledger.Converge, ledger.StepJoin)
	}
}

// heldByChildren parks the case and says which children are the cause, unless all have been decided or skipped.
func (s *state) heldByChildren(leaning ledger.Verdict) bool {
	var reasons, missing []string
	var forms []json.RawMessage
	held := false
	for _, child := range s.Children {
		if child.Status == ledger.Decided || child.Status == ledger.Skipped {
			continue
		}
		state := map[ledger.Status]string{
			ledger.NeedsReview: "is held", ledger.NeedsInfo: "needs information", ledger.Failed: "failed", ledger.Cancelled: "was cancelled",
		}[child.Status]
		reasons = append(reasons, strings.TrimSuffix(fmt.Sprintf("%s %s: %s", child.Name, state, strings.Join(child.Reasons, "; ")), ": "))
		held, missing, forms = held || child.Status != ledger.NeedsInfo, appendNew(missing, child.Missing...), append(forms, child.Form)
	}
	switch {
	case len(reasons) == 0:
		return false
	case held || s.onShortcut():
		s.release(leaning, each(ledger.ReasonChild, reasons))
	default:
		report := *s.Gate
		report.Form = gate.JoinForms(forms...)
		s.Gate, s.Missing = &report, missing
		s.settle(ledger.NeedsInfo, each(ledger.ReasonChild, reasons)...)
	}
	return true
}

// adoptFlags names the child beside each of its flags.
func (s *state) adoptFlags() {
	for _, child := range s.Children {
		for _, flag := range child.Flags {
			s.Flags = appendNew(s.Flags, child.Name+": "+flag)
		}
	}
}

// retryChildren has the outbox retry those that a retry can help.
func (s *state) retryChildren() {
	for i := range s.Children {
		if child := &s.Children[i]; child.Retryable {
			child.Status, child.Retryable, child.Reasons, child.Verdict = ledger.Running, false, nil, nil
			s.record.Errands = append(s.record.Errands, ledger.Errand{Do: ledger.StepRetry, Namespace: child.Namespace, After: child.N})
		}
	}
}

// dismissChildren cancels the unfinished ones, which the case no longer waits for.
func (s *state) dismissChildren() {
	for i := range s.Children {
		if child := &s.Children[i]; child.Namespace != "" && !child.Status.Final() {
			child.Status, child.Retryable, child.Verdict = ledger.Cancelled, false, nil
			s.record.Errands = append(s.record.Errands, ledger.Errand{Do: ledger.StepCancel, Namespace: child.Namespace})
		}
	}
}

// stepsOf lists the steps of the protocol that a child's view of the playbook names.
func stepsOf(view *playbook.Playbook) (most, usual []ledger.Task) {
	return flowNamed(view.Protocol).steps(view)
}
