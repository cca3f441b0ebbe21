package gate

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"cel.dev/cel-go/common/types"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

// maxDerivedBytes bounds a case's derived values, which every record of it carries.
const maxDerivedBytes = 64 << 10

// inspection is the state of one case on its way through the gate.
type inspection struct {
	*Gate
	report ledger.GateReport
	spelling
	// signs are the currencies that the amounts are written in.
	signs []signed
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
	in.checkExhibits(c)
	in.require(in.lacking(evidenceIDs(c)))
	in.applyRules()
	if len(in.report.Problems) > 0 {
		in.report.Form = in.form()
	}
	return in.report
}

// UnknownError is the error of a condition that turns on absent facts.
type UnknownError struct {
	Condition string
	Lacks     []string
}

func (e *UnknownError) Error() string {
	return fmt.Sprintf("%s cannot be told without %s", e.Condition, cmp.Or(strings.Join(e.Lacks, " and "), "a value that is absent"))
}

// Holds evaluates a condition over a case's normalised and derived values. One that turns on an absent
// declared fact gives an *UnknownError, and one that reads a malformed fact another error: neither is false.
// Each expression is compiled once and kept.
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
	holds, err := in.test(e)
	if _, unknown := errors.AsType[*UnknownError](err); err != nil && !unknown {
		return false, fmt.Errorf("%s cannot be evaluated: %w", e.text, err)
	}
	return holds, err
}

func (in *inspection) test(e *expression) (bool, error) {
	holds, err := in.scope.test(e)
	if errors.Is(err, ErrAbsent) {
		lacks := slices.DeleteFunc(slices.Clone(e.reads), func(path string) bool { return in.values[path] != nil || in.byPath[path] == nil })
		return false, &UnknownError{e.text, lacks}
	}
	return holds, in.discreet(e, err)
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
	in := &inspection{Gate: g, spelling: g.respell(c.Facts), values: map[string]any{}, faulty: map[string]bool{}, failed: map[string]error{}}
	for _, f := range g.facts {
		in.read(f, c.Written)
	}
	in.settleCurrency()
	in.scope = g.newScope(c, in.given, in.values, submitted)
	room := maxDerivedBytes
	for _, d := range g.derived {
		in.compute(d, &room)
	}
	slices.Sort(in.report.Derived)
	return in
}

func (in *inspection) read(f *fact, written ledger.Written) {
	if names := in.rivals[f.path]; names != nil {
		in.demand(f.path, "%s is given as both %s and %s, with different values: remove one", f.path, quote(names[0]), quote(names[1]))
		return
	}
	raw, err := lookUp(in.given, f.path)
	if err != nil {
		in.demand(f.path, "%s: %v", f.path, err)
		return
	}
	if f.leftEmpty(raw) {
		if slip := in.slipFor(f.path); slip != "" {
			in.demand(f.path, "%s is missing, and the case has %s: give %s, or declare the other if it is a fact of its own", f.path, quote(slip), f.path)
			return
		}
		if raw = nil; f.Default == nil {
			return
		}
		in.report.Defaulted = append(in.report.Defaulted, f.path)
	}
	reading := in.locale
	reading.sawCurrency = func(sign string) { in.signs = append(in.signs, signed{f.path, sign}) }
	value, err := reading.parse(f.Field, raw)
	if err == nil {
		err = reading.shownAs(f.Field, raw, written.Money[words.PathKey(f.path)])
	}
	switch {
	case err != nil && in.touchesMask(f.path):
		in.demand(f.path, "%s: the value, which is masked, is not a valid %s for this field", f.path, f.Type)
	case err != nil:
		in.demand(f.path, "%s: %v", f.path, err)
	default:
		if in.values[f.path] = value; !reflect.DeepEqual(value, raw) {
			in.record(f.path, value)
		}
	}
}

