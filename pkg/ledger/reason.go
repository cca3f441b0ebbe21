package ledger

import (
	"errors"
	"fmt"
)

// ReasonCode is the kind of a reason. Programs read it, and never the reason's words, which may change.
type ReasonCode string

// The codes. docs/reference/deciding.md says what each means.
const (
	ReasonIncomplete       ReasonCode = "incomplete"
	ReasonJudgeLacks       ReasonCode = "judge_lacks"
	ReasonAsked            ReasonCode = "reviewer_asked"
	ReasonStepFailed       ReasonCode = "step_failed"
	ReasonUnusableReply    ReasonCode = "unusable_reply"
	ReasonOverBudget       ReasonCode = "over_budget"
	ReasonChild            ReasonCode = "child_stopped"
	ReasonFalseCitation    ReasonCode = "false_citation"
	ReasonUngrounded       ReasonCode = "ungrounded"
	ReasonReleaseCheck     ReasonCode = "release_check"
	ReasonUnsure           ReasonCode = "unsure"
	ReasonOrderDependent   ReasonCode = "order_dependent"
	ReasonSevereIssue      ReasonCode = "severe_issue"
	ReasonWeakFacts        ReasonCode = "weak_facts"
	ReasonDivided          ReasonCode = "divided"
	ReasonNotAccepted      ReasonCode = "not_accepted"
	ReasonUnreadEvidence   ReasonCode = "unread_evidence"
	ReasonSeen             ReasonCode = "seen_in_picture"
	ReasonContraryEvidence ReasonCode = "contrary_evidence"
	ReasonVerdictCheck     ReasonCode = "verdict_check"
	ReasonLowConfidence    ReasonCode = "low_confidence"
	ReasonOpenFinding      ReasonCode = "open_finding"
	ReasonRules            ReasonCode = "held_by_rules"
	ReasonGap              ReasonCode = "playbook_gap"
	ReasonEarlierReview    ReasonCode = "earlier_review"
	ReasonDraft            ReasonCode = "draft_playbook"
	ReasonOverLimit        ReasonCode = "over_limit"
	ReasonAwaitsApproval   ReasonCode = "awaits_approval"
	ReasonAppeal           ReasonCode = "appeal"
	ReasonRoutePaused      ReasonCode = "route_paused"
	ReasonShadowAgrees     ReasonCode = "shadow_agrees"
	ReasonShadowDiffers    ReasonCode = "shadow_differs"
	ReasonCancelled        ReasonCode = "cancelled"
	ReasonRejected         ReasonCode = "rejected"
)

// FieldError is what is wrong with one field of a case or of an act on it.
type FieldError struct {
	// Field is a dotted path, such as outputs.amount.
	Field string
	Err   error
}

func (e *FieldError) Error() string { return e.Err.Error() }
func (e *FieldError) Unwrap() error { return e.Err }

// Invalid returns a *FieldError, worded as by fmt.Errorf.
func Invalid(field, format string, args ...any) error {
	return &FieldError{field, fmt.Errorf(format, args...)}
}

// IDTaken says why other content cannot be submitted under the id of the case with this head.
func IDTaken(head Record) error {
	if head.Ledger.Status == Erased {
		return ErrIDErased
	}
	return fmt.Errorf("playbook %s already has a case with this id and other content, which is %s; "+
		"use a new id, since only a blocked case can be corrected, and not in what it supersedes", head.Playbook, head.Ledger.Status)
}

// ErrIDErased is IDTaken for a tombstone.
var ErrIDErased = errors.New("the case with this id was erased, and its id cannot be used again")
