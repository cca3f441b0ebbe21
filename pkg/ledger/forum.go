package ledger

// Speech is a turn that argues in its own words, beside any proposal or issues:
// a crossfire turn, a committee member's points or a panel reviewer's opinion.
type Speech struct {
	// ID is turn:1 for the first.
	ID string `json:"id,omitempty"`
	// Round is 0 for an opening.
	Round int  `json:"round"`
	Side  Role `json:"side"`
	Seat  int  `json:"seat,omitempty"`
	// Points are a committee member's or, in a crossfire, the facts that a verified citation backs.
	Points []Point `json:"points,omitempty"`
	// Inferences are what a crossfire turn concludes or assumes.
	Inferences []string `json:"inferences,omitempty"`
	// Text is a panel reviewer's opinion.
	Text string `json:"text,omitempty"`
}

// Point is one statement with its sources.
type Point struct {
	Text      string     `json:"text"`
	Citations []Citation `json:"citations,omitempty"`
}

// TurnRef points a verdict at a crossfire turn.
type TurnRef struct {
	Round int  `json:"round" jsonschema:"0 is the opening."`
	Side  Role `json:"side"`
}

// How settled blue says that its plan is, in a crossfire.
const (
	PlanDraft    = "draft"
	PlanRevising = "revising"
	PlanFinal    = "final"
)

// What an arbiter can answer.
const (
	Accept = "accept"
	Revise = "revise"
	Reject = "reject"
)

// Arbitration is the arbiter's answer to one round of a review.
type Arbitration struct {
	// Answer is accept, revise or reject.
	Answer string `json:"answer"`
	Reason string `json:"reason,omitempty"`
	// Changes are what a revision must make.
	Changes []string `json:"changes,omitempty"`
	// Score is from 1 to 5, or 0 where the playbook asks for none.
	Score int `json:"score,omitempty"`
}

// Assessment is what a committee's chair adds to its decision.
type Assessment struct {
	Recommended bool `json:"recommended"`
	// Score is the weighted mean of the criteria, which code computes.
	Score     int              `json:"score" jsonschema:"From 0 to 100."`
	Criteria  map[string]Score `json:"criteria" jsonschema:"Each from 0 to 100."`
	Risks     []string         `json:"critical_risks,omitempty"`
	Strengths []string         `json:"key_strengths,omitempty"`
	ShoreUp   []string         `json:"shore_up,omitempty"`
}

// ToolCall is a look-up that a model has chosen and the facts role has yet to make.
type ToolCall struct {
	Tool string         `json:"tool"`
	Args map[string]any `json:"args,omitempty"`
}
