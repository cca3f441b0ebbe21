package protocol

import (
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/ledger"
)

// The readings between a model's verdict and its release: of what its prompt left out, of the case in the opposite order, and of its own words.

func (s *state) afterSweep(sweep ledger.Sweep) {
	switch {
	case sweep.Skipped:
		s.withhold(because(ledger.ReasonUnreadEvidence, "evidence was not read: what did not fit in the prompt would fill %d more, so raise context_tokens or divide the case", sweep.Parts))
	case len(sweep.Objections) > 0:
		s.Pinned = appendNew(slices.Clone(s.Pinned), citedSources(sweep.Against)...)
		s.rewriteOnce(because(ledger.ReasonContraryEvidence, "evidence that was left out of the prompt speaks against the verdict: %s", strings.Join(sweep.Objections, "; ")))
	default:
		s.confirm()
	}
}

func (s *state) confirm() {
	if role := flowNamed(s.Route).confirmer; role != "" && (s.Verdict.Outcome != "" || len(s.book.Comparable()) > 0) {
		s.ask(role, ledger.StepConfirm)
		return
	}
	s.audit()
}

// afterConfirm gives no second chance, since asking until two readings agree would prove nothing.
func (s *state) afterConfirm(second ledger.Second) {
	if what, other, first := caseview.Difference(ledger.Verdict{Outcome: second.Outcome, Outputs: second.Outputs}, *s.Verdict); what != "" {
		s.withhold(because(ledger.ReasonOrderDependent, "the answer is order-dependent: %s is %s in one order and %s in the other", what, first, other))
		return
	}
	s.audit()
}

func (s *state) audit() {
	// Such an artefact orders nothing, and the arbiter has set it against the sources.
	if s.Route == "review" && s.Verdict.Outcome == "" && len(s.book.Comparable()) == 0 {
		s.decide()
		return
	}
	s.ask(ledger.Judge, ledger.StepAudit)
}

// afterAudit releases a verdict whose quotes give its outcome, and whose text says what its outcome and outputs say.
func (s *state) afterAudit(audit ledger.Audit) {
	var faults []reason
	v := s.Verdict
	switch {
	case audit.Unsettled:
		faults = append(faults, because(ledger.ReasonVerdictCheck, "the quoted words do not support the verdict"))
	case audit.Quoted != v.Outcome:
		faults = append(faults, because(ledger.ReasonVerdictCheck, "the outcome is %s, but the quoted words support %s", v.Outcome, audit.Quoted))
	}
	switch {
	case !audit.Definite:
		faults = append(faults, because(ledger.ReasonVerdictCheck, "the decision's text is not definite"))
	case audit.Outcome != v.Outcome:
		faults = append(faults, because(ledger.ReasonVerdictCheck, "the outcome is %s, but the decision's text reads as %s", v.Outcome, audit.Outcome))
	}
	for _, name := range slices.Sorted(maps.Keys(audit.Figures)) {
		if !caseview.States(audit.Figures[name], v.Outputs[name]) {
			faults = append(faults, because(ledger.ReasonVerdictCheck, "outputs.%s is %s, but the decision's text gives %s", name, caseview.Written(v.Outputs[name]), audit.Figures[name]))
		}
	}
	if len(faults) > 0 {
		s.rewriteOnce(faults...)
		return
	}
	s.decide()
}

func (s *state) rewriteOnce(faults ...reason) {
	if s.Rewrite != "" || s.onShortcut() {
		s.withhold(faults...)
		return
	}
	s.Rewrite, s.Verdict = inWords(faults), nil
	flowNamed(s.Route).rewrite(s)
}
