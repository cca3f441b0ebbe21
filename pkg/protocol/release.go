package protocol

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
)

// release sends a verdict to its second readings when code found no fault. Otherwise a case on the
// low-risk route moves up, and any other is held.
func (s *state) release(verdict ledger.Verdict, faults []reason) {
	if s.Verdict = &verdict; verdict.Decision == "" {
		s.Verdict = nil // There is no leaning.
	}
	switch {
	case len(faults) > 0:
		s.withhold(faults...)
	case flowNamed(s.Route).rewrite == nil:
		s.decide()
	case s.Coverage != nil:
		s.queue([]ledger.Task{{Role: s.Coverage.Role, Step: ledger.StepSweep, As: s.Coverage.As}})
	default:
		s.confirm()
	}
}

func (s *state) withhold(faults ...reason) {
	if s.onShortcut() {
		s.escalate(inWords(faults))
		return
	}
	s.raiseFlags()
	s.settle(ledger.NeedsReview, faults...)
}

// decide applies the calibrated threshold last, and never escalates for it. So it only
// narrows what would be released without it, which is what calibration measured.
func (s *state) decide() {
	if s.raiseFlags(); s.Resolution == nil && s.unverified() != nil {
		s.settle(ledger.NeedsReview)
		return
	}
	// A child's verdict goes only to its parent, which is held in its turn, with a leaning.
	if s.book.Draft && s.Parent == nil {
		s.settle(ledger.NeedsReview, because(ledger.ReasonDraft, "the playbook is a draft: its author has yet to remove draft: true"))
		return
	}
	if confidence, least := Confidence(*s.Verdict), s.book.Release.MinConfidence[s.Route]; confidence < least {
		bar := fmt.Sprintf("under %g", least)
		if least > 1 {
			bar = "but the playbook holds every " + s.Route + " verdict"
		}
		s.settle(ledger.NeedsReview, because(ledger.ReasonLowConfidence, "the verdict's confidence is %g, %s", confidence, bar))
		return
	}
	if s.heldByPause() {
		return
	}
	if s.record.Shadowed = s.drawnForShadow(); s.record.Shadowed {
		s.Kin = append(s.Kin, ledger.Ref{Namespace: ledger.Shadow, Playbook: s.record.Playbook, ID: s.record.ID}.Key())
	}
	s.settle(ledger.Decided, s.shadowFinding()...)
}

func (s *state) raiseFlags() {
	if s.Proposal != nil && s.Proposal.Disclaimer {
		s.Flags = appendNew(s.Flags, "the plan grew into a disclaimer")
	}
	s.flagSights()
	for _, lookup := range s.Lookups {
		if lookup.Error != "" {
			s.Flags = appendNew(s.Flags, "the tool "+lookup.Tool+" gave no answer, so what it would show is unchecked")
		}
	}
}

func (s *state) citationFaults(citations []ledger.Citation) []reason {
	var faults []reason
	grounded, onClause := false, false
	for _, citation := range citations {
		if citation.Seen {
			continue // It is neither false nor a ground.
		}
		if !citation.Verified {
			faults = appendNew(faults, because(ledger.ReasonFalseCitation, "false citation of %s: %s", citation.Source, citation.Problem))
			continue
		}
		grounded = grounded || evidence.IsEvidence(citation.Source)
		onClause = onClause || strings.HasPrefix(citation.Source, "policy:")
	}
	switch {
	case !grounded:
		faults = append(faults, because(ledger.ReasonUngrounded, "no verified citation of the policy, the facts or the evidence"))
	case s.book.Release.RequireClause && !onClause:
		faults = append(faults, because(ledger.ReasonUngrounded, "no verified citation of the policy"))
	}
	return faults
}

// grounds leaves out citations of the debate itself, which are no evidence.
func grounds(citations []ledger.Citation) []ledger.Citation {
	return slices.DeleteFunc(slices.Clone(citations), func(citation ledger.Citation) bool {
		return citation.Verified && !evidence.IsEvidence(citation.Source)
	})
}
