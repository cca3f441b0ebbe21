package ledger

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

// Audit is a reading of a verdict's quotes and of its text, made without seeing its outcome or outputs.
type Audit struct {
	// Grounds says what the quotes show, and Quoted which outcome they give. Unsettled means that they give none.
	Grounds   string `json:"grounds,omitempty"`
	Quoted    string `json:"quoted_outcome,omitempty"`
	Unsettled bool   `json:"unsettled,omitempty"`

	Reason   string `json:"reason,omitempty"`
	Definite bool   `json:"definite"`
	Outcome  string `json:"outcome,omitempty"`
	// Figures are the numbers that the text gives for outputs, as it writes them.
	Figures map[string]string `json:"figures,omitempty"`
}

// Second is a case decided again in the opposite order, without sight of the first answer.
type Second struct {
	Reason  string `json:"reason,omitempty"`
	Outcome string `json:"outcome,omitempty"`
	// Outputs leaves out free text, which no two readings word alike.
	Outputs map[string]any `json:"outputs,omitempty"`
}

// Coverage is how much of a case's own evidence a prompt held.
type Coverage struct {
	// Role and As say whose prompt it was.
	Role Role   `json:"role"`
	As   string `json:"as,omitempty"`
	// Whole lists the facts, passages and look-ups that it showed in full.
	Whole []string `json:"whole,omitempty"`
}

// Sweep is a reading, in parts, of what a Coverage lacks.
type Sweep struct {
	Parts int `json:"parts"`
	// Skipped means that there were too many parts to read.
	Skipped bool `json:"skipped,omitempty"`
	// Objections say how a part would change the verdict, and Against has its words.
	Objections []string   `json:"objections,omitempty"`
	Against    []Citation `json:"against,omitempty"`
}

// Decides reports whether a step's answer can become the verdict.
func (s Step) Decides() bool {
	switch s {
	case StepRule, StepDirect, StepVote, StepSelfcheck, StepTask, StepSummarize, StepChair, StepProduce:
		return true
	default:
		return false
	}
}
