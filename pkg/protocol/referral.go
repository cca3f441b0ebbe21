package protocol

import (
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// A person's decision is changed only by a person. What a reviewer asked or decided goes
// with the case into its next hearing, which ends before a reviewer again.

// ReferralsOf returns what a record's reviewer asked or decided. An answer to a finding is kept with the findings.
func ReferralsOf(head ledger.Record) []ledger.Referral {
	r := head.Ledger.Resolution
	if r == nil || r.Action == ledger.Find {
		return nil
	}
	referral := ledger.Referral{By: r.By, Action: r.Action, Reason: r.Reason, What: strings.Join(r.Missing, ", ")}
	if v := head.Ledger.Verdict; v != nil {
		if referral.What = choiceOf(v.Outcome, v.Outputs); v.Outcome == "" && len(v.Outputs) == 0 {
			referral.What = v.Decision
		}
	}
	if head.Ledger.Parent != nil {
		referral.Child = head.Namespace
	}
	return []ledger.Referral{referral}
}

// Succeed gives record 0 of a case what it inherits from the one that it supersedes, whose
// reviews and whose children's are given. It keeps the date, so that a recall runs out no deadline.
func Succeed(book *playbook.Playbook, first ledger.Record, superseded ledger.Ledger, reviews []ledger.Referral) ledger.Record {
	s := state{Ledger: &first.Ledger}
	s.Dated, s.Replaced, s.Referrals = superseded.AsOf(), superseded.Replaced, reviews
	for _, name := range slices.Sorted(maps.Keys(superseded.Findings)) {
		found := superseded.Findings[name]
		switch _, declared := book.Findings[name]; {
		case found.Rung != ledger.ByReview:
		case declared:
			s.setFinding(name, found)
		default:
			s.Referrals = append(s.Referrals, ledger.Referral{By: found.Reviewer, Action: ledger.Find, What: name + " is " + found.Answer})
		}
	}
	return first
}

// refer holds a verdict that a person must see first, and tells the reviewer of any held case what went before.
func (s *state) refer(status ledger.Status, reasons []reason) (ledger.Status, []reason) {
	if parts := s.Unasked(); len(parts) > 0 && s.Parent == nil {
		s.Flags = appendNew(slices.Clip(s.Flags), ledger.UnaskedNote(parts))
	}
	byPerson := s.Resolution != nil && s.Resolution.Action != ledger.Find
	if len(s.Referrals) == 0 || byPerson || status != ledger.Decided && status != ledger.NeedsReview {
		return status, reasons
	}
	if s.record.Shadowed {
		s.record.Shadowed, s.Kin = false, s.Kin[:len(s.Kin)-1] // Only a released verdict gets a second opinion.
	}
	reasons = slices.Clone(reasons)
	for _, r := range s.Referrals {
		did := map[string]string{
			ledger.Ask: "asked for", ledger.Uphold: "upheld the earlier verdict,", ledger.Override: "overrode the earlier verdict with", ledger.Find: "found earlier that",
		}[r.Action]
		text := strings.TrimSuffix(r.By+" "+did+" "+r.What+": "+r.Reason, ": ")
		if _, child, inChild := strings.Cut(r.Child, "/"); inChild {
			text = "in " + child + ", " + text
		}
		reasons = append(reasons, reason{ledger.ReasonEarlierReview, text})
	}
	return ledger.NeedsReview, reasons
}
