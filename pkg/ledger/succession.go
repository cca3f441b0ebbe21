package ledger

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

// Amounts holds exact sums of money, by the dotted path of their output.
type Amounts map[string]json.Number

// AmountsIn picks the outputs at some paths. An absent one is 0.
func AmountsIn(outputs map[string]any, paths []string) Amounts {
	amounts, leaves := Amounts{}, Case{Facts: outputs}.Leaves()
	for _, path := range paths {
		written, _ := json.Marshal(leaves[path]) // It was decoded from JSON.
		amounts[path] = json.Number(exact(json.Number(strings.Trim(string(written), `"`))).String())
	}
	return amounts
}

// Minus subtracts amount from amount. One that either side lacks is 0 there.
func (a Amounts) Minus(earlier Amounts) Amounts {
	if len(a)+len(earlier) == 0 {
		return nil
	}
	difference := Amounts{}
	for _, path := range slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(earlier)) {
		difference[path] = json.Number(exact(a[path]).Sub(exact(earlier[path])).String())
	}
	return difference
}

func exact(amount json.Number) decimal.Decimal {
	value, _ := decimal.NewFromString(amount.String()) // Only an absent amount is no number.
	return value
}

// Reversal takes back amounts that were in another currency than the verdict which supersedes them.
type Reversal struct {
	Currency string  `json:"currency"`
	Change   Amounts `json:"change"`
}

// Succession is what a case knows of the verdict that it supersedes.
type Succession struct {
	// First is the id of the case that began the chain.
	First string `json:"first"`
	// Hash, Amounts and Currency are the superseded verdict's.
	Hash     string  `json:"hash"`
	Amounts  Amounts `json:"amounts,omitempty"`
	Currency string  `json:"currency,omitempty"`
	// Appeal is set in an appeal, and Correction in a correction.
	Appeal     *Act `json:"appeal,omitempty"`
	Correction *Act `json:"correction,omitempty"`
	// Request is the fingerprint of either, by which it is known when it comes again.
	Request string `json:"request,omitempty"`
}

// InForce names the latest verdict in a chain of cases.
type InForce struct {
	ID      string         `json:"id"`
	Outcome string         `json:"outcome,omitempty"`
	Outputs map[string]any `json:"outputs,omitempty"`
}

// Appeal asks for a verdict to be heard again.
type Appeal struct {
	Act
	// Evidence is added as by an amendment.
	Evidence []Evidence
	// Against, if set, is the id of the verdict that the appellant saw. The appeal is refused if that is no longer in force.
	Against string
}

// Correction is a person's verdict in place of one that was released.
type Correction struct {
	Act
	Outcome string
	Outputs map[string]any
	// Decision is published, and the act's reason is no part of the verdict.
	Decision  string
	Citations []Citation
	// Against, if set, is the id of the verdict that is wrong. The correction is refused if that is no longer in force.
	Against string
}

// Resolution returns the correction as the override that it is checked as.
func (c Correction) Resolution() Resolution {
	return Resolution{Action: Override, By: c.By, Reason: c.Reason, Outcome: c.Outcome, Outputs: c.Outputs, Decision: c.Decision, Citations: c.Citations}
}

// HearingID is the id of an appeal or a correction: r-1001~2 for the first of case r-1001.
func HearingID(first string, n int) string {
	suffix := "~" + strconv.Itoa(n)
	if len(first+suffix) > MaxIDBytes {
		return Hash([]byte(first)) + suffix
	}
	return first + suffix
}

// IsCopyID reports whether an id has the form that HearingID or a recall gives.
func IsCopyID(id string) bool { return copySuffix.MatchString(id) }

var copySuffix = regexp.MustCompile(`~(\d+|[0-9a-f]{8}(-\d+)?)$`)

// Replaced reports whether the case has a verdict that a later one has taken the place of.
func (r Result) Replaced() bool {
	return r.Status == Decided && (r.InForce != nil && r.InForce.ID != r.ID || r.InForce == nil && slices.Contains(r.Flags, SuccessorErased))
}

// SuccessorErased is the flag of a verdict whose chain has none in force.
const SuccessorErased = "superseded by a case that has been erased"

// addCasework gives a result its place in its chain, its approvals and its letter.
func (r *Result) addCasework(l Ledger) {
	if r.Change, r.Reversal = l.Difference, l.Reversal; l.Succession != nil {
		r.FirstID, r.Appeal = l.Succession.First, l.Succession.Appeal
	}
	if l.Status == Decided || l.Status == NeedsReview {
		r.Approval = l.Approval
	}
	if l.Status == Decided || l.Status == NeedsInfo {
		r.Letter = l.Letter
	}
}
