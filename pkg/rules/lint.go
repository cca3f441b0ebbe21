package rules

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
)

// mostLintWays bounds the search for rules that never hold and inputs that no rule covers.
const mostLintWays = 20_000

// Warning is something that compiles and yet cannot be what the author meant.
type Warning struct {
	Text string
	// Rule counts from 1, and is set where one rule is at fault. Gap is set for inputs that no rule covers.
	Rule int
	Gap  bool
}

// Warnings lists what `playbook check` warns of.
func (p *Program) Warnings() []Warning {
	return slices.Concat(p.lintReach(), p.lintFigures(), p.lintUnused())
}

// Lint gives the text of each warning.
func (p *Program) Lint() (texts []string) {
	for _, warning := range p.Warnings() {
		texts = append(texts, warning.Text)
	}
	return texts
}

// lintReach tries every bool and enum, and numbers and texts on either side of each that the rules compare with.
// Of a condition on anything else, such as a list, it tries both true and false.
func (p *Program) lintReach() (warnings []Warning) {
	x := &exploration{
		Program: &Program{rules: p.rules, lets: p.lets, tables: p.tables}, open: map[string][]choice{}, most: mostLintWays,
		reads: p.variablesIn, absent: func(string, map[string]any) bool { return false },
	}
	blank := p.language.Facts(ledger.Case{}, time.Time{}).Variables
	literals := map[string][]ref.Val{}
	for _, r := range p.rules {
		if r.when == nil {
			continue
		}
		for _, name := range p.variablesIn(r.when) {
			literals[name] = append(literals[name], p.literalsIn(r.when)...)
		}
	}
	for name, near := range literals {
		x.open[name] = p.samples(name, near)
		if x.open[name] != nil && slices.ContainsFunc(p.rules, func(r rule) bool { return r.when != nil && strings.Contains(r.when.Text(), "has("+name+")") }) {
			x.open[name] = append(x.open[name], choice{answer: "absent", value: gate.Absent()})
		}
	}
	ways := x.run(blank)
	// A look-up that fails on an invented value hides the rules after it.
	complete := len(ways) < mostLintWays
	for i, r := range p.rules {
		reached := slices.ContainsFunc(ways, func(w way) bool { return w.rule == i+1 })
		if !reached && complete && !slices.ContainsFunc(ways, func(w way) bool { return w.rule <= i && w.broken }) {
			warnings = append(warnings, Warning{Text: r.title(i+1) + " can never hold: its condition is false, or an earlier rule holds, on every value tried", Rule: i + 1})
		}
	}
	if i := slices.IndexFunc(ways, func(w way) bool { return w.rule == 0 }); i >= 0 {
		var inputs []string
		for _, f := range ways[i].forks {
			inputs = append(inputs, f.name+" is "+f.answer)
		}
		warnings = append(warnings, Warning{Text: "no rule holds, and so the case is held, when " + strings.Join(inputs, ", "), Gap: true})
	}
	return warnings
}

// variablesIn looks through named values, but takes a derived value as free.
func (p *Program) variablesIn(e *gate.Expression) (names []string) {
	for _, name := range p.names(e) {
		if let := p.lets[name]; let != nil {
			names = appendNew(names, p.variablesIn(let)...)
		} else {
			names = appendNew(names, name)
		}
	}
	if slices.ContainsFunc(e.References(), func(path string) bool { return strings.HasPrefix(path, "facts.") }) {
		names = appendNew(names, "facts")
	}
	return names
}

func (p *Program) literalsIn(e *gate.Expression) (literals []ref.Val) {
	for _, node := range ast.MatchDescendants(e.Tree(), ast.KindMatcher(ast.LiteralKind)) {
		literals = append(literals, node.AsLiteral())
	}
	for _, name := range p.names(e) {
		if let := p.lets[name]; let != nil {
			literals = append(literals, p.literalsIn(let)...)
		}
	}
	return literals
}

// samples is nil for a name whose values cannot be listed.
func (p *Program) samples(name string, literals []ref.Val) (choices []choice) {
	field, _ := p.frame.Gate.Field(name)
	if f := p.findings[name]; f != nil {
		field = f.Field
	} else if field.Type == "" {
		field.Type = p.language.DerivedType(name)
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
		numbers := []float64{0, 1, 2, 1e6}
		for _, literal := range literals {
			if n, ok := literal.(types.Double); ok {
				numbers = append(numbers, float64(n), float64(n)+0.01, float64(n)-0.01, -float64(n)-0.01)
			}
		}
		slices.SortFunc(numbers, func(a, b float64) int { return int(math.Copysign(1, math.Abs(a)-math.Abs(b))) })
		for _, n := range numbers {
			if _, err := field.Parse(n); err == nil && !slices.Contains(values, any(n)) {
				values = append(values, n)
			}
		}
	}
	for _, value := range values {
		choices = append(choices, choice{answer: fmt.Sprint(value), value: gate.Variable(value)})
	}
	return choices
}

// lintFigures passes over 0, 1 and 100, which are arithmetic's own, and takes 0.15 for 15%.
func (p *Program) lintFigures() (warnings []Warning) {
	for i, r := range p.rules {
		var text strings.Builder
		for _, clause := range r.clauses {
			text.WriteString(clause.Text + "\n")
		}
		stated := words.Numbers(text.String())
		var strange []string
		for _, e := range r.expressions() {
			for _, node := range ast.MatchDescendants(e.Tree(), ast.KindMatcher(ast.LiteralKind)) {
				n, isNumber := node.AsLiteral().(types.Double)
				figure := math.Abs(float64(n))
				states := func(figure float64) bool {
					return slices.ContainsFunc(stated, func(written string) bool {
						have, _ := strconv.ParseFloat(written, 64)
						return math.Abs(have-figure) < 1e-9
					})
				}
				if isNumber && len(r.clauses) > 0 && figure != 0 && figure != 1 && figure != 100 && !states(figure) && !states(100*figure) && !states(100*math.Abs(1-figure)) {
					strange = appendNew(strange, keyOf(figure))
				}
			}
		}
		if len(strange) > 0 {
			warnings = append(warnings, Warning{Text: fmt.Sprintf("%s has the figure %s, which its clause does not", r.title(i+1), strings.Join(strange, " and ")), Rule: i + 1})
		}
	}
	return warnings
}

func (p *Program) lintUnused() (warnings []Warning) {
	var cited []evidence.Source
	idle := maps.Clone(p.findings)
	for _, r := range p.rules {
		cited = append(cited, r.clauses...)
		for _, e := range r.expressions() {
			maps.DeleteFunc(idle, func(name string, _ *finding) bool { return slices.Contains(e.Reads(), name) })
		}
	}
	for _, name := range sortedKeys(p.findings) {
		if cited = append(cited, p.findings[name].clauses...); idle[name] != nil {
			warnings = append(warnings, Warning{Text: "no rule reads the finding " + name})
		}
	}
	var unused []string
	for _, clause := range p.frame.Policy.Clauses() {
		if !slices.ContainsFunc(cited, func(c evidence.Source) bool { return c.ID == clause.ID || c.Within == clause.ID }) {
			unused = append(unused, strings.TrimPrefix(clause.ID, "policy:"))
		}
	}
	const mostNamed = 12
	if len(unused) > mostNamed {
		unused = append(unused[:mostNamed], fmt.Sprint("and ", len(unused)-mostNamed, " more"))
	}
	if len(unused) > 0 {
		warnings = append(warnings, Warning{Text: "no rule or finding names these clauses: " + strings.Join(unused, ", ")})
	}
	return warnings
}
