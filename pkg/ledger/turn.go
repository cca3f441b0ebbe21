package ledger

import (
	"maps"
	"slices"
)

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
	StepLook     Step = "look"
	StepExtract  Step = "extract"
	StepGate     Step = "gate"
	StepRisk     Step = "risk"
	StepDirect   Step = "direct"
	StepDraft    Step = "draft"
	StepAttack   Step = "attack"
	StepRevise   Step = "revise"
	StepScore    Step = "score"
	StepConverge Step = "converge"
	StepConsult  Step = "consult"
	StepCheck    Step = "check"
	StepLookup   Step = "lookup"
	StepRule     Step = "rule"
)

// Steps that check a verdict before its release, in this order.
const (
	// StepSweep reads the case's evidence that the deciding prompt had no room for.
	StepSweep Step = "sweep"
	// StepConfirm decides the case again in the opposite order.
	StepConfirm Step = "confirm"
	// StepAudit reads the verdict's quotes and its text, and is not told its outcome.
	StepAudit Step = "audit"
)

// Steps of the protocols other than debate and direct. Where two roles take one, each has its own part in it.
const (
	StepRestate  Step = "restate"
	StepOpen     Step = "open"
	StepExchange Step = "exchange"
	StepAppraise Step = "appraise"

	StepProduce   Step = "produce"
	StepCritique  Step = "critique"
	StepArbitrate Step = "arbitrate"

	StepArgue Step = "argue"
	StepRebut Step = "rebut"
	StepChair Step = "chair"

	StepVote      Step = "vote"
	StepSelfcheck Step = "selfcheck"
	StepChoose    Step = "choose"
	StepCall      Step = "call"
	StepOpine     Step = "opine"
	StepSummarize Step = "summarize"

	StepSplit Step = "split"
	StepTask  Step = "task"
	StepFetch Step = "fetch"
	StepJoin  Step = "join"
)

// Steps of the rules protocol. Red attacks a finding as it does a plan.
const (
	// StepApply has code apply the rules to the findings so far.
	StepApply Step = "apply"
	// StepScan is the built-in reader's, and StepRead a chat model's.
	StepScan Step = "scan"
	StepRead Step = "read"
	// StepState is blue's reading of a finding, and StepFind the judge's.
	StepState Step = "state"
	StepFind  Step = "find"
	// StepSearch has red look for what the rules missed, and StepWeigh has the judge rule on that.
	StepSearch Step = "search"
	StepWeigh  Step = "weigh"
)

// Steps that come from outside the roles.
const (
	StepSubmit Step = "submit"
	StepAmend  Step = "amend"
	StepRetry  Step = "retry"
	StepReview Step = "review"
	StepCancel Step = "cancel"
	StepErase  Step = "erase"
	// StepAppeal and StepCorrect open a successor, in place of StepSubmit.
	StepAppeal  Step = "appeal"
	StepCorrect Step = "correct"
	// StepReport is word from a child case.
	StepReport Step = "report"
)

// Task is a step that a case is waiting for.
type Task struct {
	// Serial numbers a case's tasks from 1. A task keeps it when it is retried.
	Serial int  `json:"serial,omitempty"`
	Role   Role `json:"role,omitempty"`
	Step   Step `json:"step"`
	// Seat tells apart the tasks that run in parallel.
	Seat int `json:"seat,omitempty"`
	// As names the red persona or the juror whose task it is.
	As string `json:"as,omitempty"`
	// Stage is the pipeline's stage that the task belongs to.
	Stage string `json:"stage,omitempty"`
	// PatienceMS, unless zero, is how long an outage may last before the task counts as failed.
	PatienceMS int64 `json:"patience_ms,omitempty"`
	// Queued is the number of the record that queued this attempt.
	Queued int `json:"queued,omitempty"`
}

// Speaker names whose model takes the task: a role, red:PERSONA, judge:JUROR or verdict_check.
// In a pipeline, STAGE/ comes before that.
func (t Task) Speaker() string {
	speaker := string(t.Role)
	switch {
	case t.Step == StepAudit:
		speaker = "verdict_check"
	case t.As != "":
		speaker += ":" + t.As
	}
	if t.Stage != "" {
		return t.Stage + "/" + speaker
	}
	return speaker
}

