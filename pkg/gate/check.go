package gate

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"cel.dev/cel-go/common/types"

	"github.com/gavel/gavel/pkg/ledger"
)

// maxDerivedBytes bounds a case's derived values, which every record of it carries.
const maxDerivedBytes = 64 << 10

// inspection is the state of one case on its way through the gate.
type inspection struct {
	*Gate
	report ledger.GateReport
	given  map[string]any
	// values holds the declared facts that have a usable value.
	values map[string]any
	// faulty holds the facts and evidence that must be supplied before the case can pass.
	faulty map[string]bool
	// failed holds the error of each derived value that could not be computed.
	failed map[string]error
	scope  scope
}

// Check reports every problem with a case at once. It leaves c as it was.
func (g *Gate) Check(c ledger.Case, submitted time.Time) ledger.GateReport {
	in := g.inspect(c, submitted)
	in.requireFacts()
	in.requireEvidence(evidenceIDs(c))
	in.applyRules()
	if len(in.report.Problems) > 0 {
		in.report.Form = in.form()
	}
	return in.report
}

// Holds evaluates a condition over a case's normalised and derived values. A
// condition that turns on an absent declared fact does not hold; one that
// reads a malformed fact is an error. Each expression is compiled once and kept.
func (g *Gate) Holds(expr string, c ledger.Case, submitted time.Time) (bool, error) {
	e, err := g.condition(expr)
	if err != nil {
		return false, err
	}
	in := g.inspect(c, submitted)
	for _, problem := range in.report.Problems {
		if slices.ContainsFunc(problem.Fields, func(path string) bool { return in.faulty[path] && slices.Contains(e.reads, path) }) {
			return false, fmt.Errorf("%s cannot be evaluated: %s", e.text, problem.Message)
		}
	}
	for name, err := range in.failed {
		in.scope[name] = types.WrapErr(err)
	}
	holds, err := in.scope.test(e)
	if err != nil && !errors.Is(err, errAbsent) {
		return false, fmt.Errorf("%s cannot be evaluated: %w", e.text, err)
	}
	return holds, nil
}

// Prepare compiles a condition for Holds, so that a fault in it shows before any case arrives.
func (g *Gate) Prepare(expr string) error {
	_, err := g.condition(expr)
	return err
}

func (g *Gate) condition(text string) (*expression, error) {
	kept, _ := g.conditions.Load(text)
	if e, ok := kept.(*expression); ok {
		return e, nil
	}
	e, err := g.compileCondition(text)
	if err == nil {
		g.conditions.Store(text, e)
	}
	return e, err
}

// inspect normalises, defaults and derives a case's values.
func (g *Gate) inspect(c ledger.Case, submitted time.Time) *inspection {
	in := &inspection{Gate: g, given: asObject(plain(c.Facts)), values: map[string]any{}, faulty: map[string]bool{}, failed: map[string]error{}}
	for _, f := range g.facts {
		in.read(f)
	}
	in.scope = g.newScope(c, in.given, in.values, submitted)
	room := maxDerivedBytes
	for _, d := range g.derived {
		in.compute(d, &room)
	}
	slices.Sort(in.report.Derived)
	return in
}

func (in *inspection) read(f *fact) {
	raw, err := lookUp(in.given, f.path)
	if err != nil {
		in.demand(f.path, "%s: %v", f.path, err)
		return
	}
	missing := isMissing(raw) || (f.Type == typeList && isMissing(listItems(raw))) || (f.Type == typeObject && isMissing(fromCell(raw)))
	if missing {
		if raw = nil; f.Default == nil {
			return
		}
		in.report.Defaulted = append(in.report.Defaulted, f.path)
	}
	value, err := in.locale.parse(f.Field, raw)
	if err != nil {
		in.demand(f.path, "%s: %v", f.path, err)
		return
	}
	in.values[f.path] = value
	if !reflect.DeepEqual(value, raw) {
		in.record(f.path, value)
	}
}

// lookUp finds a fact in nested objects or, as a table gives it, under its whole path.
func lookUp(facts map[string]any, path string) (any, error) {
	var err error
	for _, parent := range parents(path) {
		if isMissing(facts[parent]) {
			continue
		}
		inner := asObject(facts[parent])
		if inner == nil {
			err = fmt.Errorf("%s must be an object", parent)
			continue
		}
		var value any
		if value, err = lookUp(inner, path[len(parent)+1:]); !isMissing(value) {
			return value, nil
		}
	}
	if value := facts[path]; !isMissing(value) {
		return value, nil
	}
	return nil, err
}

