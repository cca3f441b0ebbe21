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
	return []Status{Running, Decided, NeedsInfo, NeedsReview, Failed, Cancelled, Erased, Rejected, Skipped}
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
	// Body is the number of the record that holds the case as last amended.
	Body int `json:"body,omitempty"`

	Supersedes string `json:"supersedes,omitempty"`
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

	Extracts []Extract   `json:"extracts,omitempty"`
	Gate     *GateReport `json:"gate,omitempty"`
	Risk     *Risk       `json:"risk,omitempty"`
	Route    string      `json:"route,omitempty"`
	// Escalation says why a direct answer was not enough.
	Escalation string `json:"escalation,omitempty"`

	// Inquiry is what a playbook's rules have asked about. It outlasts each finding's debate.
	Inquiry
	Hearing

	// Verdict is what was released or, while the case is held, the judge's leaning.
	Verdict    *Verdict    `json:"verdict,omitempty"`
	Resolution *Resolution `json:"resolution,omitempty"`
	Missing    []string    `json:"missing,omitempty"`
	Reasons    []string    `json:"reasons,omitempty"`

	// Models is keyed by Task.Speaker.
	Models map[string]string `json:"models,omitempty"`
	Usage  Usage             `json:"usage,omitzero"`
	// Spent is what counts against the case's budget. A retry or an amendment starts it afresh.
	Spent Spend `json:"spent,omitzero"`
}

// Hearing is what has been argued and found on the case's present route.
type Hearing struct {
	// Debating names the finding that is being argued.
	Debating string `json:"debating,omitempty"`
	// Round counts red's turns or, under react, the rounds of look-ups.
	Round    int       `json:"round,omitempty"`
	Proposal *Proposal `json:"proposal,omitempty"`
	// Change measures the last revision.
	Change *Change `json:"change,omitempty"`
	// Attacks wait here until every persona has answered.
	Attacks []Attack `json:"attacks,omitempty"`
	Issues  []Issue  `json:"issues,omitempty"`
	// Totals holds the judge's weighted score for each round, under per-round judging.
	Totals []float64 `json:"totals,omitempty"`
	Stop   *Stop     `json:"stop,omitempty"`

	// Restatement is a neutral wording of the question, which does not replace it.
	Restatement string   `json:"restatement,omitempty"`
	Speeches    []Speech `json:"speeches,omitempty"`
	// Ballots are the answers of a vote.
	Ballots     []Proposal   `json:"ballots,omitempty"`
	Arbitration *Arbitration `json:"arbitration,omitempty"`
	Children    []Child      `json:"children,omitempty"`

	// Calls wait here for the facts role.
	Calls   []ToolCall `json:"calls,omitempty"`
	Lookups []Lookup   `json:"lookups,omitempty"`
	Checks  []Check    `json:"checks,omitempty"`
	// Disputed lists the claims that are being looked up.
	Disputed []string `json:"disputed,omitempty"`
	Rulings  []Ruling `json:"rulings,omitempty"`

	// SecondLook and Rewrite are the second chances, each given once. Rewrite says what was wrong with the text.
	SecondLook bool   `json:"second_look,omitempty"`
	Rewrite    string `json:"rewrite,omitempty"`
	// Flags are what a reader should know, though they hold no case.
	Flags []string `json:"flags,omitempty"`
}

// AsOf is the time that a playbook's rules take as today.
func (l Ledger) AsOf() time.Time {
	if l.Dated.IsZero() {
		return l.Submitted
	}
	return l.Dated
}

// Wants reports whether the case is still waiting for this attempt at a task.
func (l Ledger) Wants(task Task) bool { return slices.Contains(l.Pending, task) }

// Retryable reports whether the case has stopped at steps that a retry would queue again.
func (l Ledger) Retryable() bool {
	if l.Status == Running || l.Status.Final() || l.Resolution != nil {
		return false
	}
	return len(l.Stalled) > 0 || l.Status == NeedsReview && len(l.Skipped) > 0 || slices.ContainsFunc(l.Children, func(child Child) bool { return child.Retryable })
}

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
	// Since is when the first model step began, so that waiting in the queue before it is free.
	Since time.Time `json:"since,omitzero"`
}

