package ledger

import "encoding/json"

// Role names one of the seven queues.
type Role string

// The roles, in the order in which a debated case first meets them.
const (
	Gate      Role = "gate"
	Prefilter Role = "prefilter"
	Blue      Role = "blue"
	Red       Role = "red"
	Converge  Role = "converge"
	Facts     Role = "facts"
	Judge     Role = "judge"
)

// Roles lists every role.
func Roles() []Role { return []Role{Gate, Prefilter, Blue, Red, Converge, Facts, Judge} }

// CallsModel is false for the roles that are pure code.
func (r Role) CallsModel() bool { return r != Gate && r != Converge }

// Step names what is done in a turn.
type Step string

// Steps that a role takes.
const (
	StepGate     Step = "gate"
	StepRisk     Step = "risk"
	StepDirect   Step = "direct"
	StepDraft    Step = "draft"
	StepAttack   Step = "attack"
	StepRevise   Step = "revise"
	StepConverge Step = "converge"
	StepCheck    Step = "check"
	StepLookup   Step = "lookup"
	StepRule     Step = "rule"
)

// Steps that come from outside the roles.
const (
	StepSubmit Step = "submit"
	StepAmend  Step = "amend"
	StepRetry  Step = "retry"
	StepCancel Step = "cancel"
	StepErase  Step = "erase"
)

// Task is a step that a case is waiting for.
type Task struct {
	// Serial numbers a case's tasks from 1. A task keeps it when it is retried.
	Serial int  `json:"serial,omitempty"`
	Role   Role `json:"role,omitempty"`
	Step   Step `json:"step"`
	// Seat tells apart the tasks that run in parallel.
	Seat int `json:"seat,omitempty"`
	// Queued is the number of the record that queued this attempt.
	Queued int `json:"queued,omitempty"`
}

// Turn is what was said or done in one step. At most one of its bodies is set.
type Turn struct {
	Task  Task   `json:"task"`
	Model string `json:"model,omitempty"`
	Usage Usage  `json:"usage,omitzero"`
	// TookMS is how long the step ran, without its time in the queue.
	TookMS int64 `json:"took_ms,omitempty"`
	// Shown lists the sources in the prompt when retrieval had to leave some out.
	Shown []string `json:"shown,omitempty"`

	Gate     *GateReport `json:"gate,omitempty"`
	Risk     *Risk       `json:"risk,omitempty"`
	Proposal *Proposal   `json:"proposal,omitempty"`
	Attack   *Attack     `json:"attack,omitempty"`
	Checks   []Check     `json:"checks,omitempty"`
	Ruling   *Ruling     `json:"ruling,omitempty"`
	Failure  *Failure    `json:"failure,omitempty"`
	Act      *Act        `json:"act,omitempty"`
}

// Usage is what model calls consumed.
type Usage struct {
	// Calls counts every completion request, re-asks and retries included.
	Calls int `json:"calls"`
	// Unanswered counts the calls that met an outage or a throttle. No budget is charged for them.
	Unanswered int `json:"unanswered_calls,omitempty"`
	// InputTokens includes CachedTokens.
	InputTokens  int `json:"input_tokens"`
	CachedTokens int `json:"cached_tokens"`
	OutputTokens int `json:"output_tokens"`
	// Cost is in the currency of the configured prices, and 0 where there are none.
	Cost float64 `json:"cost"`
}

// Plus returns the sum of two usages.
func (u Usage) Plus(other Usage) Usage {
	return Usage{
		Calls:        u.Calls + other.Calls,
		Unanswered:   u.Unanswered + other.Unanswered,
		InputTokens:  u.InputTokens + other.InputTokens,
		CachedTokens: u.CachedTokens + other.CachedTokens,
		OutputTokens: u.OutputTokens + other.OutputTokens,
		Cost:         u.Cost + other.Cost,
	}
}

// Citation is a reference to a source, as resolved by code.
type Citation struct {
	Source string `json:"source"`
	// Quote is the words relied on. A bare id takes them from the source.
	Quote    string `json:"quote"`
	Verified bool   `json:"verified"`
	// Problem says why the citation is not verified.
	Problem string `json:"problem,omitempty"`
}

// GateReport is the gate's finding. The case passes when there are no problems.
type GateReport struct {
	Problems []Problem `json:"problems,omitempty"`
	// Form is a JSON Schema for an Amendment with just the fields at fault.
	Form json.RawMessage `json:"form,omitempty"`
	// Values holds, by dotted path, each fact that the gate normalised, defaulted or derived.
	Values    map[string]any `json:"values,omitempty"`
	Defaulted []string       `json:"defaulted,omitempty"`
	Derived   []string       `json:"derived,omitempty"`
}

// Problem is one reason for which the gate blocks a case.
type Problem struct {
	// Fields are dotted paths of facts, or "evidence.ID".
	Fields  []string `json:"fields"`
	Message string   `json:"message"`
}

