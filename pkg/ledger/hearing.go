package ledger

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

	// Unclear lists the facts for which extraction found more than one value.
	Unclear []string `json:"unclear,omitempty"`
	// Coverage is that of the latest turn that can give the verdict.
	Coverage *Coverage `json:"coverage,omitempty"`
	// Pinned are the sources in which a sweep found something. Later prompts show them first.
	Pinned []string `json:"pinned,omitempty"`

	// SecondLook and Rewrite are the second chances, each given once. Rewrite says what was wrong with the verdict.
	SecondLook bool   `json:"second_look,omitempty"`
	Rewrite    string `json:"rewrite,omitempty"`
	// Flags are what a reader should know, though they hold no case.
	Flags []string `json:"flags,omitempty"`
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
