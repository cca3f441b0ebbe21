package ledger

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/gavel/gavel/internal/text/exactjson"
)

// Result is a case as its submitter sees it.
type Result struct {
	ID              string `json:"id"`
	Playbook        string `json:"playbook,omitempty"`
	PlaybookVersion string `json:"playbook_version,omitempty"`
	// Namespace is left out for a live case.
	Namespace string `json:"namespace,omitempty"`
	Team      string `json:"team,omitempty" jsonschema:"Whose case this is, by the playbook's team expression."`
	Status    Status `json:"status"`
	Timing
	// Verdict is set only when the case is decided.
	Verdict
	Proposed     *Verdict         `json:"proposed,omitempty" jsonschema:"The judge's leaning in a held case. It is not a decision."`
	Findings     map[string]Found `json:"findings,omitempty" jsonschema:"What was found in the evidence for the playbook's rules."`
	Questions    []Question       `json:"questions,omitempty" jsonschema:"What a reviewer must answer for the rules to decide a held case."`
	Skipped      []Rung           `json:"skipped,omitempty" jsonschema:"The rungs that a held case could not take, for want of a reader or a model."`
	Unread       []Unread         `json:"unread,omitempty" jsonschema:"The exhibits that neither code nor a model could read."`
	Review       *Resolution      `json:"review,omitempty" jsonschema:"Set when a person resolved the case."`
	Supersedes   string           `json:"supersedes,omitempty" jsonschema:"The id of the case whose verdict this one replaces."`
	SupersededBy string           `json:"superseded_by,omitempty" jsonschema:"The id of the case that follows this one, whether or not that is decided yet. Events do not have it."`
	FirstID      string           `json:"first_id,omitempty" jsonschema:"The id of the case that began the chain of which this is a successor."`
	InForce      *InForce         `json:"in_force,omitempty" jsonschema:"The latest verdict in the case's chain. Events do not have it."`
	Appeal       *Act             `json:"appeal,omitempty" jsonschema:"Who appealed, and why."`
	Approval     *Approval        `json:"approval,omitempty" jsonschema:"Set when the verdict or leaning needs people's approval."`
	Change       Amounts          `json:"change,omitempty" jsonschema:"Each amount of money, less that of the verdict which this one supersedes. For a first verdict it is the whole amount."`
	Reversal     *Reversal        `json:"reversal,omitempty" jsonschema:"Takes back the superseded verdict's amounts, if they were in another currency."`
	Letter       string           `json:"letter,omitempty" jsonschema:"The text for the customer, for a verdict or a blocked case."`
	Erasure      *Erasure         `json:"erasure,omitempty" jsonschema:"Who erased the case, and why."`
	Route        string           `json:"route,omitempty"`
	StopReason   string           `json:"stop_reason,omitempty"`
	Children     []ChildResult    `json:"children,omitempty" jsonschema:"The runs of an ensemble, the parts of a split or the stages of a pipeline."`

	Missing     []string        `json:"missing"`
	Reasons     []string        `json:"reasons"`
	ReasonCodes []ReasonCode    `json:"reason_codes,omitempty" jsonschema:"The code of each reason, in the same order."`
	Flags       []string        `json:"flags,omitempty" jsonschema:"What a reader should know, though it did not hold the case."`
	Form        json.RawMessage `json:"form,omitempty" jsonschema:"A JSON Schema for the amendment that a blocked case needs."`
	Defaulted   []string        `json:"defaulted,omitempty" jsonschema:"Soft fields that took the playbook's default."`
	Currency    string          `json:"currency,omitempty" jsonschema:"The playbook's currency or else the sign of the case's amounts."`
	Extracted   []Extract       `json:"extracted,omitempty" jsonschema:"Facts that a model took from free text."`
	File        string          `json:"file,omitempty" jsonschema:"Where a rejected row came from."`
	Line        int             `json:"line,omitempty"`

	Metadata   map[string]any    `json:"metadata,omitempty"`
	At         time.Time         `json:"at"`
	Models     map[string]string `json:"models,omitempty" jsonschema:"By role, with red:PERSONA, judge:JUROR and verdict_check apart."`
	RecordHash string            `json:"record_hash,omitempty" jsonschema:"The hash of the record that gave this result."`
	Usage      Usage             `json:"usage"`
}

