package ledger

import "slices"

// Approval is where a verdict stands that is not one person's, or Gavel's, to release.
type Approval struct {
	Needed int      `json:"needed" jsonschema:"How many different people must agree on the outcome and outputs."`
	By     []string `json:"by,omitempty" jsonschema:"Those who have, in order."`
	Limits []string `json:"limits,omitempty" jsonschema:"The reasons of the playbook's hold_when that the verdict meets."`
	Author string   `json:"author,omitempty" jsonschema:"Who gave the verdict, unless Gavel did."`
	// Disputed keeps Needed from falling when the next ruling is a smaller one.
	Disputed bool `json:"disputed,omitempty" jsonschema:"Set once a person has ruled against another's approval."`
}

// Party is someone whose part in a case, or in one that it supersedes, can keep them from deciding it.
type Party struct {
	Name string `json:"name"`
	// Did is StepSubmit, StepAmend, StepAppeal or, in a hearing that has been appealed, StepReview.
	Did Step `json:"did"`
}

// WithParty returns the parties with one more, unless that one has no name or is listed already.
func WithParty(parties []Party, name string, did Step) []Party {
	if Person(name) == "" || slices.ContainsFunc(parties, func(p Party) bool { return p.Did == did && SamePerson(p.Name, name) }) {
		return parties
	}
	return append(slices.Clip(parties), Party{name, did})
}

// Answered reports whether a person has resolved the case, or has given a verdict that waits for approval.
func (l Ledger) Answered() bool {
	return l.Resolution != nil || l.Approval != nil && (len(l.Approval.By) > 0 || l.Approval.Author != "")
}

// Has reports whether a person has approved.
func (a Approval) Has(name string) bool {
	return slices.ContainsFunc(a.By, func(approver string) bool { return SamePerson(approver, name) })
}
