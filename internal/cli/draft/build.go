package draft

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/rules"
)

// built is what compiles of a version. Each entry is admitted only if the whole still compiles with it,
// so a fault is laid at one entry's door, and the playbook that is written always loads.
type built struct {
	*drafter
	facts    map[string]gate.Field
	derived  map[string]string
	exhibits []exhibit
	spec     rules.Spec
	gate     *gate.Gate
	program  *rules.Program
	// from lists the clauses that each term comes from.
	from map[string][]string
	// rules and tests are the sources of those in spec.
	rules  []placed
	tests  []placedTest
	faults []fault
	left   []leftOut
}

type placedTest struct {
	test
	group int
}

type fault struct {
	part
	clauses []string
	text    string
	// lost means that something of the clauses is not in the playbook.
	lost bool
	// test counts from 1, and is set where one fails.
	test int
}

var (
	isPath = regexp.MustCompile(`^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$`).MatchString
)

// reference is how an expression names a fact.
func reference(name string) string {
	if isPath(name) {
		return name
	}
	return "facts[" + compact(name) + "]"
}

func (b *built) compileGate() error {
	g, err := gate.Compile(gate.Spec{Soft: b.facts, Derived: b.derived})
	if err == nil {
		b.gate = g
	}
	return err
}

func (b *built) compile(spec rules.Spec) (*rules.Program, error) {
	outputs := map[string]gate.Field{}
	for _, o := range b.outline.Outputs {
		outputs[o.Name] = gate.Field{Type: o.Type}
	}
	return rules.Compile(spec, rules.Frame{Gate: b.gate, Outcomes: b.outcomes(), Outputs: outputs, Policy: b.policy, Hidden: func(string) bool { return false }})
}

// try compiles the terms with just these rules and tests.
func (b *built) try(some []rules.Rule, tests []rules.Test) error {
	_, err := b.compile(rules.Spec{Findings: b.spec.Findings, Let: b.spec.Let, Rules: some, Tests: tests})
	return err
}

// admit notes why an entry is refused, if it is.
func (b *built) admit(p part, what string, clauses []string, add func() error) {
	var err error
	if unknown := slices.IndexFunc(clauses, func(id string) bool { return len(b.policy.Named(id)) == 0 }); len(clauses) == 0 {
		err = errors.New("name the clause that it comes from")
	} else if unknown >= 0 {
		err = fmt.Errorf("the policy has no clause %q", clauses[unknown])
	} else if err = add(); err == nil {
		return
	}
	if located, ok := errors.AsType[*gate.SpecError](err); ok {
		err = errors.New(located.Message)
	}
	b.faults = append(b.faults, fault{part: p, clauses: clauses, text: what + ": " + err.Error(), lost: p.step != stepTests})
}

// put adds a key, and takes it back if the check then fails.
func put[V any](into map[string]V, name string, value V, check func() error) error {
	before, had := into[name]
	into[name] = value
	err := check()
	if err != nil && had {
		into[name] = before
	} else if err != nil {
		delete(into, name)
	}
	return err
}

// declare builds the terms. Facts come first, since a finding or a computed value must not take one's name.
func (d *drafter) declare(v *version) *built {
	b := &built{
		drafter: d, facts: map[string]gate.Field{}, derived: map[string]string{}, from: map[string][]string{},
		spec: rules.Spec{Findings: map[string]rules.Finding{}, Let: map[string]string{}},
	}
	if maps.Copy(b.facts, d.sample.facts); b.compileGate() != nil {
		clear(b.facts)
		_ = b.compileGate() // An empty gate compiles.
		for _, name := range slices.Sorted(maps.Keys(d.sample.facts)) {
			_ = put(b.facts, name, d.sample.facts[name], b.compileGate) // No rule could read a fact that cannot be declared.
		}
	}
	term := func(group int, kind, name string, clauses []string, add func() error) {
		b.admit(part{stepTerms, group}, kind+" "+name, clauses, func() error {
			err := add()
			if err == nil {
				b.from[name] = union(b.from[name], clauses)
			}
			return err
		})
	}
	groups := slices.Sorted(maps.Keys(v.terms))
	for _, group := range groups {
		for _, f := range v.terms[group].Facts {
			term(group, "the fact", f.Name, f.Clauses, func() error { return b.addFact(f) })
		}
	}
	for _, group := range groups {
		for _, f := range v.terms[group].Findings {
			term(group, "the finding", f.Name, f.Clauses, func() error { return b.addFinding(f) })
		}
	}
	for _, group := range groups {
		for _, c := range v.terms[group].Computed {
			term(group, "the computed value", c.Name, c.Clauses, func() error { return b.addComputed(c) })
		}
		for _, e := range v.terms[group].Exhibits {
			b.admit(part{stepTerms, group}, "the exhibit "+e.Name, e.Clauses, func() error { return b.addExhibit(e) })
		}
	}
	return b
}

func union(a, b []string) []string {
	for _, item := range b {
		if !slices.Contains(a, item) {
			a = append(slices.Clip(a), item)
		}
	}
	return a
}

// addFact keeps the type of a fact that is known already, except where its values could not show that it is money or a date.
func (b *built) addFact(f fact) error {
	field, known := b.facts[f.Name]
	switch {
	case field.Type == "number" && f.Type == "money", field.Type == "string" && (f.Type == "money" || f.Type == "date"):
		field.Type = f.Type
	case known:
	case !isPath(f.Name):
		return errors.New("name it in ASCII letters, digits and _")
	case len(b.sample.facts) > 0:
		return errors.New("the cases have no such fact: use one that is known, or make it a finding")
	default:
		if field.Type = f.Type; f.Type == "enum" {
			field.Values = each(f.Values, oneLine)
		}
	}
	field.Description = cmp.Or(field.Description, oneLine(f.Meaning))
	if f.Default != "" && field.Default == nil && !b.sample.always[f.Name] {
		var err error
		if field.Default, err = field.Parse(oneLine(f.Default)); err != nil {
			return fmt.Errorf("its default: %w", err)
		}
	}
	return put(b.facts, f.Name, field, b.compileGate)
}