// Result reports the case as of this record. The metadata is the case's own,
// which only the record with its body holds.
func (r Record) Result(metadata map[string]any) Result {
	l := r.Ledger
	result := Result{
		ID: r.ID, Playbook: r.Playbook, PlaybookVersion: r.PlaybookVersion, Team: l.Team, Timing: l.Timing, Erasure: l.Erasure,
		Status: l.Status, Route: l.Route, Review: l.Resolution, Supersedes: l.Supersedes, Flags: l.Flags, Extracted: l.Extracts,
		Missing: append([]string{}, l.Missing...), Reasons: append([]string{}, l.Reasons...), ReasonCodes: l.ReasonCodes,
		Metadata: metadata, At: r.At, Models: l.Models, RecordHash: r.Hash, Usage: l.Usage, Children: l.childResults(),
	}
	if result.Findings = l.shownFindings(); l.Status == NeedsReview {
		result.Questions, result.Skipped = l.Questions, l.Skipped
	}
	if r.Namespace != Live {
		result.Namespace = r.Namespace
	}
	result.addCasework(l)
	if l.Stop != nil {
		result.StopReason = l.Stop.Reason
	}
	if l.Gate != nil {
		result.Defaulted, result.Currency, result.Unread = l.Gate.Defaulted, l.Gate.Currency, l.Gate.Unread
		result.Flags = slices.Concat(result.Flags, l.Gate.Unchecked)
		if l.Status == NeedsInfo {
			result.Form = l.Gate.Form
		}
	}
	switch {
	case l.Verdict == nil:
	case l.Status == Decided:
		result.Verdict = *l.Verdict
	case l.Status == NeedsReview:
		result.Proposed = l.Verdict
	}
	return result
}

// Rejection is the result of a submission that was not accepted.
func Rejection(c Case, cause error, at time.Time) Result {
	// The cause may quote the submission, and a rejection too large to publish would be tried for ever.
	const longestCause = 2000
	reason := fmt.Sprintf("%.*s", longestCause, cause.Error())
	result := Result{Status: Rejected, Missing: []string{}, Reasons: []string{reason}, ReasonCodes: []ReasonCode{ReasonRejected}, At: at}
	if len(c.Playbook) <= MaxIDBytes {
		result.Playbook = c.Playbook
	}
	if len(c.ID) <= MaxIDBytes {
		result.ID = c.ID
	}
	// Metadata is how a producer finds its own row, but it may be what broke the size limit.
	if encoded, err := exactjson.Marshal(c.Metadata); err == nil && len(encoded) <= MaxCaseBytes/8 {
		result.Metadata = c.Metadata
	}
	return result
}

// EventType is the third token of an event's subject.
type EventType string

// The event types. The body of EventStop is a Stopped, that of EventOverdue an Overdue, that of an event about a route a RouteState, and that of every other a Result.
const (
	EventVerdict   EventType = "verdict"
	EventBlocked   EventType = "blocked"
	EventStop      EventType = "stop"
	EventReview    EventType = "review"
	EventFailed    EventType = "failed"
	EventCancelled EventType = "cancelled"
	EventOverdue   EventType = "overdue"
	EventRejected  EventType = "rejected"
	EventErased    EventType = "erased"

	EventRoutePaused  EventType = "route_paused"
	EventRouteResumed EventType = "route_resumed"
)

// EventTypes lists every event type.
func EventTypes() []EventType {
	return []EventType{EventVerdict, EventBlocked, EventStop, EventReview, EventFailed, EventCancelled, EventOverdue, EventRejected, EventErased, EventRoutePaused, EventRouteResumed}
}

// Stopped is the body of a stop event.
type Stopped struct {
	ID              string `json:"id"`
	Playbook        string `json:"playbook"`
	PlaybookVersion string `json:"playbook_version"`
	Team            string `json:"team,omitempty"`
	Stop
	Metadata map[string]any `json:"metadata,omitempty"`
	At       time.Time      `json:"at"`
	Usage    Usage          `json:"usage"`
}

// EventBody returns the JSON body of one of the record's events.
func (r Record) EventBody(event EventType, metadata map[string]any) ([]byte, error) {
	if r.Ledger.RouteTest != nil {
		return exactjson.Marshal(r.RouteState())
	}
	if event == EventOverdue {
		return exactjson.Marshal(r.overdue(metadata))
	}
	if event != EventStop {
		return exactjson.Marshal(r.Result(metadata))
	}
	return exactjson.Marshal(Stopped{
		ID: r.ID, Playbook: r.Playbook, PlaybookVersion: r.PlaybookVersion, Team: r.Ledger.Team,
		Stop: *r.Ledger.Stop, Metadata: metadata, At: r.At, Usage: r.Ledger.Usage,
	})
}
