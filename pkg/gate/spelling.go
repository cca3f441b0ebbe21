package gate

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

// spelling is a case's facts, matched with the declared ones.
type spelling struct {
	// given has each declared fact under its declared name, unless it has rivals.
	given map[string]any
	// rivals holds, by a declared path, two spellings with different values.
	rivals map[string][]string
	// strays are the paths of the undeclared facts that have a value.
	strays []string
}

// member is one key of an object among the facts.
type member struct {
	owner     map[string]any
	key, path string
}

func (m member) value() any { return m.owner[m.key] }

// walk visits the members of an object in order, and those within each one for which visit is true.
func walk(object map[string]any, prefix string, visit func(member) bool) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if visit(member{object, key, prefix + key}) {
			inner, _ := object[key].(map[string]any)
			walk(inner, prefix+key+".", visit)
		}
	}
}

// unpack turns a member that is an object in JSON text into that object.
func (m member) unpack() {
	if inner := asObject(m.value()); inner != nil {
		m.owner[m.key] = inner
	}
}

func (g *Gate) respell(facts map[string]any) spelling {
	s := spelling{given: asObject(plain(facts)), rivals: map[string][]string{}}
	found := map[*fact][]member{}
	walk(s.given, "", func(m member) bool {
		f := g.byPath[m.path]
		if f == nil {
			f = g.byKey[words.PathKey(m.path)]
		}
		if f != nil {
			found[f] = append(found[f], m)
			return false
		}
		if cell, ok := m.value().(string); ok && strings.HasPrefix(trim(cell), "{") && g.declaresWithin(m.path) {
			// With a key given twice it stays text, and is refused as no object.
			if _, err := (ledger.Written{}).With("it", cell); err == nil {
				m.unpack()
			}
		}
		if !isMissing(m.value()) {
			s.strays = append(s.strays, m.path)
		}
		return true
	})
	for f, members := range found {
		filled := slices.DeleteFunc(slices.Clone(members), func(m member) bool { return f.leftEmpty(m.value()) })
		if len(filled) == 0 {
			continue
		}
		value := filled[0].value()
		if i := slices.IndexFunc(filled[1:], func(m member) bool { return !g.locale.same(f.Field, value, m.value()) }); i >= 0 {
			s.rivals[f.path] = []string{filled[0].path, filled[i+1].path}
		} else if len(members) > 1 || members[0].path != f.path {
			for _, m := range members {
				delete(m.owner, m.key)
			}
			s.given[f.path] = value
		}
	}
	return s
}

func (g *Gate) declaresWithin(path string) bool {
	return slices.ContainsFunc(g.facts, func(f *fact) bool { return words.Under(f.path, path) })
}

// same reports whether two values of a field say the same, in the same currency.
func (l locale) same(f Field, a, b any) bool {
	var signs []string
	l.sawCurrency = func(sign string) { signs = append(signs, sign) }
	first, errA := l.parse(f, a)
	second, errB := l.parse(f, b)
	return reflect.DeepEqual(a, b) || errA == nil && errB == nil && reflect.DeepEqual(first, second) && len(slices.Compact(signs)) < 2
}

// slipFor returns an undeclared fact whose name is nearly a declared path, or "".
func (in *inspection) slipFor(path string) string {
	for _, stray := range in.strays {
		if words.NearMiss(stray, path) && !in.knows(stray) && !in.fromStage(path) {
			return stray
		}
	}
	return ""
}

// Respell returns a case as roles are to see it: its facts and exhibits under their declared
// names, and without the exhibits that say nothing. It leaves c as it was.
func (g *Gate) Respell(c ledger.Case) ledger.Case {
	walk(c.Facts, "", func(m member) bool {
		if cell, ok := m.value().(string); ok && !reflect.DeepEqual(fromCell(cell), cell) {
			c.Written, _ = c.Written.With("facts."+m.path, cell) // Check reports a key that is given twice.
		}
		return true
	})
	if len(c.Facts) > 0 {
		c.Facts = g.respell(c.Facts).given
	}
	c.Evidence = slices.DeleteFunc(slices.Clone(c.Evidence), func(item ledger.Evidence) bool { return saysNothing(item.Text) })
	for _, id := range g.Exhibits() {
		if same := exhibitsNamed(c, id); len(same) == 1 && !slices.Contains(g.Exhibits(), c.Evidence[same[0]].ID) {
			c.Evidence[same[0]].ID = id
		}
	}
	return c
}

// Exhibits lists the ids of the exhibits that the gate names.
func (g *Gate) Exhibits() (ids []string) {
	for _, n := range g.needs {
		ids = append(ids, n.ID)
	}
	for _, name := range g.setting.Names {
		if id, ok := strings.CutPrefix(name, evidencePrefix); ok {
			ids = append(ids, id)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

func exhibitsNamed(c ledger.Case, id string) (indexes []int) {
	key := words.NameKey(id)
	for i, item := range c.Evidence {
		if words.NameKey(item.ID) == key && !saysNothing(item.Text) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// checkExhibits blocks a case in which two spellings, neither the playbook's, could each be the exhibit that it names.
func (in *inspection) checkExhibits(c ledger.Case) {
	for _, id := range in.Exhibits() {
		same := exhibitsNamed(c, id)
		if len(same) > 1 && !slices.ContainsFunc(same, func(i int) bool { return c.Evidence[i].ID == id }) {
			in.demand(evidencePrefix+id, "%s is given as both %s and %s: give it as %s", evidencePrefix+id, quote(c.Evidence[same[0]].ID), quote(c.Evidence[same[1]].ID), id)
		}
	}
}

// Given returns a fact as the case gives it, under any spelling, or nil if that counts as missing.
func Given(c ledger.Case, path string) any { return firstSpelling(asObject(plain(c.Facts)), path) }

func firstSpelling(facts map[string]any, path string) (value any) {
	key := words.PathKey(path)
	walk(facts, "", func(m member) bool {
		own := words.PathKey(m.path)
		if own != key {
			within := strings.HasPrefix(key, own)
			if within && words.Under(path, m.path) {
				m.unpack()
			}
			return within
		}
		text, isText := m.value().(string)
		empty := isMissing(m.value()) || isText && (saysNothing(text) || zeroDate.MatchString(text))
		if !empty && (value == nil || m.path == path) {
			value = m.value()
		}
		return false
	})
	return value
}

// lookUp finds a respelt fact in nested objects or under its whole path.
func lookUp(facts map[string]any, path string) (any, error) {
	if value := facts[path]; !isMissing(value) {
		return value, nil
	}
	var err error
	for _, parent := range parents(path) {
		if isMissing(facts[parent]) {
			continue
		}
		inner, isObject := facts[parent].(map[string]any)
		if !isObject {
			err = fmt.Errorf("%s must be an object, with each key once", parent)
			continue
		}
		var value any
		if value, err = lookUp(inner, path[len(parent)+1:]); !isMissing(value) {
			return value, nil
		}
	}
	return nil, err
}

// findRespelt finds an undeclared member under another spelling. Two that differ are an error.
func (o *object) findRespelt(name string) (found ref.Val, _ bool) {
	for key, value := range o.members {
		switch {
		case !words.SameName(textOf(key), name):
		case found != nil && found.Equal(value) != types.True:
			return types.NewErr("%s is given under two spellings, with different values", quote(name)), true
		default:
			found = value
		}
	}
	return found, found != nil
}
