package protocol

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// A verdict is never changed. A recall, an appeal or a correction opens a case that supersedes it.

const routeCorrection = "correction"

// Forerunner is a decided case, as its successor needs to know it.
type Forerunner struct {
	// Book is the version that it was heard under.
	Book    *playbook.Playbook
	Records []ledger.Record
	// Reviews are those of its children.
	Reviews []ledger.Referral
}

func (f Forerunner) head() ledger.Record { return f.Records[len(f.Records)-1] }

func (f Forerunner) body() ledger.Case { return *f.Records[f.head().Ledger.Body].Case }

// bequest is the start of a successor's ledger. It keeps the date, so that a new hearing runs out no deadline.
// A reviewer's findings go along if they are among the declared ones, and otherwise bring the case back to a person.
func (f Forerunner) bequest(declared func(finding string) bool) ledger.Ledger {
	head := f.head()
	l := head.Ledger
	earlier := cmp.Or(l.Succession, &ledger.Succession{First: head.ID})
	s := state{Ledger: &ledger.Ledger{
		Dated: l.AsOf(), Replaced: l.Replaced, Referrals: append(ReferralsOf(head), f.Reviews...), Parties: l.Parties,
		Succession: &ledger.Succession{
			First: earlier.First, Hash: head.Hash, Amounts: ledger.AmountsIn(l.Verdict.Outputs, f.Book.Amounts()),
			Currency: cmp.Or(caseview.Of(f.Book, f.body(), l).Currency(), earlier.Currency),
		},
	}}
	for _, name := range slices.Sorted(maps.Keys(l.Findings)) {
		switch found := l.Findings[name]; {
		case found.Rung != ledger.ByReview:
		case declared(name):
			s.setFinding(name, found)
		default:
			s.Referrals = append(s.Referrals, ledger.Referral{By: found.Reviewer, Action: ledger.Find, What: name + " is " + found.Answer})
		}
	}
	// A ledger of revision 1 lists no parties.
	for _, record := range f.Records {
		if act := record.Turn.Act; act != nil && record.Turn.Task.Step == ledger.StepAmend {
			s.Parties = ledger.WithParty(s.Parties, act.By, ledger.StepAmend)
		}
	}
	return *s.Ledger
}

func noFinding(string) bool { return false }

// inherit gives record 0 of a successor what was bequeathed to it.
func inherit(first *ledger.Record, from ledger.Ledger) {
	l := &first.Ledger
	l.Dated, l.Replaced, l.Referrals, l.Findings, l.Succession = from.Dated, from.Replaced, from.Referrals, from.Findings, from.Succession
	l.Parties = from.Parties
}

// Succeed gives record 0 of a submitted case what it inherits from the one that it supersedes.
func Succeed(book *playbook.Playbook, first ledger.Record, f Forerunner) ledger.Record {
	inherit(&first, f.bequest(func(name string) bool { _, declared := book.Findings[name]; return declared }))
	return SubmittedBy(first, cmp.Or(first.Turn.Act, &ledger.Act{}).By)
}

// standing adds to a bequest the verdict and what it rests on, for a successor that goes straight to a person.
func (f Forerunner) standing(from ledger.Ledger) ledger.Ledger {
	l := f.head().Ledger
	from.Verdict, from.Gate, from.Extracts, from.Lookups, from.Risk = l.Verdict, l.Gate, l.Extracts, l.Lookups, l.Risk
	from.Team, from.Sights = l.Team, l.Sights
	return from
}

// Appeal returns record 0 of the case that hears a verdict again, under the same playbook.
func Appeal(f Forerunner, id, request string, a ledger.Appeal, at time.Time) (ledger.Record, error) {
	if err := checkSigned("an appeal", a.Act); err != nil {
		return ledger.Record{}, err
	}
	before, head := f.body(), f.head()
	if err := (ledger.Case{ID: id, Evidence: a.Evidence}).Validate(); err != nil {
		return ledger.Record{}, err
	}
	var fresh []ledger.Evidence
	for _, item := range a.Evidence {
		if isBlank(item) {
			return ledger.Record{}, ledger.Invalid("evidence", "the evidence %q is empty", item.ID)
		}
		// A file that was found in another goes wherever that one does.
		if item.Original.Within != "" {
			if slices.ContainsFunc(fresh, func(outer ledger.Evidence) bool { return outer.ID == item.Original.Within }) {
				fresh = append(fresh, item)
			}
		} else if !slices.ContainsFunc(before.Evidence, func(had ledger.Evidence) bool { return sameExhibit(had, item) }) {
			fresh = append(fresh, item)
		}
	}
	c := before.Amended(ledger.Amendment{Evidence: fresh})
	c.ID, c.Supersedes = id, head.ID

	from := f.bequest(noFinding)
	from.Succession.Appeal, from.Succession.Request = &a.Act, request
	from.Replaced = append(slices.Clip(from.Replaced), Revision{Before: before, After: c}.replaced(nil, nil)...)
	from.Parties = ledger.WithParty(from.Parties, a.By, ledger.StepAppeal)
	for _, review := range slices.Concat(head.Ledger.Referrals, from.Referrals) {
		from.Parties = ledger.WithParty(from.Parties, review.By, ledger.StepReview)
	}
	for _, record := range f.Records {
		if r := record.Turn.Resolution; r != nil {
			from.Parties = ledger.WithParty(from.Parties, r.By, ledger.StepReview)
		}
	}
	if len(fresh) == 0 {
		from = f.standing(from)
		from.Route, from.Findings = head.Ledger.Route, head.Ledger.Findings
	}
	return openAppeal(f.Book, head.Namespace, c, from, at)
}

