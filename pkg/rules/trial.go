package rules

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
)

// Trial is how one of a playbook's tests went.
type Trial struct {
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
	Got    string `json:"got"`
	Want   string `json:"want"`
	// Rule is 0 if none held.
	Rule int `json:"rule,omitempty"`
}

func (c *compiler) checkTests(spec Spec) {
	for i, test := range spec.Tests {
		at, want := key{"tests"}.at(i), test.Expected
		c.checkTestFacts(at.to("facts"), "", test.Facts)
		for _, name := range sortedKeys(test.Findings) {
			_, err := c.Answer(name, test.Findings[name])
			c.passes(at.to("findings", name), err)
		}
		if test.Today != "" {
			_, err := c.language.Parse(gate.Field{Type: "date"}, test.Today)
			c.passes(at.to("today"), err)
		}
		switch at = at.to("expected"); {
		case len(slices.DeleteFunc([]string{want.Outcome, want.Then, want.Status}, func(s string) bool { return s == "" })) != 1:
			c.fail(at, "give exactly one of outcome, then and status")
		case want.Outcome != "":
			c.known(at.to("outcome"), want.Outcome, "one of the outcomes", c.frame.Outcomes)
		case want.Then != "":
			c.known(at.to("then"), want.Then, "a protocol", c.frame.Protocols)
		default:
			c.known(at.to("status"), want.Status, "needs_info or needs_review", []string{string(ledger.NeedsInfo), string(ledger.NeedsReview)})
		}
		for _, name := range sortedKeys(want.Outputs) {
			if c.known(at.to("outputs", name), name, "one of the outputs", sortedKeys(c.frame.Outputs)) {
				_, err := c.frame.Outputs[name].Parse(want.Outputs[name])
				c.passes(at.to("outputs", name), err)
			}
		}
	}
}

func (c *compiler) checkTestFacts(at key, parent string, facts map[string]any) {
	for _, name := range sortedKeys(facts) {
		path := parent + name
		field, declared := c.frame.Gate.Field(path)
		members, nested := facts[name].(map[string]any)
		switch {
		case declared && facts[name] != nil:
			_, err := c.language.Parse(field, facts[name])
			c.passes(at.to(name), err)
		case declared || c.language.DerivedType(path) != "":
		case nested:
			c.checkTestFacts(at.to(name), path+".", members)
		default:
			c.known(at.to(name), path, "a declared fact or a derived value", c.frame.Gate.Declared())
		}
	}
}

// Try runs the playbook's tests, and lists the rules that none of them reaches.
func (p *Program) Try() (trials []Trial, unreached []string) {
	for i, test := range p.tests {
		trial := p.try(test)
		trial.Name = cmp.Or(test.Name, fmt.Sprint("test ", i+1))
		trials = append(trials, trial)
	}
	for i, r := range p.rules {
		if !slices.ContainsFunc(trials, func(t Trial) bool { return t.Rule == i+1 }) {
			unreached = append(unreached, r.title(i+1))
		}
	}
	return trials, unreached
}

// suppose makes a case of a test. Its values have been checked, so none fails to parse.
func (p *Program) suppose(test Test) (Case, Findings) {
	body := ledger.Case{Facts: test.Facts, Tags: test.Tags}
	for _, id := range test.Evidence {
		body.Evidence = append(body.Evidence, ledger.Evidence{ID: id, Text: id})
	}
	written, _ := p.language.Parse(gate.Field{Type: "date"}, cmp.Or(test.Today, "2000-01-01"))
	today, _ := time.Parse(time.DateOnly, answerOf(written))
	found := Findings{}
	for name := range p.findings {
		answer, _ := p.Answer(name, cmp.Or(test.Findings[name], any(ledger.Unproven)))
		found[name] = ledger.Found{Answer: answer, Confidence: 1}
	}
	return Case{Program: p, body: body, asOf: today, facts: p.language.Supposing(body, today)}, found
}

func (p *Program) try(test Test) Trial {
	c, found := p.suppose(test)
	want := ending{outcome: test.Expected.Outcome, then: test.Expected.Then, outputs: map[string]any{}}
	for name, value := range test.Expected.Outputs {
		want.outputs[name], _ = p.frame.Outputs[name].Parse(value)
	}
	trial := Trial{Want: cmp.Or(test.Expected.Status, want.describe())}

	ways := c.ways(found)
	got := c.grounds(found, ways)[0]
	if agree(ways) {
		trial.Rule = got.rule
	}
	switch a := c.Apply(ledger.Inquiry{Findings: found}, false); {
	case a.Hold != nil:
		trial.Got, trial.Passed = fmt.Sprintf("%s: %s", ledger.NeedsReview, strings.Join(a.Hold, "; ")), test.Expected.Status == string(ledger.NeedsReview)
	case a.Missing != nil:
		var lacking []string
		for _, problem := range a.Missing {
			lacking = append(lacking, problem.Fields...)
		}
		trial.Got, trial.Passed = fmt.Sprintf("%s: %s", ledger.NeedsInfo, strings.Join(lacking, ", ")), test.Expected.Status == string(ledger.NeedsInfo)
	default:
		trial.Got, trial.Passed = got.describe(), got.outcome == want.outcome && got.then == want.then
		for name, value := range want.outputs {
			trial.Passed = trial.Passed && reflect.DeepEqual(value, got.outputs[name])
		}
	}
	return trial
}
