package ledger

import "encoding/json"

// Extract is a fact that a model took from free text, with the words that give it.
type Extract struct {
	Field    string   `json:"field"`
	Value    string   `json:"value"`
	Citation Citation `json:"citation"`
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
	// Currency is the playbook's or, failing that, the one that the case's amounts are written in.
	Currency string `json:"currency,omitempty"`
	// Unchecked names each rule that needs an absent fact.
	Unchecked []string `json:"unchecked,omitempty"`
	// Team is what the playbook's expression gives on the facts as the gate saw them.
	Team string `json:"team,omitempty"`
	// Unread lists the exhibits that nobody has read in full, and Seen those that a model read from a picture.
	Unread []Unread `json:"unread,omitempty"`
	Seen   []string `json:"seen,omitempty"`
	// Personas and Jury are who will hear the case, by the playbook's rules.
	Personas []string `json:"personas,omitempty"`
	Jury     bool     `json:"jury,omitempty"`
}

// Problem is one reason for which the gate blocks a case.
type Problem struct {
	// Fields are dotted paths of facts, or "evidence.ID".
	Fields  []string `json:"fields"`
	Message string   `json:"message"`
}
