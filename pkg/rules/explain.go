package rules

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/shopspring/decimal"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
)

// Explanation is how the rules came to a verdict.
type Explanation struct {
	// When is the rule's condition, and Working its outputs. Each is followed by the values that it reads.
	When    []Step `json:"when,omitempty"`
	Working []Step `json:"working,omitempty"`
	// WouldChange lists single changes to the case that would give another outcome.
	WouldChange []string `json:"would_change,omitempty"`
}

// Step is one value in a working.
type Step struct {
	Name       string `json:"name,omitempty"`
	Expression string `json:"expression,omitempty"`
	Value      string `json:"value"`
}

// String writes the step as an equation.
func (s Step) String() string {
	parts := slices.DeleteFunc([]string{s.Name, s.Expression, s.Value}, func(part string) bool { return part == "" })
	return strings.Join(slices.Compact(parts), " = ")
}

// Explain is for a verdict that the rules gave on these findings. It tries some hundred variants of the case.
func (c Case) Explain(found Findings, v ledger.Verdict) (x Explanation) {
	if v.Rule == nil || v.Rule.Index < 1 || v.Rule.Index > len(c.rules) {
		return x
	}
	found = leanings(found)
	r, variables := c.rules[v.Rule.Index-1], c.variables(found)
	if r.when != nil {
		x.When = c.steps(nil, "", r.when, variables)
	}
	for _, name := range sortedKeys(r.outputs) {
		x.Working = c.steps(x.Working, name, r.outputs[name], variables)
	}
	x.Working = slices.CompactFunc(x.Working, func(a, b Step) bool { return a.String() == b.String() })
	x.WouldChange = slices.Concat(c.otherFindings(found, v.Outcome), c.otherFacts(found, v.Outcome))
	return x
}

// names lists the facts, derived and named values and findings that stand in an expression itself.
func (p *Program) names(e *gate.Expression) (names []string) {
	for _, path := range e.References() {
		path = strings.TrimPrefix(path, "facts.")
		head, _, _ := strings.Cut(path, ".")
		if _, declared := p.frame.Gate.Field(path); declared {
			head = path
		}
		if p.tables[head] == nil {
			names = appendNew(names, head)
		}
	}
	return names
}

func (c Case) steps(steps []Step, name string, e *gate.Expression, variables map[string]any) []Step {
	value, _ := e.Evaluate(variables) // An error shows as a value that is not known.
	steps = append(steps, Step{name, e.Text(), shown(value)})
	for _, used := range c.names(e) {
		if slices.ContainsFunc(steps, func(s Step) bool { return s.Name == used && (s.Expression == "" || c.lets[used] != nil) }) {
			continue
		}
		switch value, isValue := variables[used].(ref.Val); {
		case c.masked(used):
			steps = append(steps, Step{Name: used, Value: "(masked)"})
		case c.lets[used] != nil:
			steps = c.steps(steps, used, c.lets[used], variables)
		case isValue:
			steps = append(steps, Step{Name: used, Value: shown(value)})
		case variables[used] != nil:
			steps = append(steps, Step{Name: used, Value: answerOf(variables[used])})
		}
	}
	return steps
}

// masked is also true of a named value that would give a masked fact away.
func (p *Program) masked(name string) bool {
	if e := p.lets[name]; e != nil {
		return slices.ContainsFunc(p.names(e), p.masked)
	}
	return p.frame.Hidden(name)
}

func shown(value ref.Val) string {
	const longest = 300
	if value != nil && !types.IsUnknownOrError(value) {
		if plain, err := gate.Plain(value); err == nil {
			return words.Clip(answerOf(plain), longest)
		}
	}
	return "(not known)"
}

// instead says what else the ways can come to than an outcome, or is "".
func instead(ways []way, outcome string) string {
	others := slices.DeleteFunc(slices.Clone(ways), func(w way) bool { return w.outcome == outcome })
	switch {
	case len(others) == 0:
		return ""
	case len(others) == len(ways):
		return describeAll(others)
	}
	return "perhaps " + describeAll(others)
}

func (c Case) otherFindings(found Findings, outcome string) (changes []string) {
	for _, name := range sortedKeys(found) {
		var results []string
		answers := map[string][]string{}
		for _, answer := range c.findings[name].answers {
			if result := instead(c.ways(supposing(found, name, answer)), outcome); result != "" {
				results, answers[result] = appendNew(results, result), append(answers[result], answer)
			}
		}
		for _, result := range results {
			changes = append(changes, fmt.Sprintf("%s, had %s been found to be %s", result, name, strings.Join(answers[result], " or ")))
		}
	}
	return changes
}

// otherFacts leaves out enums, since another kind of case is no near miss.
func (c Case) otherFacts(found Findings, outcome string) (changes []string) {
	var read []string
	for _, r := range c.rules {
		if r.when != nil {
			read = appendNew(read, r.when.Reads()...)
		}
	}
	for _, path := range read {
		field, _ := c.frame.Gate.Field(path)
		if c.facts.Values[path] == nil || c.frame.Hidden(path) {
			continue
		}
		try := func(value any) (result string, possible bool) {
			body := c.body.Amended(ledger.Amendment{Facts: map[string]any{path: value}})
			if len(c.frame.Gate.Check(body, c.asOf).Problems) > 0 {
				return "", false
			}
			return instead(c.Program.Case(body, c.asOf, c.own).ways(found), outcome), true
		}
		if value, isBool := c.facts.Values[path].(bool); isBool {
			if result, _ := try(!value); result != "" {
				changes = append(changes, fmt.Sprintf("%s, had %s been %t", result, path, !value))
			}
		} else if shift := shifter(field, c.facts.Values[path]); shift != nil {
			for _, direction := range []int64{-1, 1} {
				if value, result := nearestChange(func(steps int64) any { return shift(direction * steps) }, try); result != "" {
					changes = append(changes, fmt.Sprintf("%s, had %s been %v", result, path, value))
				}
			}
		}
	}
	return changes
}

// shifter moves a date by days, and a number by its smallest usual step. It is nil for other values.
func shifter(field gate.Field, value any) func(steps int64) any {
	if date, err := time.Parse(time.DateOnly, fmt.Sprint(value)); field.Type == "date" && err == nil {
		return func(steps int64) any { return date.AddDate(0, 0, int(steps)).Format(time.DateOnly) }
	}
	number, err := decimal.NewFromString(fmt.Sprint(value))
	if field.Type != "number" && field.Type != "money" || err != nil {
		return nil
	}
	exponent := min(0, number.Exponent())
	if field.Type == "money" {
		exponent = min(exponent, -2)
	}
	return func(steps int64) any { return json.Number(number.Add(decimal.New(steps, exponent)).String()) }
}

// nearestChange doubles the distance until the outcome changes or the gate refuses, and then halves it to find the edge.
func nearestChange(shift func(steps int64) any, try func(value any) (result string, possible bool)) (value any, result string) {
	const farthest = 1 << 30
	same := func(steps int64) bool {
		result, possible := try(shift(steps))
		return possible && result == ""
	}
	near, far := int64(0), int64(1)
	for ; same(far); near, far = far, 2*far {
		if far >= farthest {
			return nil, ""
		}
	}
	for far-near > 1 {
		if middle := (near + far) / 2; same(middle) {
			near = middle
		} else {
			far = middle
		}
	}
	result, _ = try(shift(far))
	return shift(far), result
}
