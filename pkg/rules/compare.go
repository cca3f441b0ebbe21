package rules

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"cel.dev/cel-go/common/types"
)

// A comparison starts from random inputs. From each that reaches a new pair of rules it changes one value
// at a time, which finds the boundaries that chance would miss.
const (
	randomInputs = 200
	mostInputs   = 8000
	firstDate    = "2026-01-01"
	// hasTag and hasExhibit begin the names of the inputs that say whether a case has one.
	hasTag, hasExhibit = "tag:", "exhibit:"
)

// Difference is an input on which two programs end differently.
type Difference struct {
	// Example has only the values that the difference needs, and nothing expected.
	Example Test `json:"example"`
	// Derived has the derived numbers that follow from it.
	Derived map[string]any `json:"derived,omitempty"`
	First   Side           `json:"first"`
	Second  Side           `json:"second"`
}

// Side is what one program makes of an input.
type Side struct {
	// Rule is 0 if none holds.
	Rule    int      `json:"rule"`
	Clauses []string `json:"clauses,omitempty"`
	Gives   string   `json:"gives"`
}

type input = map[string]any

type comparison struct {
	programs [2]*Program
	// values lists what each name can be, and days how far apart two dates can.
	values map[string][]any
	dates  []string
	days   []int
}

// Compare tries two programs with the same facts and findings on generated inputs. It gives one example for each pair
// of rules that disagree, and the number of inputs on which both came to an end. The same programs give the same examples.
func (p *Program) Compare(other *Program) (differences []Difference, compared int) {
	c := &comparison{programs: [2]*Program{p, other}, values: map[string][]any{}, days: []int{0, 1}}
	c.gather()
	random := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // examples must repeat
	var queue []input
	for range randomInputs {
		in := input{}
		for _, name := range sortedKeys(c.values) {
			choices := c.choices(name, in)
			in[name] = choices[random.IntN(len(choices))]
		}
		queue = append(queue, in)
	}
	seen := map[meeting]bool{}
	for i := 0; i < min(len(queue), mostInputs); i++ {
		in := queue[i]
		met, ends, ok := c.meet(in)
		if !ok {
			continue
		}
		if compared++; seen[met] {
			continue
		}
		if seen[met] = true; met.differ {
			differences = append(differences, c.difference(in, met, ends))
		}
		for _, name := range sortedKeys(c.values) {
			for _, value := range c.choices(name, in) {
				if len(queue) < mostInputs && value != in[name] {
					changed := maps.Clone(in)
					changed[name] = value
					queue = append(queue, changed)
				}
			}
		}
	}
	slices.SortStableFunc(differences, func(a, b Difference) int { return cmp.Or(a.First.Rule-b.First.Rule, a.Second.Rule-b.Second.Rule) })
	return differences, compared
}

// gather lists, for each name that a rule reads, the values at and around the literals beside it.
func (c *comparison) gather() {
	for _, p := range c.programs {
		for _, r := range p.rules {
			for _, e := range r.expressions() {
				var numbers, texts []any
				for _, literal := range p.literalsIn(e) {
					if n, ok := literal.(types.Double); ok {
						numbers = append(numbers, float64(n), float64(n)+1, max(float64(n)-1, 0))
					} else if text, ok := literal.(types.String); ok {
						texts = append(texts, string(text))
					}
				}
				for _, name := range e.Reads() {
					c.offer(p, name, numbers, texts)
				}
				for prefix, list := range map[string]string{hasTag: "tags", hasExhibit: "evidence"} {
					for _, text := range texts {
						if slices.Contains(p.variablesIn(e), list) && strings.Contains(e.Text(), text.(string)) {
							c.values[prefix+text.(string)] = []any{false, true}
						}
					}
				}
			}
		}
	}
}

