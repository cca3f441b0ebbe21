package ledger

import (
	"time"

	"github.com/gavel/gavel/pkg/errorrate"
)

// SampleState is a released verdict that was drawn for a person to decide again. Until
// it is answered it holds nothing of that verdict, not even the id of its case.
type SampleState struct {
	// Of is the key of the case, and Hash that of the record with its verdict.
	Of   string `json:"of"`
	Hash string `json:"hash"`
	// Currency is that of the case's amounts.
	Currency string `json:"currency,omitempty"`
	// Auditor has the sample to themselves until Until.
	Auditor string    `json:"auditor,omitempty"`
	Until   time.Time `json:"until,omitzero"`

	Comparison *Comparison `json:"comparison,omitempty"`
}

// SampleAnswer is an auditor's own decision of a case.
type SampleAnswer struct {
	By      string         `json:"by"`
	Outcome string         `json:"outcome,omitempty"`
	Outputs map[string]any `json:"outputs,omitempty"`
	// Undecidable says that the evidence does not settle the case. It takes the place of an outcome, and needs a Reason.
	Undecidable bool   `json:"undecidable,omitempty"`
	Reason      string `json:"reason,omitempty"`
}

// ReleasedVerdict is a verdict as it is compared and counted.
type ReleasedVerdict struct {
	// ID is the case's.
	ID      string    `json:"id"`
	At      time.Time `json:"at"`
	Outcome string    `json:"outcome,omitempty"`
	// Outputs leaves out free text, which no two people word alike.
	Outputs map[string]any `json:"outputs,omitempty"`
	Route   string         `json:"route"`
	// Rule is from 1, and Findings has the answers that the rules were given.
	Rule     int               `json:"rule,omitempty"`
	Findings map[string]string `json:"findings,omitempty"`
}

// Comparison sets an auditor's answer against the verdict that was released.
type Comparison struct {
	Answer   SampleAnswer    `json:"answer"`
	Released ReleasedVerdict `json:"released"`
	// Wrong is set when the two differ, or the auditor could not decide.
	Wrong bool `json:"wrong"`
	// CountFrom is the first record of the route's log that could count this sample.
	CountFrom int `json:"count_from,omitempty"`
}

// Count is an answered sample, as a route's log hears of it.
type Count struct {
	// Sample is its key.
	Sample   string    `json:"sample"`
	Released time.Time `json:"released"`
	Wrong    bool      `json:"wrong,omitempty"`
}

// RouteTest is where the test of one route's error rate stands.
type RouteTest struct {
	Route string  `json:"route"`
	Limit float64 `json:"limit"`
	// Since is when a person last resumed the route. Only verdicts released after that count.
	Since time.Time `json:"since,omitzero"`
	errorrate.Test
}

// RouteRef names the log of one route of a playbook version.
func RouteRef(playbook, version, route string) Ref {
	const shownVersion = 12
	return Ref{Namespace: Routes, Playbook: playbook, ID: route + "@" + version[:min(len(version), shownVersion)]}
}

// RouteState is a route as people are told of it. It is the body of the events about one.
type RouteState struct {
	Playbook        string    `json:"playbook"`
	PlaybookVersion string    `json:"playbook_version"`
	Route           string    `json:"route"`
	Paused          bool      `json:"paused"`
	Limit           float64   `json:"pause_above"`
	Answers         int       `json:"answers" jsonschema:"The audits that the test has counted since it began or the route was last resumed."`
	Wrong           int       `json:"wrong"`
	Evidence        float64   `json:"evidence" jsonschema:"That the error rate is above the limit. It starts at 1, and the route is paused at 20."`
	By              string    `json:"by,omitempty" jsonschema:"Who has just resumed the route."`
	Reason          string    `json:"reason,omitempty"`
	At              time.Time `json:"at"`
	RecordHash      string    `json:"record_hash"`
}

// RouteState reports a route as of this record of its log.
func (r Record) RouteState() RouteState {
	test := r.Ledger.RouteTest
	state := RouteState{
		Playbook: r.Playbook, PlaybookVersion: r.PlaybookVersion, Route: test.Route, Paused: r.Ledger.Status == Imposed,
		Limit: test.Limit, Answers: test.Answers, Wrong: test.Wrong, Evidence: test.Evidence(), At: r.At, RecordHash: r.Hash,
	}
	if act := r.Turn.Act; act != nil {
		state.By, state.Reason = act.By, act.Reason
	}
	return state
}

// SampleRef names the sample that this record has drawn.
func (r Record) SampleRef() Ref { return Ref{Namespace: Samples, Playbook: r.Playbook, ID: r.Sampled} }