func (in *inspection) compute(d derivation, room *int) {
	in.scope[d.name] = Absent()
	if in.readsFaulty(d.expression) {
		return
	}
	result, err := in.scope.evaluate(d.expression)
	var value any
	if err == nil {
		value, err = fromCEL(result, room)
	}
	switch {
	case errors.Is(err, ErrAbsent):
	case err != nil:
		in.failed[d.name] = fmt.Errorf("%s cannot be computed: %w", d.name, in.discreet(d.expression, err))
		in.problem(d.reads, in.failed[d.name].Error())
	case value != nil:
		in.scope[d.name] = result
		in.record(d.name, value)
		in.report.Derived = append(in.report.Derived, d.name)
	}
}

// requirement is a hard fact or an exhibit that a case lacks, and the conditions under which that blocks it.
type requirement struct {
	path, description, hint string
	when                    []*expression
}

func (in *inspection) lacking(ids []string) (lacking []requirement) {
	for _, f := range in.facts {
		if _, present := in.values[f.path]; f.hard && !present && !in.faulty[f.path] {
			r := requirement{path: f.path, description: f.Description}
			for _, c := range f.when {
				r.when = append(r.when, c.expression)
			}
			lacking = append(lacking, r)
		}
	}
	for _, n := range in.needs {
		if slices.ContainsFunc(ids, func(id string) bool { return words.SameName(id, n.ID) }) {
			continue
		}
		r := requirement{path: evidencePrefix + n.ID, description: n.Description}
		if i := slices.IndexFunc(ids, func(id string) bool { return words.NearMiss(id, n.ID) }); i >= 0 {
			r.hint = "; the case has " + quote(ids[i])
		}
		if n.when != nil {
			r.when = []*expression{n.when}
		}
		lacking = append(lacking, r)
	}
	return lacking
}

func (in *inspection) require(lacking []requirement) {
	// Conditions are all tested first, so that the order of the fields cannot matter.
	needed, doubts := make([]bool, len(lacking)), make([]error, len(lacking))
	for i, r := range lacking {
		needed[i], doubts[i] = in.needed(r)
	}
	for i, r := range lacking {
		if needed[i] && !in.faulty[r.path] {
			message := describeMissing(r.path, r.description)
			for _, when := range r.when {
				message += neededWhen + when.text
			}
			in.demand(r.path, "%s%s", message, r.hint)
		}
	}
	for i, r := range lacking {
		// A condition over a fact that is being asked for is tested when that comes.
		if doubts[i] == nil || in.faulty[r.path] || slices.ContainsFunc(r.when, in.readsFaulty) {
			continue
		}
		if unknown, ok := errors.AsType[*UnknownError](doubts[i]); ok {
			in.problem(under(unknown.Lacks, r.path), fmt.Sprintf("%s, and may be needed: %v", describeMissing(r.path, r.description), unknown))
			continue
		}
		var reads []string
		for _, when := range r.when {
			reads = append(reads, when.reads...)
		}
		in.problem(append(reads, r.path), fmt.Sprintf("whether %s is needed cannot be told: %v", r.path, doubts[i]))
	}
}

// needed is false if any condition is false. Failing that, it gives the error of one that cannot be told.
func (in *inspection) needed(r requirement) (_ bool, doubt error) {
	for _, when := range r.when {
		if in.readsFaulty(when) {
			return false, nil
		}
		switch holds, err := in.test(when); {
		case err != nil && errors.As(err, new(*UnknownError)):
			doubt = err
		case err != nil:
			doubt = fmt.Errorf("%s: %w", when.text, err)
		case !holds:
			return false, nil
		}
	}
	return doubt == nil, doubt
}

func describeMissing(path, description string) string {
	if description == "" {
		return path + " is missing"
	}
	return fmt.Sprintf("%s is missing (%s)", path, trim(description))
}

func (in *inspection) applyRules() {
	for _, r := range in.rules {
		if in.readsFaulty(r.expression) {
			continue
		}
		switch holds, err := in.test(r.expression); {
		case holds:
		case errors.As(err, new(*UnknownError)):
			in.report.Unchecked = append(in.report.Unchecked, "a rule of the gate was not checked: "+err.Error())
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
