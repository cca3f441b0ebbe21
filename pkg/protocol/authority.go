package protocol

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// Limits of authority. Every verdict passes authorize on its way out, whoever gave it and on whatever route.

// leastForCorrection counts the corrector: nobody both starts and releases a verdict that is over a limit.
const leastForCorrection = 2

func (s *state) view() caseview.View { return caseview.Of(s.book, s.body, *s.Ledger) }

// byPerson reports whether the verdict in hand is one that a reviewer has just upheld or given.
func (s *state) byPerson() bool { return s.Resolution != nil && s.Resolution.Action != ledger.Find }

// limits is what the playbook asks before the verdict in hand is released. A child's verdict and a shadow's are not released.
func (s *state) limits() ledger.Approval {
	if len(s.book.Release.HoldWhen) == 0 || s.Parent != nil || s.Shadows != nil {
		return ledger.Approval{}
	}
	d := s.view()
	reasons, needed := s.book.Release.Limits(*s.Verdict, d.Case, s.AsOf())
	for i := range reasons {
		reasons[i] = d.Mask(reasons[i])
	}
	return ledger.Approval{Needed: needed, Limits: reasons}
}

// authorize holds a verdict that lacks approvals, and tells the reviewer of a leaning that it will need them.
func (s *state) authorize(status ledger.Status, reasons []reason) (ledger.Status, []reason) {
	if s.Verdict == nil || status != ledger.Decided && status != ledger.NeedsReview {
		s.Approval = nil
		return status, reasons
	}
	if !s.byPerson() {
		s.Approval = new(s.limits())
	}
	a := s.Approval
	if a.Needed == 0 {
		s.Approval = nil
	}
	if len(a.By) >= a.Needed {
		return status, reasons
	}
	reasons = slices.Concat(reasons, each(ledger.ReasonOverLimit, a.Limits))
	if r := s.Resolution; s.byPerson() {
		did := map[bool]string{true: "approves", false: "proposes"}[len(a.By) > 0]
		reasons = append(reasons, because(ledger.ReasonAwaitsApproval, "%s %s %s, which needs %s: %s", r.By, did, ruled(*s.Verdict), morePeople(*a), r.Reason))
		s.Resolution, s.Questions = nil, nil
	} else if a.Needed > 1 {
		reasons = append(reasons, because(ledger.ReasonAwaitsApproval, "it needs the approval of %d different people", a.Needed))
	}
	s.dropShadow()
	return ledger.NeedsReview, reasons
}

func morePeople(a ledger.Approval) string {
	if lacking := a.Needed - len(a.By); lacking > 1 {
		return fmt.Sprintf("the approval of %d other people", lacking)
	}
	return "the approval of one other person"
}

// ruled puts a verdict in a few words.
func ruled(v ledger.Verdict) string {
	if len(v.Outputs) == 0 {
		return cmp.Or(v.Outcome, v.Decision)
	}
	var outputs []string
	for _, name := range slices.Sorted(maps.Keys(v.Outputs)) {
		outputs = append(outputs, name+" "+caseview.Written(v.Outputs[name]))
	}
	return strings.TrimSpace(v.Outcome + " (" + strings.Join(outputs, ", ") + ")")
}

// agree reports whether two verdicts have the same outcome and outputs or, where there are none, the same words.
func agree(a, b ledger.Verdict) bool {
	return a.Outcome == b.Outcome && asJSON(a.Outputs) == asJSON(b.Outputs) && (a.Outcome != "" || len(a.Outputs) > 0 || a.Decision == b.Decision)
}

// approve counts the reviewer of the verdict in hand, which has taken the place of the leaning before.
func (s *state) approve(before *ledger.Verdict) error {
	r, standing, next := *s.Resolution, *cmp.Or(s.Approval, &ledger.Approval{}), s.limits()
	reviewer := func(name string) bool { return ledger.SamePerson(name, r.By) }
	switch {
	case before != nil && agree(*before, *s.Verdict):
		if i := slices.IndexFunc(standing.By, reviewer); i >= 0 {
			return statusError{fmt.Sprintf("%s has already approved this verdict, which needs %s", standing.By[i], morePeople(standing))}
		}
		next.Needed, next.By, next.Author, next.Disputed = max(next.Needed, standing.Needed), standing.By, standing.Author, standing.Disputed
		if len(standing.By) > 0 && r.Decision == "" && len(r.Citations) == 0 {
			s.Verdict = before // Stating the outcome again takes nothing from its words.
		}
	case standing.Disputed || slices.ContainsFunc(standing.By, func(name string) bool { return !reviewer(name) }):
		// Of two people who disagree, the later does not win by ruling under the limit.
		next.Needed, next.Disputed = max(next.Needed, standing.Needed), true
	}
	if next.Needed > 0 && s.Succession != nil && s.Succession.Correction != nil && reviewer(s.Succession.Correction.By) {
		next.Needed = max(next.Needed, leastForCorrection)
	}
	if next.Author == "" && r.Action == ledger.Override && s.Verdict != before {
		next.Author = r.By
	}
	next.By = append(slices.Clip(next.By), r.By)
	if next.Author != "" && r.Action == ledger.Uphold {
		// What is upheld is a person's verdict, and must not count as Gavel's having been right.
		r.Action, r.Outcome, r.Outputs = ledger.Override, s.Verdict.Outcome, s.Verdict.Outputs
		s.Resolution = &r
	}
	s.Approval = &next
	return nil
}

// Recusal says why a person cannot review a case, or is empty if they can.
func Recusal(book *playbook.Playbook, l ledger.Ledger, name string) string {
	for _, party := range l.Parties {
		switch {
		case !ledger.SamePerson(party.Name, name):
		case party.Did == ledger.StepReview:
			return party.Name + " had a part in the verdict that was appealed, so another person must decide"
		case party.Did == ledger.StepAppeal:
			return party.Name + " made the appeal, so another person must decide"
		case len(book.Release.HoldWhen) > 0:
			did := map[ledger.Step]string{ledger.StepSubmit: "submitted", ledger.StepAmend: "amended"}[party.Did]
			return party.Name + " " + did + " the case, so another person must decide"
		}
	}
	return ""
}

// admitReview refuses a reviewer who must stand aside, and an answer that would let the rules pass over a person's verdict.
func admitReview(book *playbook.Playbook, l ledger.Ledger, r ledger.Resolution) error {
	if why := Recusal(book, l, r.By); why != "" {
		return statusError{why}
	}
	if r.Action == ledger.Find && l.Answered() {
		return statusError{"a person's verdict waits for approval: uphold it, override it or ask"}
	}
	return nil
}

// admitCancel keeps a reviewer from ending an appeal against their own verdict.
func admitCancel(l ledger.Ledger, act ledger.Act) error {
	appealed := l.Succession != nil && l.Succession.Appeal != nil && !ledger.SamePerson(l.Succession.Appeal.By, act.By)
	if appealed && slices.ContainsFunc(l.Parties, func(p ledger.Party) bool { return p.Did == ledger.StepReview && ledger.SamePerson(p.Name, act.By) }) {
		return statusError{act.By + " had a part in the verdict that was appealed, and so cannot cancel the appeal"}
	}
	return nil
}

// SubmittedBy puts on record who submitted the case that first opens. The name may be empty.
func SubmittedBy(first ledger.Record, name string) ledger.Record {
	if name = strings.TrimSpace(name); name != "" {
		first.Turn.Act = &ledger.Act{By: name}
		first.Ledger.Parties = ledger.WithParty(first.Ledger.Parties, name, ledger.StepSubmit)
	}
	return first
}