// Level rates a risk or the severity of an issue.
type Level string

// The levels. Risk is only ever low or high.
const (
	Low    Level = "low"
	Medium Level = "medium"
	High   Level = "high"
)

// Risk is the prefilter's rating.
type Risk struct {
	Level  Level  `json:"level"`
	Reason string `json:"reason,omitempty"`
}

// Proposal is blue's whole position: a draft, a revision or a direct answer.
type Proposal struct {
	Outcome string         `json:"outcome,omitempty"`
	Outputs map[string]any `json:"outputs,omitempty"`
	// Plan has one sentence an item. The first is cited as plan:1.
	Plan      []string   `json:"plan"`
	Summary   string     `json:"summary,omitempty"`
	Citations []Citation `json:"citations,omitempty"`
	Answers   []Answer   `json:"answers,omitempty"`
	// Unsure is a direct answer's own request for a debate.
	Unsure bool `json:"unsure,omitempty"`
}

// Answer is blue's response to one issue.
type Answer struct {
	Issue  string `json:"issue"`
	Adopt  bool   `json:"adopt"`
	Reason string `json:"reason,omitempty"`
}

// Attack is one turn of red's.
type Attack struct {
	Reviews    []Review    `json:"reviews,omitempty"`
	Objections []Objection `json:"objections,omitempty"`
	// Checked lists what red examined.
	Checked []string `json:"checked,omitempty"`
}

// Review is red's second look at an issue that blue has answered.
type Review struct {
	Issue    string `json:"issue"`
	Resolved bool   `json:"resolved"`
	Reason   string `json:"reason,omitempty"`
}

// Objection is a flaw as red states it. It becomes an Issue once admitted.
type Objection struct {
	// Type is fact, logic, boundary, goal or engineering.
	Type     string `json:"type"`
	Severity Level  `json:"severity"`
	// Target is the id of a plan sentence or of a source, and empty when red named neither.
	Target string `json:"target"`
	// TargetText keeps a plan sentence as it stood, since revisions renumber the plan.
	TargetText string `json:"target_text,omitempty"`
	Claim      string `json:"claim"`
	// Example is the counter-example, missed scenario or conflict of evidence.
	Example string `json:"example,omitempty"`
	// Verifiable is false when the objection is inferred.
	Verifiable bool       `json:"verifiable"`
	Citations  []Citation `json:"citations,omitempty"`
}

// Finding is the result of checking a claim.
type Finding string

// The findings. Only a verified citation or a check in code lifts a claim out of Unchecked.
const (
	Supported    Finding = "supported"
	Contradicted Finding = "contradicted"
	Unchecked    Finding = "unchecked"
)

// Check is one claim from the debate, set against the sources.
type Check struct {
	Claim     string     `json:"claim"`
	Finding   Finding    `json:"finding"`
	Citations []Citation `json:"citations,omitempty"`
	// Note is set by code, when it made or overruled the finding.
	Note string `json:"note,omitempty"`
}

// Criteria lists what a judge scores, in the order asked.
func Criteria() []string {
	return []string{"logic", "facts", "risk_coverage", "feasibility", "evidence"}
}

// Ruling is one judge's reading of the debate.
type Ruling struct {
	Seat      int              `json:"seat"`
	Citations []Citation       `json:"citations,omitempty"`
	Scores    map[string]Score `json:"scores"`
	Issues    []IssueRuling    `json:"issues,omitempty"`
	// Lacking names the information without which the judge will not decide.
	Lacking  []string       `json:"lacking,omitempty"`
	Outcome  string         `json:"outcome,omitempty"`
	Outputs  map[string]any `json:"outputs,omitempty"`
	Decision string         `json:"decision"`
	Summary  string         `json:"summary,omitempty"`
}

// Score is a mark from 1 to 5.
type Score struct {
	Value  int    `json:"value"`
	Reason string `json:"reason,omitempty"`
}

// IssueRuling is the judge's finding on one disputed issue.
type IssueRuling struct {
	Issue  string `json:"issue"`
	Upheld bool   `json:"upheld"`
	Reason string `json:"reason,omitempty"`
}

// FailureKind says what a step's failure does to its case.
type FailureKind string

// The kinds of failure.
const (
	// Faulted fails the case.
	Faulted FailureKind = "faulted"
	// Unusable is a model that answered, but never validly. It fails the case,
	// unless it is the judge: the debate is then complete, and is held for a person.
	Unusable FailureKind = "unusable"
	// OverBudget holds the case.
	OverBudget FailureKind = "over_budget"
	// Deferred queues the task again. It is recorded so that its calls are counted.
	Deferred FailureKind = "deferred"
)

// Failure is a step that gave no usable answer.
type Failure struct {
	Kind  FailureKind `json:"kind"`
	Cause string      `json:"cause"`
}

// Act is who did something to a case from outside, and why.
type Act struct {
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
}
