package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/gavel/gavel/pkg/ledger"
)

// ErrAbsent is the error of an expression that needs a value which is not there.
var ErrAbsent = errors.New("the value is absent")

// scope holds the variables of one case's expressions.
type scope map[string]any

// newScope lays the declared facts' values over the case's own facts.
func (g *Gate) newScope(c ledger.Case, facts, values map[string]any, submitted time.Time) scope {
	root := newObject(facts)
	s := scope{
		"facts": root, "today": g.locale.local(submitted).Format(time.DateOnly),
		"tags": newLabels(c.Tags), "evidence": newLabels(evidenceIDs(c)),
	}
	for _, f := range g.facts {
		value := Absent()
		if v, ok := values[f.path]; ok {
			value = Variable(v)
		}
		root.put(f.path, value)
	}
	for _, f := range g.facts {
		for _, path := range append(parents(f.path), f.path) {
			if isVariable(path) {
				s[path] = root.at(path)
			}
		}
	}
	return s
}

func evidenceIDs(c ledger.Case) []string {
	ids := []string{}
	for _, item := range c.Evidence {
		if !saysNothing(item.Text) {
			ids = append(ids, item.ID)
		}
	}
	return ids
}

// Absent is the variable of a value that is not there. It is new each time, since CEL writes a position into an error.
func Absent() ref.Val { return types.WrapErr(ErrAbsent) }

// object is a CEL map that tells a declared member with no value from an
// unknown one, and is walked in the same order every time.
type object struct {
	traits.Mapper
	members  map[ref.Val]ref.Val
	declared map[ref.Val]*object
}

func newObject(members map[string]any) *object {
	o := &object{members: map[ref.Val]ref.Val{}, declared: map[ref.Val]*object{}}
	for name, member := range members {
		if member != nil {
			o.members[types.String(name)] = Variable(member)
		}
	}
	return o.refreshed()
}

// refreshed rebuilds the CEL map, which counts its members only once.
func (o *object) refreshed() *object {
	o.Mapper = types.NewRefValMap(types.DefaultTypeAdapter, o.members)
	return o
}

// put sets a declared fact. An object with no members left counts as absent.
func (o *object) put(path string, value ref.Val) {
	name, rest, nested := strings.Cut(path, ".")
	key := types.String(name)
	inner := o.declared[key]
	if nested {
		if inner == nil {
			if inner, _ = o.members[key].(*object); inner == nil {
				inner = newObject(nil)
			}
		}
		inner.put(rest, value)
		if value = inner; len(inner.members) == 0 {
			value = Absent()
		}
	}
	o.declared[key], o.members[key] = inner, value
	if types.IsError(value) {
		delete(o.members, key)
	}
	// A table may have given the same fact under its whole path.
	if nested {
		delete(o.members, types.String(path))
	}
	o.refreshed()
}

func (o *object) at(path string) ref.Val {
	name, rest, nested := strings.Cut(path, ".")
	if nested {
		return o.declared[types.String(name)].at(rest)
	}
	return o.Get(types.String(name))
}

// Find implements traits.Mapper.
func (o *object) Find(key ref.Val) (ref.Val, bool) {
	name, ok := key.(types.String)
	if !ok {
		return nil, false
	}
	if value, ok := o.members[name]; ok {
		return value, true
	}
	if _, ok := o.declared[name]; ok {
		return Absent(), false
	}
	if head, rest, nested := strings.Cut(string(name), "."); nested && o.declared[types.String(head)] != nil {
		return o.declared[types.String(head)].Find(types.String(rest))
	}
	return o.findRespelt(string(name))
}

// Get implements traits.Indexer.
func (o *object) Get(key ref.Val) ref.Val {
	if value, _ := o.Find(key); value != nil {
		return value
	}
	return types.NewErr("no such key: %v", key)
}

// Iterator implements traits.Iterable.
func (o *object) Iterator() traits.Iterator {
	keys := slices.SortedFunc(maps.Keys(o.members), func(a, b ref.Val) int { return strings.Compare(textOf(a), textOf(b)) })
	return types.NewRefValList(types.DefaultTypeAdapter, keys).Iterator()
}

// Variable turns a parsed value into one for expressions.
func Variable(v any) ref.Val {
	switch v := v.(type) {
	case json.Number:
		f, err := v.Float64()
		if err != nil {
			return types.NewErr("the number %s is out of range", quote(v.String()))
		}
		return types.Double(f)
	case map[string]any:
		return newObject(v)
	case []any:
		items := make([]ref.Val, len(v))
		for i, item := range v {
			items[i] = Variable(item)
		}
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	}
	return types.DefaultTypeAdapter.NativeToValue(v)
}

// fromCEL makes a result ready for JSON, and takes its rough size from room.
func fromCEL(v ref.Val, room *int) (any, error) {
	if *room -= 4 + len(textOf(v)); *room < 0 {
		return nil, fmt.Errorf("the derived values are over %d bytes", maxDerivedBytes)
	}
	switch v := v.(type) {
	case types.Bool, types.String:
		return v.Value(), nil
	case types.Null:
		return nil, nil
	case types.Double:
		if n, ok := toDecimal(v); ok {
			if n, ok = toDecimal(toDouble(n)); ok {
				return json.Number(n.String()), nil
			}
		}
		return nil, errors.New("the number is out of range")
	case traits.Lister:
		items := []any{}
		for it := v.Iterator(); it.HasNext() == types.True; {
			item, err := fromCEL(it.Next(), room)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		return items, nil
	case traits.Mapper:
		members := map[string]any{}
		for it := v.Iterator(); it.HasNext() == types.True; {
			key := it.Next()
			*room -= len(textOf(key))
			member, err := fromCEL(v.Get(key), room)
			if err != nil {
				return nil, err
			}
			members[fmt.Sprint(key.Value())] = member
		}
		return members, nil
	}
	return nil, fmt.Errorf("a fact cannot be of type %s", v.Type().TypeName())
}

func (s scope) evaluate(e *expression) (ref.Val, error) {
	value, _, err := e.program.Eval(s.speltFor(e))
	switch {
	case err == nil, errors.Is(err, ErrAbsent):
		return value, err
	case errors.As(err, new(notThere)):
		return nil, notThere{errors.New(shorten(err.Error(), 200))}
	case strings.HasPrefix(err.Error(), "no such key"):
		return nil, fmt.Errorf("%s (declare the fact, or test for it with has)", shorten(err.Error(), 200))
	case strings.HasPrefix(err.Error(), "no such overload"):
		return nil, errors.New("a value has the wrong type (declare the fact, so that it is converted)")
	}
	return nil, errors.New(shorten(err.Error(), 200))
}

func (s scope) test(e *expression) (bool, error) {
	value, err := s.evaluate(e)
	if err != nil {
		return false, err
	}
	holds, ok := value.(types.Bool)
	if !ok {
		return false, errors.New("it gives neither true nor false")
	}
	return bool(holds), nil
}
