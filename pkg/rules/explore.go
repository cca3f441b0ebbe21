package rules

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/gavel/gavel/pkg/gate"
)

// An exploration tries every answer that an unsettled finding could have, as far as the rules read it.
// If all the ways end alike, nothing need be asked. Otherwise they show what matters.

// mostWays bounds an exploration. Beyond it, whatever a rule reads is taken to matter.
const mostWays = 512

// mostMoneyPlaces allows for unit prices. More is a quotient that nobody rounded.
const mostMoneyPlaces = 6

// choice is one answer that a name could have.
type choice struct {
	answer string
	value  ref.Val
	odds   float64
}

// fork is a place where the ways part: at a name's answer or, where that cannot be listed, at whether an expression holds.
type fork struct {
	name, answer string
	// lacks is set at an expression, and lists what it reads that has no value.
	lacks []string
}

// ending is where the rules come to.
type ending struct {
	// rule counts from 1, and is 0 when none holds.
	rule    int
	outcome string
	outputs map[string]any
	then    string
	hold    string
	// broken says that the hold is for a condition which cannot be evaluated.
	broken bool
	// unknown is set in place of the outputs that could not be computed yet.
	unknown string
}

// key is equal for endings that make no difference to the parties.
func (e ending) key() string {
	if e.hold != "" {
		return "hold"
	}
	return strings.Join([]string{e.outcome, answerOf(e.outputs), e.then, e.unknown}, "\x00")
}

type way struct {
	forks []fork
	odds  float64
	ending
}

func (w way) via(f fork, odds float64) way {
	return way{forks: append(slices.Clip(w.forks), f), odds: w.odds * odds}
}

func (w way) passed(name string) bool {
	return slices.ContainsFunc(w.forks, func(f fork) bool { return f.name == name })
}

type exploration struct {
	*Program
	// open maps each unsettled name to its choices, which are nil if they cannot be listed.
	open map[string][]choice
	// reads lists what an expression depends on, and absent reports a name that has no value and is not open.
	reads  func(*gate.Expression) []string
	absent func(name string, variables map[string]any) bool
	most   int
	ways   []way
}

func (x *exploration) run(variables map[string]any) []way {
	variables = maps.Clone(variables)
	for name := range x.open {
		variables[name] = types.NewUnknown(0, types.NewAttributeTrail(name))
	}
	x.from(0, way{odds: 1}, x.scope(variables))
	return x.ways
}

// scope adds the tables, and the named values, each computed when it is first read.
func (p *Program) scope(variables map[string]any) map[string]any {
	for name, t := range p.tables {
		variables[name] = t.root()
	}
	for name, e := range p.lets {
		var kept ref.Val
		variables[name] = func() ref.Val {
			if kept == nil {
				var err error
				if kept, err = e.Evaluate(variables); err != nil {
					kept = types.WrapErr(err)
				}
			}
			return kept
		}
	}
	return variables
}

func (x *exploration) end(w way, e ending) {
	w.ending = e
	x.ways = append(x.ways, w)
}

// from follows the rules from an index on.
func (x *exploration) from(i int, w way, variables map[string]any) {
	for ; i < len(x.rules); i++ {
		when := x.rules[i].when
		if when == nil {
			x.conclude(i, w, variables)
			return
		}
		value, lacks, err := x.evaluate(when, w, variables, func(w way, variables map[string]any) { x.from(i, w, variables) })
		switch {
		case errors.Is(err, errForked):
		case err != nil:
			x.end(w, ending{rule: i + 1, broken: true, hold: fmt.Sprintf("rule %d cannot be applied: %v", i+1, err)})
		case lacks != nil:
			name := fmt.Sprint("rule ", i+1)
			x.conclude(i, w.via(fork{name, "true", lacks}, 0.5), variables)
			x.from(i+1, w.via(fork{name, "false", lacks}, 0.5), variables)
		case value == types.False:
			continue
		case value == types.True:
			x.conclude(i, w, variables)
		default:
			x.end(w, ending{rule: i + 1, broken: true, hold: fmt.Sprintf("rule %d cannot be applied: it gives neither true nor false", i+1)})
		}
		return
	}
	x.end(w, ending{hold: "no rule holds"})
}