// Turn is what was said or done in one step. At most one of its bodies is set, apart from a crossfire turn's Speech.
type Turn struct {
	Task  Task   `json:"task"`
	Model string `json:"model,omitempty"`
	Usage Usage  `json:"usage,omitzero"`
	// TookMS is how long the step ran, without its time in the queue.
	TookMS int64 `json:"took_ms,omitempty"`
	// Shown lists the sources in the prompt when retrieval had to leave some out.
	Shown []string `json:"shown,omitempty"`
	// Coverage is set when a turn that can give the verdict did not see all of the case's own evidence.
	Coverage *Coverage `json:"coverage,omitempty"`
	// Unclear lists the facts for which extraction found more than one value.
	Unclear []string `json:"unclear,omitempty"`

	Sights      []Sight      `json:"sights,omitempty"`
	Extracts    []Extract    `json:"extracts,omitempty"`
	Gate        *GateReport  `json:"gate,omitempty"`
	Risk        *Risk        `json:"risk,omitempty"`
	Proposal    *Proposal    `json:"proposal,omitempty"`
	Attack      *Attack      `json:"attack,omitempty"`
	Marks       *Marks       `json:"marks,omitempty"`
	Lookups     []Lookup     `json:"lookups,omitempty"`
	Checks      []Check      `json:"checks,omitempty"`
	Ruling      *Ruling      `json:"ruling,omitempty"`
	Audit       *Audit       `json:"audit,omitempty"`
	Second      *Second      `json:"second_reading,omitempty"`
	Sweep       *Sweep       `json:"sweep,omitempty"`
	Speech      *Speech      `json:"speech,omitempty"`
	Restatement string       `json:"restatement,omitempty"`
	Arbitration *Arbitration `json:"arbitration,omitempty"`
	Calls       []ToolCall   `json:"calls,omitempty"`
	// Findings are those that a reading made or, after the rules are applied, all that stand.
	Findings    map[string]Found `json:"findings,omitempty"`
	Application *Application     `json:"application,omitempty"`
	// Questions are the parts of a split.
	Questions  []string    `json:"questions,omitempty"`
	Cues       []Cue       `json:"cues,omitempty"`
	Report     *Child      `json:"report,omitempty"`
	Resolution *Resolution `json:"resolution,omitempty"`
	Failure    *Failure    `json:"failure,omitempty"`
	Act        *Act        `json:"act,omitempty"`
	Count      *Count      `json:"count,omitempty"`
	// Paused is set beside a turn that would have released a verdict, had its route not been paused.
	Paused *RouteState `json:"paused,omitempty"`
}

// Citations returns a new list of every citation that a role made in the turn.
func (t Turn) Citations() []Citation {
	var all []Citation
	for _, extract := range t.Extracts {
		all = append(all, extract.Citation)
	}
	for _, name := range slices.Sorted(maps.Keys(t.Findings)) {
		if t.Application == nil {
			all = append(all, t.Findings[name].Citations()...)
		}
	}
	if t.Proposal != nil {
		all = append(all, t.Proposal.Citations...)
	}
	if t.Attack != nil {
		for _, objection := range t.Attack.Objections {
			all = append(all, objection.Citations...)
		}
	}
	for _, check := range t.Checks {
		all = append(all, check.Citations...)
	}
	if t.Speech != nil {
		for _, point := range t.Speech.Points {
			all = append(all, point.Citations...)
		}
	}
	if t.Sweep != nil {
		all = append(all, t.Sweep.Against...)
	}
	if t.Ruling != nil {
		all = append(all, t.Ruling.Citations...)
	}
	return all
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

// Answered leaves out the calls that met an outage or a throttle.
func (u Usage) Answered() int { return u.Calls - u.Unanswered }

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

// Minus returns what u has used since it stood at earlier.
func (u Usage) Minus(earlier Usage) Usage {
	return u.Plus(Usage{-earlier.Calls, -earlier.Unanswered, -earlier.InputTokens, -earlier.CachedTokens, -earlier.OutputTokens, -earlier.Cost})
}

// Citation is a reference to a source, as resolved by code.
type Citation struct {
	Source string `json:"source"`
	// Quote is the words relied on. A bare id takes them from the source.
	Quote    string `json:"quote"`
	Verified bool   `json:"verified"`
	Page     int    `json:"page,omitempty" jsonschema:"Where the quote begins, in a file that has pages."`
	Seen     bool   `json:"seen,omitempty" jsonschema:"The quote is what a model or a reviewer saw in a picture. It is not false, and never verified."`
	// Problem says why the citation is not verified.
	Problem string `json:"problem,omitempty"`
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
	// Unserved is a step that a playbook with rules can do without, and that the process has no model or reader for.
	Unserved FailureKind = "unserved"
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

// What a reviewer can do with a held case.
const (
	Uphold   = "uphold"
	Override = "override"
	Ask      = "ask"
	// Find answers a question that the rules have left open.
	Find = "find"
)

// Resolution is a person's answer to a held case.
type Resolution struct {
	Action string `json:"action" jsonschema:"uphold, override, ask or find."`
	By     string `json:"by"`
	Reason string `json:"reason"`
	// The next four are for an override.
	Outcome   string         `json:"outcome,omitempty"`
	Outputs   map[string]any `json:"outputs,omitempty"`
	Decision  string         `json:"decision,omitempty"`
	Citations []Citation     `json:"citations,omitempty"`
	// Missing is what an ask asks for.
	Missing []string `json:"missing,omitempty"`
	// Findings are the answers of a find, by the finding's name.
	Findings map[string]any `json:"findings,omitempty"`
}
