// Package gate decides, in code alone, whether a case is complete and
// consistent enough to be put to a model.
//
// It does no I/O and never reads the clock.
package gate

import "strings"

// Spec declares what a case must hold.
type Spec struct {
	// Hard fields block the case when they are missing.
	Hard map[string]Field `json:"hard,omitempty"`
	// Soft fields take their default when they are missing, or stay absent.
	Soft     map[string]Field `json:"soft,omitempty"`
	Evidence []Need           `json:"evidence,omitempty"`
	Rules    []Rule           `json:"rules,omitempty"`
	// Derived maps a name to the expression that computes it. They may use each other.
	Derived map[string]string `json:"derived,omitempty"`
	// DateOrder is dmy or mdy. Without it, a date such as 03/04/2026 is a problem.
	DateOrder string `json:"date_order,omitempty"`
	// Decimal is point or comma. Without it, text such as 1,299 is a problem.
	Decimal string `json:"decimal,omitempty"`
}

// Field declares one typed value.
type Field struct {
	// Type is string, number, money, date, bool, enum, list or object.
	Type        string `json:"type"`
	Description string `json:"description,omitempty"`
	Default     any    `json:"default,omitempty"`
	// Values are an enum's choices.
	Values []string `json:"values,omitempty"`
	// Of is the type of a list's items. Without it they are strings.
	Of *Field `json:"of,omitempty"`
	// Fields are an object's members.
	Fields map[string]Field `json:"fields,omitempty"`
	// When is the condition under which a hard field is required.
	When string `json:"when,omitempty"`
	// Min and Max bound a number, an amount of money or the length of a list.
	Min *float64 `json:"min,omitempty"`
	Max *float64 `json:"max,omitempty"`
}

// Need is an evidence item that a case must carry.
type Need struct {
	ID string `json:"id"`
	// When is the condition under which it is required. Empty means always.
	When        string `json:"when,omitempty"`
	Description string `json:"description,omitempty"`
}

// Rule catches a contradiction.
type Rule struct {
	// Check must be true for the case to pass.
	Check   string `json:"check"`
	Message string `json:"message,omitempty"`
	// Fields are asked for again when the check fails. They default to those that it reads.
	Fields []string `json:"fields,omitempty"`
}

// SpecError is a fault in a declaration.
type SpecError struct {
	// Path leads to the key at fault, such as hard, amount, type. A list index counts from 0.
	Path    []string
	Message string
}

func (e *SpecError) Error() string { return strings.Join(e.Path, ".") + ": " + e.Message }