func (b *built) addFinding(f finding) error {
	made := rules.Finding{Ask: oneLine(f.Ask), Field: gate.Field{Type: "bool"}, Meanings: map[string]string{}, Clause: f.Clauses}
	names := each(f.Values, func(value named) string { return snake(value.Name) })
	if set := strings.Join(slices.Sorted(slices.Values(names)), " "); !slices.Contains([]string{"", "false true", "no yes"}, set) {
		made.Type, made.Values = "enum", names
		for i, value := range f.Values {
			made.Meanings[names[i]] = cmp.Or(oneLine(value.Meaning), names[i])
		}
	}
	if earlier, known := b.spec.Findings[f.Name]; known {
		if earlier.Type != made.Type || len(union(earlier.Values, made.Values)) > len(earlier.Values) {
			return errors.New("a finding of that name is known already, with other values: choose another name")
		}
		earlier.Clause = union(earlier.Clause, f.Clauses)
		b.spec.Findings[f.Name] = earlier
		return nil
	}
	if err := b.haveExhibits(slices.Concat(f.Prevails, f.Ignored)...); err != nil {
		return err
	}
	if made.Except = each(f.Ignored, oneLine); len(f.Prevails) > 0 {
		made.From = [][]string{each(f.Prevails, oneLine), {"*"}}
	}
	if made.Unproven = oneLine(f.Unproven); f.Unproven == "" || f.Unproven == rules.Review {
		made.Unproven = nil
	} else if value, err := made.Parse(f.Unproven); err == nil {
		made.Unproven = value
	}
	return put(b.spec.Findings, f.Name, made, func() error { return b.try(nil, nil) })
}

// haveExhibits refuses an id that no case has, since it would only ever be silent or missing.
func (b *built) haveExhibits(ids ...string) error {
	for _, id := range ids {
		if oneLine(id) == "" || len(b.Cases) > 0 && !slices.Contains(b.sample.exhibits, id) {
			return fmt.Errorf("the cases have no exhibit %q", id)
		}
	}
	return nil
}

// addComputed derives in the gate what needs only facts, so that roles can cite it and a test can give it.
func (b *built) addComputed(c computed) error {
	expression := oneLine(c.Expression)
	switch earlier := cmp.Or(b.derived[c.Name], b.spec.Let[c.Name]); {
	case earlier == expression && earlier != "":
		return nil
	case earlier != "":
		return errors.New("a value of that name is known already: use it, or choose another name")
	}
	usesFinding := slices.ContainsFunc(append(b.gate.Language().NamesIn(expression), c.Name), func(name string) bool {
		return b.spec.Findings[name].Ask != "" || b.spec.Let[name] != ""
	})
	if usesFinding {
		return put(b.spec.Let, c.Name, expression, func() error { return b.try(nil, nil) })
	}
	return put(b.derived, c.Name, expression, b.compileGate)
}

func (b *built) addExhibit(e exhibit) error {
	err := b.haveExhibits(e.Name)
	if i := slices.IndexFunc(b.exhibits, func(have exhibit) bool { return have.Name == e.Name }); i >= 0 {
		b.exhibits[i].Clauses = union(b.exhibits[i].Clauses, e.Clauses)
	} else if err == nil {
		b.exhibits = append(b.exhibits, e)
	}
	return err
}

func (b *built) addRule(r placed) error {
	made := rules.Rule{Clause: union(nil, r.Clauses), When: oneLine(r.When), Reason: oneLine(r.Reason), Then: rules.Review}
	switch made.When {
	case "true":
		made.When = ""
	case "":
		return errors.New(`give its condition, or "true"`)
	}
	if r.Outcome != discretion {
		made.Then, made.Outcome, made.Outputs = "", r.Outcome, map[string]string{}
		for name, expression := range r.Outputs {
			made.Outputs[name] = oneLine(expression)
		}
	}
	err := b.try([]rules.Rule{made}, nil)
	if err == nil {
		b.spec.Rules, b.rules = append(b.spec.Rules, made), append(b.rules, r)
	}
	return err
}

func (b *built) addTest(t placedTest) error {
	made := rules.Test{Name: oneLine(t.Clause + ": " + t.Name), Facts: map[string]any{}, Findings: map[string]any{}}
	for _, g := range t.Given {
		into, field := made.Facts, b.facts[g.Name]
		if f, isFinding := b.spec.Findings[g.Name]; isFinding {
			into, field = made.Findings, f.Field
		} else if b.derived[g.Name] != "" {
			field.Type = strings.Replace(b.gate.Language().DerivedType(g.Name), "other", "string", 1)
		}
		value, err := field.Parse(oneLine(g.Value))
		if into[g.Name] = value; err != nil && b.derived[g.Name] != "" {
			return fmt.Errorf("%s: %w", g.Name, err)
		} else if err != nil || field.Type == "" {
			into[g.Name] = g.Value // Compiling says what is wrong with it.
		}
	}
	if made.Expected.Status = "needs_review"; t.Outcome != discretion {
		made.Expected = rules.Expected{Outcome: t.Outcome, Outputs: map[string]any{}}
		for name, written := range t.Outputs {
			var err error
			if made.Expected.Outputs[name], err = (gate.Field{Type: "number"}).Parse(written); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	err := b.try(nil, []rules.Test{made})
	if err == nil {
		b.spec.Tests, b.tests = append(b.spec.Tests, made), append(b.tests, t)
	}
	return err
}