func (c *comparison) offer(p *Program, name string, numbers, texts []any) {
	field, _ := p.frame.Gate.Field(name)
	if f := p.findings[name]; f != nil {
		field = f.Field
	}
	var values []any
	switch field.Type {
	case "bool":
		values = []any{true, false}
	case "enum":
		for _, value := range field.Values {
			values = append(values, value)
		}
	case "number", "money":
		values = append([]any{120.0, 45.0}, numbers...)
	case "string":
		values = append([]any{"something else"}, texts...)
	case "date":
		values, c.dates = append([]any{firstDate}, texts...), appendNew(c.dates, name)
		for _, n := range numbers {
			if days := int(n.(float64)); days < 100*366 && !slices.Contains(c.days, days) {
				c.days = append(c.days, days)
			}
		}
	}
	for _, value := range values {
		if _, err := p.language.Parse(field, value); err == nil && !slices.Contains(c.values[name], value) {
			c.values[name] = append(c.values[name], value)
		}
	}
}

// choices sets a date off from the others, since rules mostly read the days between two.
func (c *comparison) choices(name string, in input) []any {
	choices := slices.Clone(c.values[name])
	if !slices.Contains(c.dates, name) {
		return choices
	}
	for _, other := range c.dates {
		written, _ := in[other].(string)
		if from, err := time.Parse(time.DateOnly, written); err == nil && other != name {
			for _, days := range c.days {
				choices = append(choices, from.AddDate(0, 0, days).Format(time.DateOnly), from.AddDate(0, 0, -days).Format(time.DateOnly))
			}
		}
	}
	return choices
}

func (c *comparison) test(in input) Test {
	test := Test{Facts: map[string]any{}, Findings: map[string]any{}, Today: firstDate}
	for _, name := range sortedKeys(in) {
		tag, isTag := strings.CutPrefix(name, hasTag)
		exhibit, isExhibit := strings.CutPrefix(name, hasExhibit)
		switch {
		case c.programs[0].findings[name] != nil:
			test.Findings[name] = in[name]
		case !isTag && !isExhibit:
			test.Facts[name] = in[name]
		case in[name] == false:
		case isTag:
			test.Tags = append(test.Tags, tag)
		default:
			test.Evidence = append(test.Evidence, exhibit)
		}
	}
	return test
}

// meeting is the rule at which each program ends.
type meeting struct {
	rules  [2]int
	differ bool
}

// meet passes over an input that leaves either program wanting a value, or that makes a derived number negative, as a claim before its delivery would.
func (c *comparison) meet(in input) (met meeting, ends [2]ending, ok bool) {
	test := c.test(in)
	for i, p := range c.programs {
		supposed, found := p.suppose(test)
		for name, value := range supposed.facts.Variables {
			if n, isNumber := value.(types.Double); isNumber && n < 0 && p.language.DerivedType(name) != "" {
				return met, ends, false
			}
		}
		ways := supposed.ways(found)
		if len(ways) > 1 {
			return met, ends, false
		}
		ends[i], met.rules[i] = ways[0].ending, ways[0].rule
	}
	met.differ = ends[0].key() != ends[1].key()
	return met, ends, true
}

// difference drops each value without which the two programs end as they did.
func (c *comparison) difference(in input, met meeting, ends [2]ending) Difference {
	for _, name := range sortedKeys(in) {
		fewer := maps.Clone(in)
		delete(fewer, name)
		if still, now, ok := c.meet(fewer); ok && still == met {
			in, ends = fewer, now
		}
	}
	d := Difference{Example: c.test(in), Derived: map[string]any{}}
	for i, side := range []*Side{&d.First, &d.Second} {
		p := c.programs[i]
		if *side = (Side{Rule: ends[i].rule, Gives: ends[i].describe()}); side.Rule > 0 {
			side.Clauses = p.rules[side.Rule-1].Clause
		}
		supposed, _ := p.suppose(d.Example)
		for name, variable := range supposed.facts.Variables {
			if n, isNumber := variable.(types.Double); isNumber && p.language.DerivedType(name) != "" {
				d.Derived[name] = float64(n)
			}
		}
	}
	return d
}
