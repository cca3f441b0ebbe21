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
