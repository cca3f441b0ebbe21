package ledger

// Proposal is blue's whole position: a draft, a revision or a direct answer.
type Proposal struct {
	Outcome string         `json:"outcome,omitempty"`
	Outputs map[string]any `json:"outputs,omitempty"`
	// Plan has one sentence an item, or a review's whole artefact as one. The first is cited as plan:1.
	Plan      []string   `json:"plan"`
	Summary   string     `json:"summary,omitempty"`
	Citations []Citation `json:"citations,omitempty"`
	Answers   []Answer   `json:"answers,omitempty"`
	// Faults are what code found wrong with it as a verdict, even after a re-ask.
	Faults []string `json:"faults,omitempty"`
	// Unsure is a direct answer's own request for a debate.
	Unsure bool `json:"unsure,omitempty"`
	// Notes are blue's own, on where red keeps striking. No other role sees them.
	Notes string `json:"notes,omitempty"`
	// Disclaimer is set by code, when a revision has turned the plan into reservations.
	Disclaimer bool `json:"disclaimer,omitempty"`
	// Standing is PlanDraft, PlanRevising or PlanFinal, in a crossfire.
	Standing string `json:"standing,omitempty"`
	// Flaws are what a self-review found in the first answer.
	Flaws      []string    `json:"flaws,omitempty"`
	Assessment *Assessment `json:"assessment,omitempty"`
}

// Answer is blue's response to one issue.
type Answer struct {
	Issue  string `json:"issue"`
	Adopt  bool   `json:"adopt"`
	Reason string `json:"reason,omitempty"`
}

// Attack is one turn of red's.
type Attack struct {
	Persona    string      `json:"persona,omitempty"`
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

// Marks is the judge's rating of one round.
type Marks struct {
	Scores map[string]Score `json:"scores"`
	// Weak lists the open issues that are of low quality.
	Weak []string `json:"weak,omitempty"`
}
