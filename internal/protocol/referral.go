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
