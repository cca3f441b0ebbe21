package gate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/gavel/gavel/pkg/ledger"
)

// Language is a gate's expressions with more names in them, for a playbook's rules.
type Language struct {
	gate *Gate
	// wider is the gate with the added names among its facts and derived values. It only compiles.
	wider *Gate
}

// Language starts with the gate's own names.
func (g *Gate) Language() *Language {
	return &Language{gate: g, wider: &Gate{
		locale: g.locale, facts: slices.Clone(g.facts), byPath: maps.Clone(g.byPath), derived: slices.Clone(g.derived),
		env: g.env, others: "a derived value, a finding, a table",
	}}
}

func (l *Language) declare(name string, t *cel.Type) error {
	w := l.wider
	if !isVariable(name) || strings.Contains(name, ".") || len(w.factsAt(name)) > 0 || w.derivation(name) != nil || slices.Contains(w.tables, name) {
		return errors.New("choose another name: it must be ASCII letters, digits and _, and not that of a fact, a derived value, a finding, a table or a built-in")
	}
	env, err := w.env.Extend(cel.Variable(name, t))
	if err == nil {
		w.env = env
	}
	return err
}

// DeclareField adds a typed name, whose value the caller supplies.
func (l *Language) DeclareField(name string, field Field) error {
	err := l.declare(name, celType(field))
	if f := (&fact{Field: field, path: name}); err == nil {
		l.wider.facts, l.wider.byPath[name] = append(l.wider.facts, f), f
	}
	return err
}

// DeclareTable adds a name that is only known to take indexes.
func (l *Language) DeclareTable(name string) error {
	err := l.declare(name, cel.DynType)
	if err == nil {
		l.wider.tables = append(l.wider.tables, name)
	}
	return err
}

// Define adds a name for an expression.
func (l *Language) Define(name, text string) (*Expression, error) {
	e, err := l.Compile(text)
	if err == nil {
		err = l.declare(name, e.result)
	}
	if err != nil {
		return nil, err
	}
	l.wider.derived = append(l.wider.derived, derivation{e.expression, name})
	return e, nil
}

// Always reports whether every case that passes the gate has a declared fact.
func (l *Language) Always(path string) bool {
	f := l.gate.byPath[path]
	return f != nil && (f.Default != nil || f.hard && len(f.when) == 0)
}

// DerivedType is bool or number for such a derived value, other for any other, and "" for a name that is none.
func (l *Language) DerivedType(name string) string {
	e := l.gate.derivation(name)
	if e == nil {
		return ""
	}
	return cmp.Or(map[types.Kind]string{types.BoolKind: typeBool, types.DoubleKind: typeNumber}[e.result.Kind()], "other")
}

// NamesIn lists the variables in an expression that is not compiled yet.
func (l *Language) NamesIn(text string) []string { return l.wider.namesIn(text) }

// Compile prepares an expression.
func (l *Language) Compile(text string) (*Expression, error) { return l.checked(l.wider.compile(text)) }

// CompileCondition prepares an expression that gives true or false.
func (l *Language) CompileCondition(text string) (*Expression, error) {
	return l.checked(l.wider.compileCondition(text))
}

// checked refuses a fact that is not declared: it would be neither converted nor asked for.
func (l *Language) checked(e *expression, err error) (*Expression, error) {
	if err != nil {
		return nil, err
	}
	for _, path := range references(e.tree) {
		path, open := strings.CutPrefix(path, "facts.")
		if open && len(l.gate.factsAt(path)) == 0 && !slices.ContainsFunc(parents(path), func(p string) bool { return l.gate.byPath[p] != nil }) {
			return nil, fmt.Errorf("%s is not a declared fact%s", path, suggest(path, l.gate.Declared()))
		}
	}
	return &Expression{e}, nil
}

// Fits reports whether an expression can give a value of a field.
func (e *Expression) Fits(f Field) bool {
	return e.result.Kind() == types.DynKind || e.result.Kind() == celType(f).Kind()
}

// Parse reads a value as the gate would, with the playbook's way of writing dates and numbers.
func (l *Language) Parse(f Field, v any) (any, error) { return l.gate.locale.parse(f, plain(v)) }

// Facts is a case as expressions see it.
type Facts struct {
	// Variables holds the gate's names, and Values the declared facts that have a usable value, by path.
	Variables, Values map[string]any
	// Problems says why a fact or a derived value has none.
	Problems []ledger.Problem
}

// Facts reads a case, without asking for what it lacks.
func (l *Language) Facts(c ledger.Case, submitted time.Time) Facts {
	in := l.gate.inspect(c, submitted)
	return Facts{Variables: in.scope, Values: in.values, Problems: in.report.Problems}
}

// Supposing is Facts for a playbook's test, which gives a day and no time, and may give derived values among its facts.
func (l *Language) Supposing(c ledger.Case, day time.Time) Facts {
	in := l.gate.inspect(c, time.Date(day.Year(), day.Month(), day.Day(), 12, 0, 0, 0, l.gate.locale.local(day).Location()))
	room := maxDerivedBytes
	for _, d := range l.gate.derived {
		if value, given := c.Facts[d.name]; given {
			in.scope[d.name] = Variable(plain(value))
		} else {
			in.compute(d, &room)
		}
	}
	return Facts{Variables: in.scope, Values: in.values}
}

// Form is a JSON Schema for an amendment that supplies these facts and "evidence.ID" items.
func (l *Language) Form(paths ...string) json.RawMessage {
	in := &inspection{Gate: l.gate, faulty: map[string]bool{}}
	for _, path := range paths {
		in.demand(path, "")
	}
	return in.form()
}

// Expression is compiled in a Language.
type Expression struct{ *expression }

// Text is the expression on one line.
func (e *Expression) Text() string { return e.text }

// Reads lists the facts and added fields that the expression depends on, through any named values.
func (e *Expression) Reads() []string { return e.reads }

// References lists the variables that stand in the expression itself, each with the members that are taken of it.
func (e *Expression) References() []string { return references(e.tree) }

// Tree is the expression's syntax.
func (e *Expression) Tree() ast.NavigableExpr { return ast.NavigateAST(e.tree) }

// Evaluate gives CEL's unknown if the result turns on a variable that is unknown, and ErrAbsent if on one that is Absent.
func (e *Expression) Evaluate(variables map[string]any) (ref.Val, error) {
	return scope(variables).evaluate(e.expression)
}

// Plain turns an expression's result into what JSON would hold.
func Plain(v ref.Val) (any, error) {
	room := maxDerivedBytes
	return fromCEL(v, &room)
}