// IssueStatus is where an issue stands between the two sides.
type IssueStatus string

// Blue moves an issue from IssueOpen to IssueAdopted or IssueRejected. Only red
// moves it on, to IssueResolved or back to IssueOpen. Per-round judging moves a weak one to IssueRemoved.
const (
	IssueOpen     IssueStatus = "open"
	IssueAdopted  IssueStatus = "adopted"
	IssueRejected IssueStatus = "rejected"
	IssueResolved IssueStatus = "resolved"
	IssueRemoved  IssueStatus = "removed"
)

// Issue is an objection that has been admitted to the ledger.
type Issue struct {
	// ID is issue:1 for the first.
	ID string `json:"id"`
	Objection
	// Round is the round that raised it. It is new while that is the ledger's round.
	Round  int         `json:"round"`
	Status IssueStatus `json:"status"`
	Answer *Answer     `json:"answer,omitempty"`
	// Review is red's latest reason for resolving or reopening it.
	Review string `json:"review,omitempty"`
	// Persona raised it, and reviews it.
	Persona string `json:"persona,omitempty"`
	// Weak counts the rounds in a row in which the judge rated it low.
	Weak int `json:"weak,omitempty"`
}

// Standing reports whether the issue is still in dispute.
func (i Issue) Standing() bool { return i.Status != IssueResolved && i.Status != IssueRemoved }

// Change measures a revision against the proposal before it.
type Change struct {
	// Share is the part of the plan's tokens that changed, from 0 to 1.
	Share float64 `json:"share"`
	// Material lists which of outcome, amount, negation and citation changed.
	Material []string `json:"material,omitempty"`
}

// Stop is why a debate ended, with the figures at that moment.
type Stop struct {
	// Reason is no_new_issues, minor_issues, plan_stable, plan_final, score_plateau, accepted, round_cap, budget or stalemate.
	Reason string `json:"reason"`
	// Signal is what ended the debate. It differs from Reason only in a stalemate.
	Signal     string    `json:"signal"`
	Finding    string    `json:"finding,omitempty" jsonschema:"Set when the debate was on one finding."`
	Rounds     int       `json:"rounds"`
	Issues     int       `json:"issues"`
	NewIssues  int       `json:"new_issues"`
	OpenIssues int       `json:"open_issues"`
	OpenSevere int       `json:"open_severe_issues"`
	Change     *Change   `json:"plan_change,omitempty"`
	Totals     []float64 `json:"round_scores,omitempty"`
}

// Verdict is a decision with its grounds.
type Verdict struct {
	Outcome    string         `json:"outcome,omitempty"`
	Outputs    map[string]any `json:"outputs,omitempty"`
	Decision   string         `json:"decision,omitempty"`
	Summary    string         `json:"summary,omitempty"`
	Scores     map[string]int `json:"scores,omitempty"`
	Total      float64        `json:"total_score,omitempty"`
	Citations  []Citation     `json:"citations,omitempty"`
	Turns      []TurnRef      `json:"turns,omitempty" jsonschema:"The crossfire turns that the verdict relies on."`
	Assessment *Assessment    `json:"assessment,omitempty" jsonschema:"A committee's."`
	Votes      *Votes         `json:"votes,omitempty" jsonschema:"Of a vote or an ensemble."`
	Rule       *RuleRef       `json:"rule,omitempty" jsonschema:"The playbook's rule that gave the verdict."`
	Confidence float64        `json:"confidence,omitempty" jsonschema:"Under rules: the probability that the findings give this outcome and these outputs."`
}

// Votes is how many answers agreed with a verdict.
type Votes struct {
	For int `json:"for"`
	Of  int `json:"of"`
}
