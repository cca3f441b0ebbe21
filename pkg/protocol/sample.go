package protocol

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// SampleLease is how long an auditor has a sample to themselves.
const SampleLease = 30 * time.Minute

// ReleasedAlone reports whether a record gives a live case a verdict that no person has seen.
func ReleasedAlone(record ledger.Record) bool {
	return record.Namespace == ledger.Live && record.Ledger.Status == ledger.Decided && record.Ledger.Resolution == nil
}

// drawSample draws lots by the worker's clock and the record before. A replay has both,
// and a submitter can choose neither, as they could an id.
func (s *state) drawSample() {
	if !ReleasedAlone(*s.record) || s.book.Audit.Sample == 0 || s.Verdict.Outcome == "" && len(s.book.Comparable()) == 0 {
		return
	}
	lots := ledger.Hash([]byte(s.record.Prev + s.record.At.Format(time.RFC3339Nano)))
	if lot, _ := strconv.ParseUint(lots[:8], 16, 32); float64(lot) < s.book.Audit.Sample*(math.MaxUint32+1) { // A hash is hexadecimal.
		s.record.Sampled = "s-" + lots[8:24]
		s.Kin = append(s.Kin, s.record.SampleRef().Key())
	}
}

// OpenSample returns record 0 of the sample that a verdict's record has drawn. The case itself stays in its own log.
func OpenSample(verdict ledger.Record, body ledger.Case, at time.Time) ledger.Record {
	sample := ledger.SampleState{Of: verdict.Key(), Hash: verdict.Hash}
	if report := verdict.Ledger.Gate; report != nil {
		sample.Currency = report.Currency
	}
	unopened := ledger.Record{Ref: verdict.SampleRef(), PlaybookVersion: verdict.PlaybookVersion, Ledger: ledger.Ledger{Team: verdict.Ledger.Team}}
	return openSample(unopened, sample, body.Outcomes, at)
}

func openSample(unopened ledger.Record, sample ledger.SampleState, outcomes []string, at time.Time) ledger.Record {
	s := followSide(unopened, byHand(ledger.StepDraw, ledger.Act{}), at)
	s.Status, s.Sample, s.record.Case.Outcomes = ledger.NeedsReview, &sample, outcomes
	return *s.record
}

// TakeSample gives a sample to an auditor, unless another has it.
func TakeSample(head ledger.Record, by string, at time.Time) (ledger.Record, error) {
	if err := checkOpen(head, by); err != nil {
		return ledger.Record{}, err
	}
	sample := *head.Ledger.Sample
	if !ledger.SamePerson(sample.Auditor, by) && at.Before(sample.Until) {
		return ledger.Record{}, statusError{sample.Auditor + " has taken this sample"}
	}
	s := followSide(head, byHand(ledger.StepTake, ledger.Act{By: by}), at)
	sample.Auditor, sample.Until = by, s.record.At.Add(SampleLease)
	s.Sample = &sample
	return *s.record, nil
}

func checkOpen(head ledger.Record, by string) error {
	switch err := ledger.CheckPerson(by); {
	case err != nil:
		return err
	case head.Ledger.Status == ledger.Erased:
		return statusError{"this sample has been erased with its case"}
	case head.Ledger.Sample.Comparison != nil:
		return statusError{head.Ledger.Sample.Auditor + " has already answered this sample"}
	}
	return nil
}

// CheckAuditor refuses anyone but the person who last took an open sample. So nobody picks which to answer.
func CheckAuditor(head ledger.Record, by string) error {
	switch err := checkOpen(head, by); {
	case err != nil:
		return err
	case head.Ledger.Sample.Auditor == "":
		return statusError{"samples are answered in order: take the next one first"}
	case !ledger.SamePerson(head.Ledger.Sample.Auditor, by):
		return statusError{head.Ledger.Sample.Auditor + " has taken this sample"}
	}
	return nil
}

// ReleasedIn returns what an answer is compared with.
func ReleasedIn(book *playbook.Playbook, verdict ledger.Record) ledger.ReleasedVerdict {
	l := verdict.Ledger
	released := ledger.ReleasedVerdict{ID: verdict.ID, At: verdict.At, Outcome: l.Verdict.Outcome, Route: l.Route, Outputs: map[string]any{}, Findings: map[string]string{}}
	for name := range book.Comparable() {
		released.Outputs[name] = l.Verdict.Outputs[name]
	}
	for name, found := range l.Findings {
		if found.Doubt == "" {
			released.Findings[name] = found.Answer
		}
	}
	if l.Verdict.Rule != nil {
		released.Rule = l.Verdict.Rule.Index
	}
	return released
}

// AnswerSample stores the Answer of a comparison, and works out whether its Released was wrong. outcomes are the case's own.
// No refusal depends on what was released, since that would give it away.
func AnswerSample(book *playbook.Playbook, head ledger.Record, outcomes []string, c ledger.Comparison, at time.Time) (ledger.Record, error) {
	err := CheckAuditor(head, c.Answer.By)
	if err == nil {
		c.Answer, err = normalAnswer(book, book.OutcomesFor(ledger.Case{Outcomes: outcomes}), head.Ledger.Sample.Currency, c.Answer)
	}
	if err != nil {
		return ledger.Record{}, err
	}
	answered := ledger.Verdict{Outcome: c.Answer.Outcome, Outputs: c.Answer.Outputs}
	differs, _, _ := caseview.Difference(answered, ledger.Verdict{Outcome: c.Released.Outcome, Outputs: c.Released.Outputs})
	c.Wrong = c.Answer.Undecidable || differs != ""

	s := followSide(head, byHand(ledger.StepAnswer, ledger.Act{By: c.Answer.By, Reason: c.Answer.Reason}), at)
	sample := *s.Sample
	sample.Comparison, sample.Until = &c, time.Time{}
	s.Status, s.Sample, s.Verdict = ledger.Decided, &sample, &answered
	return *s.record, nil
}

func normalAnswer(book *playbook.Playbook, outcomes []string, currency string, a ledger.SampleAnswer) (_ ledger.SampleAnswer, err error) {
	switch a.Reason = strings.TrimSpace(a.Reason); {
	case len(a.Reason) > maxResolutionBytes:
		return a, ledger.Invalid("reason", "the reason is over the limit of %d bytes", maxResolutionBytes)
	case a.Undecidable && (a.Outcome != "" || len(a.Outputs) > 0):
		return a, ledger.Invalid("outcome", "a case that cannot be decided has no outcome and no outputs")
	case a.Undecidable && a.Reason == "":
		return a, ledger.Invalid("reason", "give the reason why the case cannot be decided")
	case a.Undecidable:
		return a, nil
	case len(outcomes) == 0 && a.Outcome != "":
		return a, ledger.Invalid("outcome", "this case has no declared outcomes: give only its outputs")
	case len(outcomes) > 0:
		if a.Outcome, err = declaredOutcome(outcomes, a.Outcome); err != nil {
			return a, err
		}
	}
	compared := book.Comparable()
	for _, name := range slices.Sorted(maps.Keys(a.Outputs)) {
		if _, asked := compared[name]; !asked {
			return a, ledger.Invalid("outputs."+name, "an audit asks for no output %q, only for: %s", name, fmt.Sprint(slices.Sorted(maps.Keys(compared))))
		}
	}
	a.Outputs, err = parseOutputs(book.Name, compared, currency, a.Outputs)
	return a, err
}
