package ledger

import (
	"encoding/json"
	"slices"
)

// Rung is who may answer a finding. A doubt climbs them in order.
type Rung string

// The rungs. ByUnproven is no rung: it stands in Found.By when the evidence is silent and the burden of proof decides.
const (
	ByReader   Rung = "reader"
	ByReading  Rung = "reading"
	ByDebate   Rung = "debate"
	ByReview   Rung = "review"
	ByUnproven Rung = Unproven
)

// Below reports whether a rung comes before another. The empty one, of a finding that nobody has read, is the lowest.
func (r Rung) Below(other Rung) bool {
	ladder := []Rung{ByReader, ByReading, ByDebate, ByReview}
	return slices.Index(ladder, r) < slices.Index(ladder, other)
}

// Unproven is the answer that the evidence is silent. Any other answer is a value, written as text.
const Unproven = "unproven"

// Inquiry is where a case stands under a playbook's rules.
type Inquiry struct {
	Findings map[string]Found `json:"findings,omitempty"`
	// Asking lists the findings that the queued reading is for.
	Asking []string `json:"asking,omitempty"`
	// Skipped lists the rungs that turned out to have no reader or model.
	Skipped []Rung `json:"skipped,omitempty"`
	// Searched is set once red has looked for what the rules missed, and Gaps are what the judge upheld of that.
	Searched bool     `json:"searched,omitempty"`
	Gaps     []string `json:"gaps,omitempty"`
	// Questions are what a held case asks its reviewer.
	Questions []Question `json:"questions,omitempty"`
}

// Found is one finding's answer.
type Found struct {
	Value      any        `json:"value" jsonschema:"In a doubt, only a leaning. Null when there is none, or when the finding is unproven and has no default."`
	By         Rung       `json:"by" jsonschema:"reader, reading (a chat model), debate, unproven or review."`
	Confidence float64    `json:"confidence"`
	Source     string     `json:"source,omitempty"`
	Quote      string     `json:"quote,omitempty"`
	Page       int        `json:"page,omitempty"`
	Seen       bool       `json:"seen,omitempty" jsonschema:"The quote is what a model saw in a picture, which settles nothing."`
	More       []Citation `json:"more_quotes,omitempty" jsonschema:"Set when the answer takes several passages together."`
	Doubt      string     `json:"doubt,omitempty" jsonschema:"Why the finding is not settled."`
	Reviewer   string     `json:"reviewer,omitempty"`

	// The rest is working, which a result leaves out.

	// Answer is the value as text, or Unproven. It is empty in a doubt with no leaning.
	Answer string `json:"answer,omitempty"`
	// Rung is the highest that has read the finding.
	Rung Rung `json:"rung,omitempty"`
	// Unread marks a doubt that comes only of passages which the reader could not read.
	Unread bool `json:"unread,omitempty"`
	// Between lists the answers that a doubt is between. Empty means any.
	Between []string `json:"between,omitempty"`
	// Odds gives the probability of each answer. What they lack of 1 is on some other.
	Odds     map[string]float64 `json:"odds,omitempty"`
	Passages []Passage          `json:"passages,omitempty"`
	// Basis is the hash of the question and of the exhibits that were read. With another, the answer no longer stands.
	Basis string `json:"basis,omitempty"`
	// Carried marks an answer from an earlier hearing of the case, which is not argued again.
	Carried bool `json:"carried,omitempty"`
}

// Citations lists the passages that the answer rests on.
func (f Found) Citations() []Citation {
	if f.Source == "" {
		return nil
	}
	first := Citation{Source: f.Source, Quote: f.Quote, Verified: !f.Seen, Page: f.Page, Seen: f.Seen}
	if f.Seen {
		first.Problem = SeenProblem
	}
	return append([]Citation{first}, f.More...)
}

// Passage is evidence that speaks for an answer.
type Passage struct {
	Answer string `json:"answer"`
	Source string `json:"source"`
	Quote  string `json:"quote"`
	Page   int    `json:"page,omitempty"`
	Seen   bool   `json:"seen,omitempty"`
}

// Question is a finding that only a person can now settle.
type Question struct {
	Finding  string    `json:"finding"`
	Ask      string    `json:"ask"`
	Type     string    `json:"type"`
	Doubt    string    `json:"doubt,omitempty"`
	Passages []Passage `json:"passages,omitempty"`
	Options  []Option  `json:"options,omitempty" jsonschema:"The answers of a bool or an enum."`
}

// Option is one answer to a question, with what follows from it.
type Option struct {
	Answer  string `json:"answer"`
	Meaning string `json:"meaning,omitempty"`
	Leads   string `json:"leads_to"`
}

// RuleRef names one of a playbook's rules.
type RuleRef struct {
	Index   int      `json:"index" jsonschema:"From 1."`
	Clauses []string `json:"clauses"`
}

// Application is what the rules make of a case's facts and findings.
type Application struct {
	// Climb is the rung that is to read Needs next. Without one, the first of Missing, Hold, Then and Verdict that is set ends the inquiry.
	Climb Rung     `json:"climb,omitempty"`
	Needs []string `json:"needs,omitempty"`
	// Verdict is only a leaning beside Hold.
	Verdict   *Verdict   `json:"verdict,omitempty"`
	Questions []Question `json:"questions,omitempty"`
	// Then is the protocol to which a rule leaves the case.
	Then    string    `json:"then,omitempty"`
	Missing []Problem `json:"missing,omitempty"`
	// Form is a JSON Schema for the amendment that Missing calls for.
	Form json.RawMessage `json:"form,omitempty"`
	Hold []string        `json:"hold,omitempty"`
}

func (i Inquiry) shownFindings() map[string]Found {
	if len(i.Findings) == 0 {
		return nil
	}
	shown := make(map[string]Found, len(i.Findings))
	for name, f := range i.Findings {
		shown[name] = Found{Value: f.Value, By: f.By, Confidence: f.Confidence, Source: f.Source, Quote: f.Quote, Page: f.Page, Seen: f.Seen, More: f.More, Doubt: f.Doubt, Reviewer: f.Reviewer}
	}
	return shown
}
