package rules

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/gate"
)

const (
	maxRules    = 500
	maxFindings = 64
)

// Frame is what rules need of the playbook around them.
type Frame struct {
	Gate     *gate.Gate
	Outcomes []string
	// Meanings says what each outcome stands for.
	Meanings map[string]string
	Outputs  map[string]gate.Field
	Policy   *evidence.Corpus
	// Protocols are those to which a rule may leave a case.
	Protocols []string
	// Hidden reports whether a fact or a derived value is masked.
	Hidden func(path string) bool
	// Mask is the playbook's own list, which also names exhibits.
	Mask []string
}

// Program is a compiled Spec. It is safe for concurrent use.
type Program struct {
	frame    Frame
	language *gate.Language
	findings map[string]*finding
	tables   map[string]*table
	lets     map[string]*gate.Expression
	rules    []rule
	tests    []Test
}

type rule struct {
	Rule
	clauses []evidence.Source
	// when is nil for a rule that always holds.
	when    *gate.Expression
	outputs map[string]*gate.Expression
}

// expressions lists the rule's condition and then its outputs.
func (r rule) expressions() (all []*gate.Expression) {
	if r.when != nil {
		all = append(all, r.when)
	}
	for _, name := range sortedKeys(r.outputs) {
		all = append(all, r.outputs[name])
	}
	return all
}

type compiler struct {
	*Program
	faults []error
}

// key leads to a place in the playbook.
type key []string

func (k key) to(more ...string) key { return slices.Concat(k, more) }
func (k key) at(index int) key      { return k.to(strconv.Itoa(index)) }

func (c *compiler) fail(at key, format string, args ...any) {
	c.faults = append(c.faults, &gate.SpecError{Path: at, Message: fmt.Sprintf(format, args...)})
}

// passes reports an error, if there is one, at the keys that it names under at.
func (c *compiler) passes(at key, err error) bool {
	for _, fault := range gate.Faults(err) {
		c.fail(at.to(fault.Path...), "%s", fault.Message)
	}
	return err == nil
}

func (c *compiler) known(at key, name, what string, known []string) bool {
	if !slices.Contains(known, name) {
		c.fail(at, "%v", unknown(name, what, known))
	}
	return slices.Contains(known, name)
}

func unknown(name, what string, known []string) error {
	if nearest, _ := words.Nearest(name, known); nearest != "" {
		return fmt.Errorf("%.80q is not %s; the nearest is %s", name, what, nearest)
	}
	return fmt.Errorf("%.80q is not %s, and the playbook has none", name, what)
}

// Compile checks a spec and prepares its expressions. The error joins a *gate.SpecError for each fault.
func Compile(spec Spec, frame Frame) (*Program, error) {
	c := &compiler{Program: &Program{
		frame: frame, language: frame.Gate.Language(), tests: spec.Tests,
		findings: map[string]*finding{}, tables: map[string]*table{}, lets: map[string]*gate.Expression{},
	}}
	// Each stage relies on the one before, whose faults would only echo through it.
	for _, stage := range []func(Spec){c.declare, c.compileLets, c.compileRules, c.checkTests} {
		if len(c.faults) == 0 {
			stage(spec)
		}
	}
	if len(c.faults) > 0 {
		return nil, errors.Join(c.faults...)
	}
	return c.Program, nil
}

func (c *compiler) declare(spec Spec) {
	if len(spec.Rules) > maxRules || len(spec.Findings) > maxFindings {
		c.fail(key{"rules"}, "a playbook has at most %d rules and %d findings", maxRules, maxFindings)
		return
	}
	for _, name := range sortedKeys(spec.Findings) {
		c.declareFinding(name, spec.Findings[name])
	}
	for _, name := range sortedKeys(spec.Tables) {
		at := key{"tables", name}
		if c.passes(at, c.language.DeclareTable(name)) {
			var err error
			c.tables[name], err = newTable(name, spec.Tables[name], c.language)
			c.passes(at, err)
		}
	}
}

func (c *compiler) compileLets(spec Spec) {
	var visit func(name string, trail []string)
	visit = func(name string, trail []string) {
		at := key{"let", name}
		if i := slices.Index(trail, name); i >= 0 {
			c.fail(at, "it depends on itself: %s -> %s", strings.Join(trail[i:], " -> "), name)
		}
		if len(c.faults) > 0 || c.lets[name] != nil {
			return
		}
		for _, used := range c.language.NamesIn(spec.Let[name]) {
			if _, isLet := spec.Let[used]; isLet {
				visit(used, append(trail, name))
			}
		}
		if len(c.faults) == 0 {
			e, err := c.language.Define(name, spec.Let[name])
			c.lets[name] = c.checked(at, e, err)
		}
	}
	for _, name := range sortedKeys(spec.Let) {
		visit(name, nil)
	}
}

func (c *compiler) checked(at key, e *gate.Expression, err error) *gate.Expression {
	if c.passes(at, err) {
		c.passes(at, checkColumns(e, c.tables))
	}
	return e
}

func (c *compiler) compileRules(spec Spec) {
	for i, declared := range spec.Rules {
		at := key{"rules"}.at(i)
		r := rule{Rule: declared, clauses: c.clauses(at.to("clause"), declared.Clause)}
		if r.When != "" {
			e, err := c.language.CompileCondition(r.When)
			r.when = c.checked(at.to("when"), e, err)
		}
		switch {
		case (r.Outcome == "") == (r.Then == ""):
			c.fail(at, "give either an outcome, or then with a protocol or review")
		case r.Then != "" && len(r.Outputs) > 0:
			c.fail(at.to("outputs"), "outputs go with an outcome")
		case r.Then != "":
			c.known(at.to("then"), r.Then, "review or a protocol", append([]string{Review}, c.frame.Protocols...))
		case c.known(at.to("outcome"), r.Outcome, "one of the outcomes", c.frame.Outcomes):
			r.outputs = c.compileOutputs(at.to("outputs"), r.Outputs)
		}
		c.rules = append(c.rules, r)
	}
}

func (c *compiler) compileOutputs(at key, written map[string]string) map[string]*gate.Expression {
	outputs := map[string]*gate.Expression{}
	for _, name := range sortedKeys(written) {
		if !c.known(at.to(name), name, "one of the outputs", sortedKeys(c.frame.Outputs)) {
			return nil
		}
		field, text := c.frame.Outputs[name], written[name]
		// YAML has taken the quotes off a choice, and a date would be read as a subtraction.
		if _, err := field.Parse(text); err == nil && (field.Type == "enum" || field.Type == "date") {
			text = strconv.Quote(text)
		}
		e, err := c.language.Compile(text)
		if outputs[name] = c.checked(at.to(name), e, err); err == nil && !e.Fits(field) {
			c.fail(at.to(name), "%s does not give a value of type %s", e.Text(), field.Type)
		}
	}
	for _, name := range sortedKeys(c.frame.Outputs) {
		if _, given := written[name]; !given && c.frame.Outputs[name].Default == nil {
			c.fail(at, "give the output %s, or declare a default for it", name)
		}
	}
	return outputs
}

func (c *compiler) clauses(at key, names []string) (clauses []evidence.Source) {
	for i, name := range names {
		named := c.frame.Policy.Named(name)
		if len(named) == 0 {
			c.fail(at.at(i), "%v", unknown(name, "a clause or a heading of the policy", c.frame.Policy.Names()))
		}
		for _, clause := range named {
			if !slices.ContainsFunc(clauses, func(have evidence.Source) bool { return have.ID == clause.ID }) {
				clauses = append(clauses, clause)
			}
		}
	}
	return clauses
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
