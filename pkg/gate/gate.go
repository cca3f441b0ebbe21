package gate

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"

	"github.com/gavel/gavel/internal/text/words"
)

const evidencePrefix = "evidence."

// Gate is a compiled Spec. It is safe for concurrent use.
type Gate struct {
	locale locale
	// facts are sorted by path, and derived so that each follows those it uses.
	facts  []*fact
	byPath map[string]*fact
	// byKey has the facts by words.PathKey, but none for a key that two of them share.
	byKey   map[string]*fact
	derived []derivation
	needs   []need
	rules   []rule

	setting Setting
	// hidden lists the derived values that would give a masked fact away.
	hidden []string

	env *cel.Env
	// tables and others are set in a Language: its tables' names, and what a message calls all but the facts.
	tables []string
	others string
	// conditions maps the text given to Holds to its *expression.
	conditions sync.Map
}

// fact is a declared field. An object's members are facts of their own.
type fact struct {
	Field
	path string
	// key is where the spec declares it.
	key  []string
	hard bool
	// when holds its own condition and those of the objects around it.
	when []*condition
}

type condition struct {
	*expression
	text string
	key  []string
}

type derivation struct {
	*expression
	name string
}

type need struct {
	Need
	when *expression
}

type rule struct {
	*expression
	message string
	fields  []string
}

// Compile checks a spec and prepares its expressions. The error joins a
// *SpecError for each fault.
func Compile(spec Spec) (*Gate, error) {
	g := &Gate{locale: locale{dateOrder: spec.DateOrder, decimal: spec.Decimal}, byPath: map[string]*fact{}, byKey: map[string]*fact{}}
	var fs faults
	if !slices.Contains([]string{"", "dmy", "mdy"}, spec.DateOrder) {
		fs.add([]string{"date_order"}, "it must be dmy or mdy, not %q", spec.DateOrder)
	}
	if !slices.Contains([]string{"", "point", "comma"}, spec.Decimal) {
		fs.add([]string{"decimal"}, "it must be point or comma, not %q", spec.Decimal)
	}
	fs.checkFields(spec.Hard, []string{"hard"}, g.locale, true)
	fs.checkFields(spec.Soft, []string{"soft"}, g.locale, false)
	// Each stage relies on the one before, whose faults would only echo through it.
	for _, stage := range []func(Spec, *faults){g.declareFacts, g.declareVariables, g.compileDerived, g.compileChecks} {
		if len(fs) == 0 {
			stage(spec, &fs)
		}
	}
	if len(fs) > 0 {
		return nil, errors.Join(fs...)
	}
	return g, nil
}

// Declared lists the dotted paths of the declared facts, in order. An object
// with declared members is listed as those members.
func (g *Gate) Declared() []string { return slices.Sorted(maps.Keys(g.byPath)) }

// Field returns the declaration of the fact at a dotted path.
func (g *Gate) Field(path string) (Field, bool) {
	if f := g.byPath[path]; f != nil {
		return f.Field, true
	}
	return Field{}, false
}

func (g *Gate) declareFacts(spec Spec, fs *faults) {
	g.flatten(spec.Hard, fact{key: []string{"hard"}, hard: true}, fs)
	g.flatten(spec.Soft, fact{key: []string{"soft"}}, fs)
	for _, path := range g.Declared() {
		f := g.byPath[path]
		g.facts = append(g.facts, f)
		key := words.PathKey(path)
		if _, shared := g.byKey[key]; shared {
			g.byKey[key] = nil
		} else {
			g.byKey[key] = f
		}
		for _, parent := range parents(path) {
			if g.byPath[parent] != nil {
				fs.add(f.key, "%s is already declared as a whole: list this under its fields", parent)
			}
		}
	}
}

func (g *Gate) flatten(fields map[string]Field, parent fact, fs *faults) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		f := fact{Field: fields[name], path: parent.path + name, key: under(parent.key, name), hard: parent.hard, when: parent.when}
		if f.When != "" {
			f.when = append(slices.Clone(f.when), &condition{text: f.When, key: under(f.key, "when")})
		}
		switch {
		case f.Default != nil && len(f.Fields) > 0:
			fs.add(under(f.key, "default"), "give each member of the object its own default")
		case f.Default != nil && f.hard && (parent.path == "" || f.When != ""):
			fs.add(under(f.key, "default"), "a hard field has no default: move it under soft")
		case strings.HasPrefix(f.path, evidencePrefix):
			fs.add(f.key, "evidence is not a fact: require it under gate.evidence")
		case g.byPath[f.path] != nil:
			fs.add(f.key, "%s is declared twice", f.path)
		case len(f.Fields) > 0:
			f.path, f.key = f.path+".", under(f.key, "fields")
			g.flatten(f.Fields, f, fs)
		default:
			g.byPath[f.path] = &f
		}
	}
}

