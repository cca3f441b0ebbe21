package ledger

import (
	"encoding/json"
	"slices"
	"strings"
)

// Parent ties a child case to the case that opened it.
type Parent struct {
	Key string `json:"key"`
	// Route is the parent's: ensemble, split or pipeline.
	Route string `json:"route"`
	// Name is the child's own, among its parent's children.
	Name string `json:"name"`
	// Stage is the pipeline's stage that the child is, or is a part of.
	Stage string `json:"stage,omitempty"`
	// Share is the part of the playbook's case budget that the child may use. Zero means all.
	Share float64 `json:"share,omitempty"`
}

// Child is a child case as its parent last heard of it.
type Child struct {
	// Name is a pipeline's stage, or run-1 or part-1 for the first of an ensemble or a split.
	Name string `json:"name"`
	// Namespace holds the child, under its parent's playbook and id. It is empty for a stage that was never opened.
	Namespace string `json:"namespace,omitempty"`
	// Question is set for a part of a split.
	Question string  `json:"question,omitempty"`
	Share    float64 `json:"share,omitempty"`
	Status   Status  `json:"status"`
	// N and Hash are those of the child's record that this reports.
	N    int    `json:"n,omitempty"`
	Hash string `json:"hash,omitempty"`
	// Verdict is only a leaning unless the child is decided.
	Verdict   *Verdict          `json:"verdict,omitempty"`
	Reasons   []string          `json:"reasons,omitempty"`
	Missing   []string          `json:"missing,omitempty"`
	Flags     []string          `json:"flags,omitempty"`
	Form      json.RawMessage   `json:"form,omitempty"`
	Retryable bool              `json:"retryable,omitempty"`
	Models    map[string]string `json:"models,omitempty"`
	Usage     Usage             `json:"usage,omitzero"`
	// WorkedMS is the time that the child has used, with what its parent had used before it.
	WorkedMS int64 `json:"worked_ms,omitempty"`
}

// ChildResult is a child case in its parent's result.
type ChildResult struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty" jsonschema:"Where the child is stored, under its parent's playbook and id."`
	Question  string `json:"question,omitempty"`
	Status    Status `json:"status"`
	// Verdict is set only when the child is decided.
	Verdict
}

// Cue is what a stage's condition came to.
type Cue struct {
	Stage string `json:"stage"`
	Run   bool   `json:"run"`
	// Problem is set when the condition could not be evaluated.
	Problem string `json:"problem,omitempty"`
}

// Errand is something that a record has the outbox do to a child case.
type Errand struct {
	// Do is StepSubmit, StepRetry or StepCancel.
	Do        Step   `json:"do"`
	Namespace string `json:"namespace"`
	// After is the number of the child's record that a retry is to follow.
	After int `json:"after,omitempty"`
}

// In returns the case with the same playbook and id in another namespace.
func (r Ref) In(namespace string) Ref {
	r.Namespace = namespace
	return r
}

// IsChildNamespace reports whether a namespace is one that only child cases are in.
func IsChildNamespace(namespace string) bool { return strings.Contains(namespace, "/") }

// Child returns the child of a name, or nil.
func (h Hearing) Child(name string) *Child {
	if i := slices.IndexFunc(h.Children, func(c Child) bool { return c.Name == name }); i >= 0 {
		return &h.Children[i]
	}
	return nil
}

// Share is the part of the playbook's case budget that this case may use.
func (l Ledger) Share() float64 {
	if l.Parent == nil || l.Parent.Share == 0 {
		return 1
	}
	return l.Parent.Share
}

// Reports says whether a child's parent must hear of this record: the child has stopped, or runs again.
func (r Record) Reports() bool {
	return r.Ledger.Parent != nil && r.N > 0 && (r.Ledger.Status != Running || r.Turn.Task.Role == "")
}

func (h Hearing) childResults() (results []ChildResult) {
	for _, child := range h.Children {
		result := ChildResult{Name: child.Name, Namespace: child.Namespace, Question: child.Question, Status: child.Status}
		if child.Status == Decided {
			result.Verdict = *child.Verdict
		}
		results = append(results, result)
	}
	return results
}
