package ledger

import (
	"maps"
	"slices"
	"strings"
)

// Lookup is one call of a playbook's tool. With a Result it can be cited by its ID.
type Lookup struct {
	// ID is tool:1 for the first.
	ID   string `json:"id,omitempty"`
	Tool string `json:"tool"`
	// Args are as models see them, so a masked fact's value is blanked.
	Args   map[string]string `json:"args,omitempty"`
	Result string            `json:"result,omitempty"`
	Error  string            `json:"error,omitempty"`
}

// Call writes the look-up as orders(id=A-7).
func (l Lookup) Call() string {
	var args []string
	for _, name := range slices.Sorted(maps.Keys(l.Args)) {
		args = append(args, name+"="+l.Args[name])
	}
	return l.Tool + "(" + strings.Join(args, ", ") + ")"
}

// Finding is the result of checking a claim.
type Finding string

// The findings. Only a verified citation or a check in code lifts a claim out of Unchecked.
const (
	Supported    Finding = "supported"
	Contradicted Finding = "contradicted"
	Unchecked    Finding = "unchecked"
)

// Check is one claim from the debate, set against the sources.
type Check struct {
	Claim     string     `json:"claim"`
	Finding   Finding    `json:"finding"`
	Citations []Citation `json:"citations,omitempty"`
	// Note is set by code, when it made or overruled the finding.
	Note string `json:"note,omitempty"`
}

// Criteria lists what a judge scores, in the order asked.
func Criteria() []string {
	return []string{"logic", "facts", "risk_coverage", "feasibility", "evidence"}
}

// Ruling is one judge's reading of the debate.
type Ruling struct {
	Seat      int              `json:"seat"`
	Juror     string           `json:"juror,omitempty"`
	Citations []Citation       `json:"citations,omitempty"`
	Scores    map[string]Score `json:"scores"`
	Issues    []IssueRuling    `json:"issues,omitempty"`
	// Lacking names the information without which the judge will not decide.
	Lacking  []string       `json:"lacking,omitempty"`
	Outcome  string         `json:"outcome,omitempty"`
	Outputs  map[string]any `json:"outputs,omitempty"`
	Decision string         `json:"decision"`
	Summary  string         `json:"summary,omitempty"`
	Turns    []TurnRef      `json:"turns,omitempty"`
	// Faults are what code found wrong with it as a verdict, even after a re-ask.
	Faults []string `json:"faults,omitempty"`
	// Found is set in place of an outcome when the debate was on one finding.
	Found *Found `json:"found,omitempty"`
}

// Score is a mark from 1 to 5 or, in an Assessment, from 0 to 100.
type Score struct {
	Value  int    `json:"value"`
	Reason string `json:"reason,omitempty"`
}

// IssueRuling is the judge's finding on one disputed issue.
type IssueRuling struct {
	Issue  string `json:"issue"`
	Upheld bool   `json:"upheld"`
	// Addressed means that the decision removes the flaw.
	Addressed bool   `json:"addressed,omitempty"`
	Reason    string `json:"reason,omitempty"`
}
