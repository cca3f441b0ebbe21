package protocol

import (
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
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
		referral.What = ruled(*v)
	}
	if head.Ledger.Parent != nil {
		referral.Child = head.Namespace
	}
	return []ledger.Referral{referral}
}

// refer holds a verdict that a person must see first, and tells the reviewer of any held case what went before.
func (s *state) refer(status ledger.Status, reasons []reason) (ledger.Status, []reason) {
	if parts := s.Unasked(); len(parts) > 0 && s.Parent == nil {
		s.Flags = appendNew(slices.Clip(s.Flags), ledger.UnaskedNote(parts))
	}
	if len(s.Referrals) == 0 || s.byPerson() || status != ledger.Decided && status != ledger.NeedsReview {
		return status, reasons
	}
	s.dropShadow()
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
