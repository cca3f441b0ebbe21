package ledger

import (
	"slices"
	"time"
)

// Status is where a case stands.
type Status string

// The statuses. No stored case has the last two: Rejected describes a submission, and Skipped a pipeline's stage.
const (
	Running     Status = "running"
	Decided     Status = "decided"
	NeedsInfo   Status = "needs_info"
	NeedsReview Status = "needs_review"
	Failed      Status = "failed"
	Cancelled   Status = "cancelled"
	Erased      Status = "erased"
	Rejected    Status = "rejected"
	Skipped     Status = "skipped"
)

// Statuses lists every status.
func Statuses() []Status {
	return []Status{Running, Decided, NeedsInfo, NeedsReview, Failed, Cancelled, Erased, Rejected, Skipped, Imposed, Clear}
}

// Final reports whether nothing can reopen a case in this status.
func (s Status) Final() bool { return s == Decided || s == Cancelled || s == Erased }

// Ledger is the compact state of a case. Roles read it in place of the history.
type Ledger struct {
	Status    Status    `json:"status"`
	Submitted time.Time `json:"submitted,omitzero"`
	// Dated is set when the case is heard as of an earlier one that it shadows or supersedes.
	Dated time.Time `json:"dated,omitzero"`
	// Fingerprint is that of the case as first submitted.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Resubmitted holds the fingerprints of the later submissions that amended it.
	Resubmitted []string `json:"resubmitted,omitempty"`
	// Body is the number of the record that holds the case as last amended.
	Body int `json:"body,omitempty"`

	// Team is whose case this is. It is empty in a child case, whose team is its root's.
	Team string `json:"team,omitempty"`
	Timing

	// Replaced lists what amendments have changed, the oldest first.
	Replaced []Replaced `json:"replaced,omitempty"`
	// Referrals are what reviewers said at earlier hearings. While there is one, only a person can release a verdict.
	Referrals []Referral `json:"referrals,omitempty"`

	Parties []Party `json:"parties,omitempty"`

	Supersedes string      `json:"supersedes,omitempty"`
	Succession *Succession `json:"succession,omitempty"`
	// Retired is set in the tombstone of a successor. It is the key of the case that stays superseded.
	Retired string `json:"retired,omitempty"`
	// Kin holds the keys of the cases that this one has opened. Erasing it erases them.
	Kin []string `json:"kin,omitempty"`
	// Shadows is the released verdict that this case is a second opinion on.
	Shadows *Verdict `json:"shadows,omitempty"`

	// Parent is set in a child case.
	Parent *Parent `json:"parent,omitempty"`

	// Pending tasks are queued or under way. Stalled ones wait for a retry.
	Pending []Task  `json:"pending,omitempty"`
	Stalled []Stall `json:"stalled,omitempty"`
	// Serial is the last serial given to a task.
	Serial int `json:"serial,omitempty"`

	Sights   []Sight     `json:"sights,omitempty"`
	Extracts []Extract   `json:"extracts,omitempty"`
	Gate     *GateReport `json:"gate,omitempty"`
	Risk     *Risk       `json:"risk,omitempty"`
	Route    string      `json:"route,omitempty"`
	// Escalation says why a direct answer was not enough.
	Escalation string `json:"escalation,omitempty"`

	// Inquiry is what a playbook's rules have asked about. It outlasts each finding's debate.
	Inquiry
	Hearing
	Side

	// Verdict is what was released or, while the case is held, the judge's leaning.
	Verdict    *Verdict    `json:"verdict,omitempty"`
	Resolution *Resolution `json:"resolution,omitempty"`
	Missing    []string    `json:"missing,omitempty"`
	Reasons    []string    `json:"reasons,omitempty"`
	// ReasonCodes has the code of each of Reasons. Records before revision 2 have none.
	ReasonCodes []ReasonCode `json:"reason_codes,omitempty"`

	Approval *Approval `json:"approval,omitempty"`
	// Difference and Reversal are what a verdict leaves a payer to settle.
	Difference Amounts   `json:"difference,omitempty"`
	Reversal   *Reversal `json:"reversal,omitempty"`
	Letter     string    `json:"letter,omitempty"`

	// Models is keyed by Task.Speaker.
	Models map[string]string `json:"models,omitempty"`
	Usage  Usage             `json:"usage,omitzero"`
	// Spent is what counts against the case's budget. A retry or an amendment starts it afresh.
	Spent Spend `json:"spent,omitzero"`
}

// AsOf is the time that a playbook's rules take as today.
func (l Ledger) AsOf() time.Time {
	if l.Dated.IsZero() {
		return l.Submitted
	}
	return l.Dated
}

// WasSubmitted reports whether a fingerprint is that of any submission that the case has taken in.
func (l Ledger) WasSubmitted(fingerprint string) bool {
	return l.Fingerprint == fingerprint || slices.Contains(l.Resubmitted, fingerprint)
}

// Wants reports whether the case is still waiting for this attempt at a task.
func (l Ledger) Wants(task Task) bool { return slices.Contains(l.Pending, task) }

// Retryable reports whether the case has stopped at steps that a retry would queue again.
func (l Ledger) Retryable() bool {
	if l.Status == Running || l.Status.Final() || l.Answered() {
		return false
	}
	return len(l.Stalled) > 0 || l.Status == NeedsReview && (len(l.Skipped) > 0 || l.AwaitsSight()) || slices.ContainsFunc(l.Children, func(child Child) bool { return child.Retryable })
}

// Referral is a reviewer's act that a later hearing must not pass over.
type Referral struct {
	// Child is the namespace of the child case that was reviewed, unless the case itself was.
	Child  string `json:"child,omitempty"`
	By     string `json:"by"`
	Action string `json:"action"`
	// What is the information asked for, the outcome given or the finding answered.
	What   string `json:"what,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Crashed is a failure of Gavel's own code while it applied a turn. It fails the case.
const Crashed FailureKind = "crashed"

// Stall is a task that could not be finished.
type Stall struct {
	Task    Task    `json:"task"`
	Failure Failure `json:"failure"`
}

// Spend is the part of a budget that is used.
type Spend struct {
	Usage Usage `json:"usage,omitzero"`
	// Unfinished is the part of Usage that attempts at the present step took before they were put off.
	Unfinished Usage `json:"unfinished,omitzero"`
	// Since is when the first model step began, moved on under a time budget by all the time that the case has waited.
	Since time.Time `json:"since,omitzero"`
}