// parents lists the objects around a path: a and a.b for a.b.c.
func parents(path string) []string {
	var found []string
	for i, r := range path {
		if r == '.' {
			found = append(found, path[:i])
		}
	}
	return found
}

// factsAt lists the declared facts at or under a path.
func (g *Gate) factsAt(path string) []string {
	var found []string
	for _, f := range g.facts {
		if f.path == path || strings.HasPrefix(f.path, path+".") {
			found = append(found, f.path)
		}
	}
	return found
}

func (g *Gate) compileDerived(spec Spec, fs *faults) {
	done := map[string]bool{}
	var visit func(name string, trail []string)
	visit = func(name string, trail []string) {
		key := []string{"derived", name}
		if i := slices.Index(trail, name); i >= 0 {
			fs.add(key, "it depends on itself: %s", strings.Join(under(trail[i:], name), " -> "))
			return
		}
		if done[name] {
			return
		}
		done[name] = true
		if !isVariable(name) || strings.Contains(name, ".") || len(g.factsAt(name)) > 0 {
			fs.add(key, "choose another name: it must be ASCII letters, digits and _, and not that of a fact or a built-in")
			return
		}
		before := len(*fs)
		for _, used := range g.namesIn(spec.Derived[name]) {
			if _, ok := spec.Derived[used]; ok {
				visit(used, under(trail, name))
				if len(*fs) > before || g.derivation(used) == nil {
					return
				}
			}
		}
		if err := g.derive(name, spec.Derived[name]); err != nil {
			fs.add(key, "%v", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Derived)) {
		visit(name, nil)
	}
}

func (g *Gate) derive(name, text string) error {
	e, err := g.compile(text)
	if err != nil {
		return err
	}
	env, err := g.env.Extend(cel.Variable(name, e.result))
	if err != nil {
		return err
	}
	g.env, g.derived = env, append(g.derived, derivation{e, name})
	return nil
}

func (g *Gate) derivation(name string) *expression {
	if i := slices.IndexFunc(g.derived, func(d derivation) bool { return d.name == name }); i >= 0 {
		return g.derived[i].expression
	}
	return nil
}

func (g *Gate) compileChecks(spec Spec, fs *faults) {
	compile := func(text string, key ...string) *expression {
		e, err := g.compileCondition(text)
		if err != nil {
			fs.add(key, "%v", err)
			return &expression{}
		}
		return e
	}
	for _, f := range g.facts {
		for _, c := range f.when {
			if c.expression == nil {
				c.expression = compile(c.text, c.key...)
			}
		}
	}
	for i, declared := range spec.Evidence {
		n, at := need{Need: declared}, strconv.Itoa(i)
		if trim(n.ID) == "" {
			fs.add([]string{"evidence", at, "id"}, "the evidence needs an id")
		}
		if n.When != "" {
			n.when = compile(n.When, "evidence", at, "when")
		}
		g.needs = append(g.needs, n)
	}
	for i, declared := range spec.Rules {
		r := rule{expression: compile(declared.Check, "rules", strconv.Itoa(i), "check")}
		r.message = cmp.Or(declared.Message, "the case breaks the rule "+r.text)
		for j, name := range declared.Fields {
			paths := g.inputsOf(name)
			if len(paths) == 0 && !strings.HasPrefix(name, evidencePrefix) && !slices.Contains(r.reads, name) {
				fs.add([]string{"rules", strconv.Itoa(i), "fields", strconv.Itoa(j)},
					"%q is neither a declared fact nor evidence.ID%s", name, suggest(name, g.Declared()))
			}
			if len(paths) == 0 {
				paths = []string{name}
			}
			r.fields = append(r.fields, paths...)
		}
		if len(r.fields) == 0 {
			r.fields = r.reads
		}
		g.rules = append(g.rules, r)
	}
}

// inputsOf lists the declared facts behind a variable, looking through derived values.
func (g *Gate) inputsOf(name string) []string {
	if e := g.derivation(name); e != nil {
		return e.reads
	}
	return g.factsAt(name)
}
