package protocol

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// maxResolutionBytes bounds a reviewer's own words.
const maxResolutionBytes = 16 << 10

// Review resolves a held case. An error that is not ErrWrongStatus says what is wrong with the resolution.
func Review(book *playbook.Playbook, head ledger.Record, body ledger.Case, r ledger.Resolution, at time.Time) (ledger.Record, error) {
	if earlier := head.Ledger.Resolution; earlier != nil {
		return ledger.Record{}, statusError{fmt.Sprintf("%s has already reviewed the case (%s), and it is %s", earlier.By, earlier.Action, head.Ledger.Status)}
	}
	if head.Ledger.Status != ledger.NeedsReview {
		return ledger.Record{}, refuse(head, "a held case can be reviewed")
	}
	if err := checkResolution(r); err != nil {
		return ledger.Record{}, err
	}
	if err := admitReview(book, head.Ledger, r); err != nil {
		return ledger.Record{}, err
	}
	s := follow(book, head, ledger.Turn{Task: ledger.Task{Step: ledger.StepReview}, Resolution: &r}, at)
	s.body, s.Resolution, s.Stalled = body, &r, nil
	var err error
	switch r.Action {
	case ledger.Ask:
		s.Verdict, s.Missing = nil, r.Missing
		s.settle(ledger.NeedsInfo, because(ledger.ReasonAsked, "%s asks for information: %s", r.By, r.Reason))
		return *s.record, nil
	case ledger.Find:
		// The case has come back to a person, which is all that an ask calls for.
		s.Referrals = slices.DeleteFunc(slices.Clone(s.Referrals), func(earlier ledger.Referral) bool { return earlier.Action == ledger.Ask })
		if err := s.find(r, body); err != nil {
			return ledger.Record{}, err
		}
		return *s.record, nil
	case ledger.Uphold:
		err = s.uphold(caseview.Of(s.book, body, head.Ledger))
	default:
		err = s.override(&r, caseview.Of(s.book, body, head.Ledger))
	}
	if err == nil {
		err = s.approve(head.Ledger.Verdict)
	}
	if err != nil {
		return ledger.Record{}, err
	}
	s.settle(ledger.Decided, s.shadowFinding()...)
	return *s.record, nil
}

func checkResolution(r ledger.Resolution) error {
	blank := func(text string) bool { return strings.TrimSpace(text) == "" }
	switch {
	case !slices.Contains([]string{ledger.Uphold, ledger.Override, ledger.Ask, ledger.Find}, r.Action):
		return ledger.Invalid("action", "a review's action is uphold, override, ask or find, not %.40q", r.Action)
	case ledger.Person(r.By) == "" || blank(r.Reason) && r.Action != ledger.Find:
		return ledger.Invalid("reason", "a review needs the reviewer's name and a reason")
	case len(fmt.Sprint(r)) > maxResolutionBytes:
		return fmt.Errorf("the review is over the limit of %d bytes", maxResolutionBytes)
	case r.Action != ledger.Override && (r.Outcome+r.Decision != "" || len(r.Outputs)+len(r.Citations) > 0):
		return ledger.Invalid("action", "only an override takes an outcome, outputs, a decision or citations")
	case (r.Action == ledger.Find) != (len(r.Findings) > 0):
		return ledger.Invalid("findings", "a find, and only a find, gives findings: NAME=VALUE")
	case r.Action != ledger.Ask && len(r.Missing) > 0:
		return ledger.Invalid("action", "only an ask lists what is missing")
	case r.Action == ledger.Ask && (len(r.Missing) == 0 || slices.ContainsFunc(r.Missing, blank)):
		return ledger.Invalid("missing", "say what information is missing")
	}
	return nil
}

// unmet lists the evidence and facts that a reviewer named and the case lacks. A request in words cannot be checked.
func unmet(asked []string, c ledger.Case) []string {
	return slices.DeleteFunc(slices.Clone(asked), func(name string) bool {
		id, isEvidence := strings.CutPrefix(name, "evidence.")
		supplied := slices.ContainsFunc(c.Evidence, func(e ledger.Evidence) bool { return e.ID == id && strings.TrimSpace(e.Text) != "" })
		return supplied || !isEvidence && (!words.IsPath(name) || gate.Given(c, name) != nil)
	})
}
