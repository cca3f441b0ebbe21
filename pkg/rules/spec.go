// Package rules derives a verdict from a case's facts and from findings, which are narrow questions
// about its evidence. It says which findings could change the verdict, and applies the policy to their answers.
//
// It does no I/O and never reads the clock. Nothing that is unknown is taken for false.
package rules

import "github.com/gavel/gavel/pkg/gate"

// Spec is the part of a playbook that states its policy as rules.
type Spec struct {
	Findings map[string]Finding `json:"findings,omitempty"`
	Tables   map[string]Table   `json:"tables,omitempty"`
	// Let names intermediate values. They may use findings, tables and each other.
	Let map[string]string `json:"let,omitempty"`
	// Rules are tried in order, and the first that holds decides.
	Rules []Rule `json:"rules,omitempty"`
	Tests []Test `json:"tests,omitempty"`
}

// Finding is a narrow question that the evidence answers.
type Finding struct {
	// Ask and the statements may hold a fact's value, written {name}.
	Ask        string `json:"ask"`
	gate.Field `json:",inline"`
	// Meanings says what each of an enum's values stands for.
	Meanings map[string]string `json:"meanings,omitempty"`
	// Says lists, by value, statements of which any one bears that value out. The reader tests them.
	Says Statements `json:"says,omitempty"`
	// Cues lists, by value, words that go with it. The reader is then sure only of a passage that has
	// one as well, and never takes such a passage for silence.
	Cues   Statements `json:"cues,omitempty"`
	Clause []string   `json:"clause,omitempty"`
	// From ranks the exhibits that count, strongest first. A * in an id stands for any text, and a lone one
	// for every other exhibit but those in Except. Empty is a lone *.
	From   [][]string `json:"from,omitempty"`
	Except []string   `json:"except,omitempty"`
	// Unproven is what follows when the evidence is silent: a value, ask or review. Nil is review.
	Unproven any `json:"unproven,omitempty"`
}

// Statements maps a value to statements or words. A playbook may write a bool's as one list, for true.
type Statements map[string][]string

// What a finding's unproven or a rule's then can be, besides a value or a protocol.
const (
	Ask    = "ask"
	Review = "review"
)

// Rule gives a verdict, or leaves the case to discretion.
type Rule struct {
	Clause []string `json:"clause,omitempty"`
	// When is empty for a rule that always holds.
	When    string `json:"when,omitempty"`
	Outcome string `json:"outcome,omitempty"`
	// Outputs holds an expression for each of the playbook's outputs.
	Outputs map[string]string `json:"outputs,omitempty"`
	// Then stands in place of an outcome. It is a protocol, or review.
	Then string `json:"then,omitempty"`
	// Reason says in words what When does.
	Reason string `json:"reason,omitempty"`
}

// Test is a case with its findings given, and what the rules must make of it.
type Test struct {
	Name string `json:"name,omitempty"`
	// Facts need hold only what the rules read, and may give a derived value directly.
	Facts map[string]any `json:"facts,omitempty"`
	Tags  []string       `json:"tags,omitempty"`
	// Evidence lists ids, and Today is a date.
	Evidence []string `json:"evidence,omitempty"`
	Today    string   `json:"today,omitempty"`
	// Findings that are left out are unproven.
	Findings map[string]any `json:"findings,omitempty"`
	Expected Expected       `json:"expected"`
}

// Expected is a test's result. Exactly one of Outcome, Then and Status is set.
type Expected struct {
	Outcome string         `json:"outcome,omitempty"`
	Outputs map[string]any `json:"outputs,omitempty"`
	// Then is a protocol, and Status is needs_info or needs_review.
	Then   string `json:"then,omitempty"`
	Status string `json:"status,omitempty"`
}