func (in *inspection) compute(d derivation, room *int) {
	in.scope[d.name] = absent()
	if in.readsFaulty(d.expression) {
		return
	}
	result, err := in.scope.evaluate(d.expression)
	var value any
	if err == nil {
		value, err = fromCEL(result, room)
	}
	switch {
	case errors.Is(err, errAbsent):
	case err != nil:
		in.failed[d.name] = fmt.Errorf("%s cannot be computed: %w", d.name, err)
		in.problem(d.reads, in.failed[d.name].Error())
	case value != nil:
		in.scope[d.name] = result
		in.record(d.name, value)
		in.report.Derived = append(in.report.Derived, d.name)
	}
}

func (in *inspection) requireFacts() {
	// Conditions are all tested first, so that the order of the fields cannot matter.
	var missing []*fact
	for _, f := range in.facts {
		if _, present := in.values[f.path]; f.hard && !present && !in.faulty[f.path] &&
			!slices.ContainsFunc(f.when, func(c *condition) bool { return !in.applies(c.expression, f.path) }) {
			missing = append(missing, f)
		}
	}
	for _, f := range missing {
		message := describeMissing(f.path, f.Description)
		for _, c := range f.when {
			message += "; it is needed when " + c.expression.text
		}
		in.demand(f.path, "%s%s", message, misspelling(f.path, slices.Sorted(maps.Keys(in.given))))
	}
}

func (in *inspection) requireEvidence(ids []string) {
	for _, n := range in.needs {
		path := evidencePrefix + n.ID
		if slices.Contains(ids, n.ID) || in.faulty[path] || (n.when != nil && !in.applies(n.when, path)) {
			continue
		}
		message := describeMissing(path, n.Description)
		if n.when != nil {
			message += "; it is needed when " + n.when.text
		}
		in.demand(path, "%s%s", message, misspelling(n.ID, ids))
	}
}

func describeMissing(path, description string) string {
	if description == "" {
		return path + " is missing"
	}
	return fmt.Sprintf("%s is missing (%s)", path, trim(description))
}

// misspelling points out a name that differs from the wanted one only in case or punctuation.
func misspelling(wanted string, given []string) string {
	squeeze := strings.NewReplacer("_", "", "-", "", " ", "")
	for _, name := range given {
		if name != wanted && squeeze.Replace(fold(name)) == squeeze.Replace(fold(wanted)) {
			return fmt.Sprintf("; the case has %s, which must be spelt %s", quote(name), wanted)
		}
	}
	return ""
}

// applies tests the condition under which something is required.
func (in *inspection) applies(when *expression, subject string) bool {
	if in.readsFaulty(when) {
		return false
	}
	holds, err := in.scope.test(when)
	if err != nil && !errors.Is(err, errAbsent) {
		in.problem(append(slices.Clone(when.reads), subject),
			fmt.Sprintf("whether %s is needed (%s) cannot be told: %v", subject, when.text, err))
	}
	return holds
}

func (in *inspection) applyRules() {
	for _, r := range in.rules {
		if in.readsFaulty(r.expression) {
			continue
		}
		switch holds, err := in.scope.test(r.expression); {
		case holds, errors.Is(err, errAbsent):
		case err != nil:
			in.problem(r.fields, fmt.Sprintf("the rule %s cannot be evaluated: %v", r.text, err))
		default:
			in.problem(r.fields, r.message)
		}
	}
}

func (in *inspection) readsFaulty(e *expression) bool {
	return slices.ContainsFunc(e.reads, func(path string) bool { return in.faulty[path] })
}

func (in *inspection) record(path string, value any) {
	if in.report.Values == nil {
		in.report.Values = map[string]any{}
	}
	in.report.Values[path] = value
}

// demand reports a problem that only a new value for path can fix.
func (in *inspection) demand(path, format string, args ...any) {
	in.faulty[path] = true
	in.problem([]string{path}, fmt.Sprintf(format, args...))
}

func (in *inspection) problem(fields []string, message string) {
	in.report.Problems = append(in.report.Problems, ledger.Problem{Fields: append([]string{}, fields...), Message: message})
}
