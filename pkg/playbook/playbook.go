// Package playbook loads, validates and versions the definition of one kind of decision.
package playbook

import (
	"time"

	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/letter"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/rules"
	"github.com/gavel/gavel/pkg/tools"
)

// Playbook is one kind of decision. Load and Open return it with every default
// filled in. Treat it as read-only: workers share it.
type Playbook struct {
	Name     string   `json:"name"`
	Question string   `json:"question,omitempty"`
	Outcomes []string `json:"outcomes,omitempty"`
	// Meanings says what each outcome stands for. A playbook writes it as a mapping under outcomes.
	Meanings map[string]string `json:"meanings,omitempty"`
	// Outputs are the typed values that a verdict carries.
	Outputs map[string]gate.Field `json:"outputs,omitempty"`
	// Policy lists files, relative to the playbook.
	Policy []string `json:"policy,omitempty"`

	// Draft holds every verdict for a person.
	Draft bool `json:"draft,omitempty"`

	// Spec holds findings, tables, let, rules and tests.
	rules.Spec `json:",inline"`

	Goal        string   `json:"goal,omitempty"`
	Constraints []string `json:"constraints,omitempty"`
	Criteria    []string `json:"criteria,omitempty"`
	// Language is what roles answer in. Empty means the case's own.
	Language string `json:"language,omitempty"`

	// Currency is the ISO 4217 code of every amount. Timezone is the IANA zone in which a moment has its date; empty means UTC.
	Currency string `json:"currency,omitempty"`
	Timezone string `json:"timezone,omitempty"`

	// Team is an expression over the facts that names whose case it is.
	Team string `json:"team,omitempty"`
	// Priority is an expression over the facts that gives 1, the most urgent, to 9.
	Priority string   `json:"priority,omitempty"`
	Deadline Deadline `json:"deadline,omitzero"`

	Gate      gate.Spec `json:"gate,omitzero"`
	Extract   Extract   `json:"extract,omitzero"`
	Protocol  string    `json:"protocol,omitempty"`
	Prefilter Prefilter `json:"prefilter,omitzero"`
	Debate    Debate    `json:"debate,omitzero"`
	Crossfire Crossfire `json:"crossfire,omitzero"`
	Review    Review    `json:"review,omitzero"`
	Committee Committee `json:"committee,omitzero"`
	Vote      Seats     `json:"vote,omitzero"`
	Panel     Seats     `json:"panel,omitzero"`
	React     React     `json:"react,omitzero"`
	Ensemble  Ensemble  `json:"ensemble,omitzero"`
	Split     Split     `json:"split,omitzero"`
	// Stages are a pipeline's, by name.
	Stages map[string]Stage `json:"stages,omitempty"`
	// RedPool replaces the one red with personas, by name.
	RedPool map[string]Persona `json:"red_pool,omitempty"`
	// Tools are the read-only look-ups of the facts role, by name.
	Tools     map[string]tools.Spec `json:"tools,omitempty"`
	Jury      Jury                  `json:"jury,omitzero"`
	Release   Release               `json:"release,omitzero"`
	Audit     Sampling              `json:"audit,omitzero"`
	Retention Retention             `json:"retention,omitzero"`
	// Letter names the file of the template for the customer's letter.
	Letter string `json:"letter,omitempty"`
	// ContextTokens bounds the sources in one prompt. Beyond it they are ranked.
	ContextTokens int `json:"context_tokens,omitempty"`
	// Mask lists facts (by dotted path) and "evidence.ID" items that no model may see.
	Mask []string `json:"mask,omitempty"`
	// Show lists the derived values that models may see, though they come from a masked fact.
	Show []string `json:"show,omitempty"`
	// Diffs lists the ids of evidence that is a unified diff. An output with a file and a line must point into one.
	Diffs []string `json:"diffs,omitempty"`

	Models map[string]model.Config `json:"models,omitempty"`
	Roles  map[ledger.Role]Seat    `json:"roles,omitempty"`
	Budget Budget                  `json:"budget,omitzero"`

	version string
	corpus  *evidence.Corpus
	checker *gate.Gate
	team    *gate.Expression
	program *rules.Program
	prompts map[ledger.Role]string
	letter  *letter.Template
	bundle  []byte

	priority, deadlineFrom *gate.Expression

	stageOrder []string
	stageGates map[string]stageGate
	// whole is set where this is a child case's view of a playbook.
	whole *Playbook
}

// Extract has the prefilter's model take facts from free text, before the gate.
type Extract struct {
	// Fields are declared facts, by dotted path. Only those that a case lacks are looked for.
	Fields []string `json:"fields,omitempty"`
	// From lists the facts and "evidence.ID" items to read. Empty means all.
	From []string `json:"from,omitempty"`
}

// Persona is one member of the red pool.
type Persona struct {
	// Tags seats the persona for cases with any of them. Empty means every case.
	Tags []string `json:"tags,omitempty"`
	// Instructions say what it looks for. A built-in persona needs none.
	Instructions string `json:"instructions,omitempty"`
	// Model is a key of the playbook's models. Empty means red's.
	Model string `json:"model,omitempty"`
}

// Jury replaces the judge in the cases that meet its condition.
type Jury struct {
	// When is empty for every case.
	When string `json:"when,omitempty"`
	// Models are keys of the playbook's models, one for each juror.
	Models []string `json:"models,omitempty"`
	// Majority releases a verdict in spite of dissent.
	Majority bool `json:"majority,omitempty"`
	// Wait is how long a juror's model may be unavailable before the juror counts as missing.
	Wait time.Duration `json:"wait,omitempty"`
}

// Prefilter routes a case by its risk.
type Prefilter struct {
	Enabled bool `json:"enabled"`
	// High lists conditions under which a case is high-risk whatever a model thinks.
	High []RiskRule `json:"high,omitempty"`
	// RulesOnly takes a case that meets no rule as low-risk, with no model call.
	RulesOnly bool `json:"rules_only,omitempty"`
	// LowRoute is the protocol for low-risk cases. The others take the playbook's.
	LowRoute string `json:"low_route,omitempty"`
	// Shadow is the share of low-risk verdicts that are also heard under the playbook's protocol.
	Shadow float64 `json:"shadow,omitempty"`
}

// RiskRule is one floor under a case's risk.
type RiskRule struct {
	When   string `json:"when"`
	Reason string `json:"reason,omitempty"`
}

// Debate bounds the exchange between blue and red.
type Debate struct {
	// Rounds caps red's turns.
	Rounds int `json:"rounds"`
	// Quota caps the issues admitted in one round.
	Quota int `json:"quota"`
	// MinChange is the share of the plan under which a revision counts as none.
	MinChange float64 `json:"min_change"`
	// Notes has blue note where red keeps striking, for its next revision.
	Notes bool `json:"notes,omitempty"`
	// JudgeRounds has the judge score every round. Two gains in a row under MinGain then end the debate.
	JudgeRounds bool    `json:"judge_rounds,omitempty"`
	MinGain     float64 `json:"min_gain,omitempty"`
}

// Seat sets up one role.
type Seat struct {
	// Model is a key of the playbook's models. Empty means the process's default model.
	Model       string   `json:"model,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
	MaxTokens   int      `json:"max_tokens,omitempty"`
	// Instructions are added to the role's built-in ones.
	Instructions string `json:"instructions,omitempty"`
	// Prompt names a file whose text replaces the role's built-in instructions.
	Prompt string `json:"prompt,omitempty"`
}