func isBlank(item ledger.Evidence) bool {
	return item.Original.Type == "" && words.Fold(item.Text) == ""
}

// sameExhibit goes by the words, unless there is more to either than words.
func sameExhibit(a, b ledger.Evidence) bool {
	if a.IsFile() && b.IsFile() || strings.Contains(a.Text+b.Text, ledger.PictureMark) {
		return a.Original.Hash == b.Original.Hash
	}
	return words.Fold(a.Text) == words.Fold(b.Text)
}

// openAppeal sends an appeal to the gate or, if it inherits a verdict for want of anything new, to a person.
func openAppeal(book *playbook.Playbook, namespace string, c ledger.Case, from ledger.Ledger, at time.Time) (ledger.Record, error) {
	s, err := openSuccessor(book, namespace, c, from, at)
	if err != nil {
		return ledger.Record{}, err
	}
	s.record.Turn = byHand(ledger.StepAppeal, *s.Succession.Appeal)
	if s.Verdict != nil {
		s.Route = from.Route
		s.settle(ledger.NeedsReview, because(ledger.ReasonAppeal, "the appeal brings no new evidence, so a person decides it"))
	}
	return *s.record, nil
}

// Correct returns record 0 of the case that replaces a verdict with a person's. It is checked as an override is.
func Correct(f Forerunner, id, request string, correction ledger.Correction, at time.Time) (ledger.Record, error) {
	if err := checkSigned("a correction", correction.Act); err != nil {
		return ledger.Record{}, err
	}
	c, head := f.body(), f.head()
	c.ID, c.Supersedes = id, head.ID
	from := f.standing(f.bequest(noFinding))
	from.Succession.Correction, from.Succession.Request = &correction.Act, request
	record, err := openCorrection(f.Book, head.Namespace, c, from, correction.Resolution(), at)
	if err != nil {
		return record, err
	}
	old, corrected := *head.Ledger.Verdict, *record.Ledger.Verdict
	if agree(old, corrected) && len(correction.Citations) == 0 && (correction.Decision == "" || old.Decision == corrected.Decision) {
		return ledger.Record{}, statusError{fmt.Sprintf("the verdict in force, that of %s, is %s already: there is nothing to correct", head.ID, ruled(old))}
	}
	return record, nil
}

func openCorrection(book *playbook.Playbook, namespace string, c ledger.Case, from ledger.Ledger, r ledger.Resolution, at time.Time) (ledger.Record, error) {
	s, err := openSuccessor(book, namespace, c, from, at)
	if err == nil {
		err = checkResolution(r)
	}
	if err == nil {
		err = s.override(&r, s.view())
	}
	if err != nil {
		return ledger.Record{}, err
	}
	s.record.Turn = ledger.Turn{Task: ledger.Task{Step: ledger.StepCorrect}, Resolution: &r}
	s.Route, s.Resolution = routeCorrection, &r
	approval := s.limits()
	switch approval.Author = r.By; {
	case Recusal(book, *s.Ledger, r.By) != "":
		approval.Needed = max(1, approval.Needed)
	case approval.Needed > 0:
		approval.Needed, approval.By = max(leastForCorrection, approval.Needed), []string{r.By}
	}
	s.Approval = &approval
	s.settle(ledger.Decided)
	return *s.record, nil
}

func openSuccessor(book *playbook.Playbook, namespace string, c ledger.Case, from ledger.Ledger, at time.Time) (*state, error) {
	record, err := Open(book, namespace, c, at)
	if err != nil {
		return nil, err
	}
	inherit(&record, from)
	s := &state{Ledger: &record.Ledger, book: book, body: *record.Case, record: &record}
	if from.Verdict != nil {
		s.Pending, s.Serial, s.Team, s.Sights = nil, 0, from.Team, from.Sights
		s.Verdict, s.Gate, s.Extracts, s.Lookups, s.Risk = from.Verdict, from.Gate, from.Extracts, from.Lookups, from.Risk
	}
	return s, nil
}

func checkSigned(what string, act ledger.Act) error {
	switch {
	case strings.TrimSpace(act.Reason) == "":
		return ledger.Invalid("reason", "%s needs a reason", what)
	case len(act.Reason) > maxResolutionBytes:
		return ledger.Invalid("reason", "the reason is over the limit of %d bytes", maxResolutionBytes)
	}
	return ledger.CheckPerson(act.By)
}

// account works out what a verdict changes for a payer. Without a forerunner that is its whole amounts.
func (s *state) account() {
	// A successor that was opened before revision 2 does not know what it replaces.
	if s.Status != ledger.Decided || s.Parent != nil || s.Shadows != nil || s.Supersedes != "" && s.Succession == nil {
		return
	}
	earlier, amounts := cmp.Or(s.Succession, &ledger.Succession{}), ledger.AmountsIn(s.Verdict.Outputs, s.book.Amounts())
	if len(earlier.Amounts) > 0 && gate.ForeignCurrency(earlier.Currency, "", s.view().Currency()) != "" {
		s.Difference, s.Reversal = amounts.Minus(nil), &ledger.Reversal{Currency: earlier.Currency, Change: ledger.Amounts{}.Minus(earlier.Amounts)}
		return
	}
	s.Difference = amounts.Minus(earlier.Amounts)
}
