package ledger

import "strings"

// A finished case's log never grows, so what people do about it later is kept in side logs.
// They are stored, chained and verified as cases are. No case can be submitted to their namespaces.
const (
	// Samples holds a log for each verdict that was drawn for an audit.
	Samples = "/sample"
	// Routes holds a log for each route of a playbook version whose error rate is tested.
	Routes = "/route"
	// LegalHolds holds a log for each chain of cases that has been under a legal hold, or has had a case erased.
	LegalHolds = "/legal-hold"
)

// IsSideNamespace reports whether a namespace holds side logs.
func IsSideNamespace(namespace string) bool { return strings.HasPrefix(namespace, "/") }

// The statuses of a route's log and a legal hold's. They say whether the pause or the hold is in place.
const (
	Imposed Status = "imposed"
	Clear   Status = "clear"
)

// Steps of the side logs.
const (
	StepDraw   Step = "draw"
	StepTake   Step = "take"
	StepAnswer Step = "answer"
	StepCount  Step = "count"
	StepResume Step = "resume"
	StepPlace  Step = "place"
	StepLift   Step = "lift"
)

// Side is the part of a ledger that only a side log or a tombstone has.
type Side struct {
	Sample    *SampleState `json:"sample,omitempty"`
	RouteTest *RouteTest   `json:"route_test,omitempty"`
	LegalHold *LegalHold   `json:"legal_hold,omitempty"`
	Erasure   *Erasure     `json:"erasure,omitempty"`
}