var errForked = errors.New("the way has forked")

// evaluate gives an expression's value, or what it lacks. If it turns on a name whose
// answers can be listed, it calls again with each of them and returns errForked.
func (x *exploration) evaluate(e *gate.Expression, w way, variables map[string]any, again func(way, map[string]any)) (value ref.Val, lacks []string, err error) {
	if value, err = e.Evaluate(variables); err == nil && !types.IsUnknown(value) {
		return value, nil, nil
	}
	for _, name := range x.reads(e) {
		choices, open := x.open[name]
		switch {
		case open && !w.passed(name) && choices != nil && len(x.ways) < x.most:
			for _, c := range choices {
				given := maps.Clone(variables)
				given[name] = c.value
				again(w.via(fork{name: name, answer: c.answer}, c.odds), x.scope(given))
			}
			return nil, nil, errForked
		case open && !w.passed(name), errors.Is(err, gate.ErrAbsent) && x.absent(name, variables):
			lacks = append(lacks, name)
		}
	}
	if lacks != nil {
		return nil, lacks, nil
	}
	return nil, nil, cmp.Or(err, gate.ErrAbsent)
}

// conclude works out the ending of a rule that holds.
func (x *exploration) conclude(i int, w way, variables map[string]any) {
	r := x.rules[i]
	end := ending{rule: i + 1, outcome: r.Outcome, then: r.Then}
	if r.Then == Review {
		end.then, end.hold = "", strings.TrimSuffix(fmt.Sprintf("%s leaves the case to a person: %s", r.title(i+1), r.Reason), ": ")
	}
	if r.Then != "" || len(x.frame.Outputs) == 0 {
		x.end(w, end)
		return
	}
	end.outputs = map[string]any{}
	for _, name := range sortedKeys(x.frame.Outputs) {
		var result any
		var err error
		if e := r.outputs[name]; e != nil {
			value, lacks, failure := x.evaluate(e, w, variables, func(w way, variables map[string]any) { x.conclude(i, w, variables) })
			switch err = failure; {
			case errors.Is(err, errForked):
				return
			case lacks != nil:
				// Two ways that differ only here stand for all the values that it could have.
				for _, side := range []string{"one", "another"} {
					end.outputs, end.unknown = nil, fmt.Sprint(i, side)
					x.end(w.via(fork{fmt.Sprint("outputs ", i+1), side, lacks}, 0.5), end)
				}
				return
			case err == nil:
				result, err = gate.Plain(value)
			}
		}
		if err == nil {
			end.outputs[name], err = x.frame.Outputs[name].Parse(result)
		}
		if _, fraction, _ := strings.Cut(fmt.Sprint(end.outputs[name]), "."); x.frame.Outputs[name].Type == "money" && len(fraction) > mostMoneyPlaces {
			err = fmt.Errorf("%v cannot be paid: say how to round it, as in round(x, 2)", end.outputs[name])
		}
		if err != nil {
			x.end(w, ending{rule: i + 1, hold: fmt.Sprintf("rule %d holds, but its %s cannot be computed: %v", i+1, name, err)})
			return
		}
	}
	x.end(w, end)
}

// deciding lists the forks whose answer alone can change the ending, in the order in which the rules meet them.
func deciding(ways []way) (forks []fork) {
	keys := make([]string, len(ways))
	for i, w := range ways {
		keys[i] = w.key()
	}
	matters := map[string]bool{}
	for i, a := range ways {
		for j, b := range ways[:i] {
			if keys[i] != keys[j] {
				matters[onlyDifference(a, b)] = true
			}
		}
	}
	for _, w := range ways {
		for _, f := range w.forks {
			if matters[f.name] && !slices.ContainsFunc(forks, func(have fork) bool { return have.name == f.name && slices.Equal(have.lacks, f.lacks) }) {
				forks = append(forks, f)
			}
		}
	}
	return forks
}

// onlyDifference names the one fork that two ways take differently, or is "" if there are more.
func onlyDifference(a, b way) (name string) {
	for _, f := range a.forks {
		if slices.ContainsFunc(b.forks, func(g fork) bool { return g.name == f.name && g.answer != f.answer }) {
			if name != "" {
				return ""
			}
			name = f.name
		}
	}
	return name
}
