package gate

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // The binary may run where there are no zone files.

	"golang.org/x/text/currency"

	"github.com/gavel/gavel/internal/text/words"
)

// Setting is what the rest of a playbook tells its gates.
type Setting struct {
	// Currency is an ISO 4217 code, and Timezone an IANA name. Either may be empty.
	Currency, Timezone string
	// Mask lists what no model or message may show, and Show the derived values that are exempt.
	Mask, Show []string
	// Names are the facts and "evidence.ID" items that the playbook knows, here or elsewhere.
	Names []string
	// Stages are the names of a pipeline's stages. No spelling of a case's own fact may pass for their output.
	Stages []string
}

// Configure must come before the gate's first use. The error joins a *SpecError for each fault.
func (g *Gate) Configure(s Setting) error {
	var fs faults
	if _, err := currency.ParseISO(s.Currency); err != nil && s.Currency != "" {
		fs.add([]string{"currency"}, "it must be an ISO 4217 code, such as EUR")
	}
	zone, err := time.LoadLocation(s.Timezone)
	// Local would differ from one worker to the next.
	if err != nil || s.Timezone == "Local" {
		fs.add([]string{"timezone"}, "it must be an IANA name, such as Europe/Berlin or UTC")
	}
	g.setting, g.locale.currency, g.locale.zone, g.hidden = s, strings.ToUpper(s.Currency), zone, nil
	maps.DeleteFunc(g.byKey, func(_ string, f *fact) bool { return f != nil && g.fromStage(f.path) })
	for _, d := range g.derived {
		if g.readsMasked(d.expression) && !slices.Contains(s.Show, d.name) {
			g.hidden = append(g.hidden, d.name)
		}
	}
	return errors.Join(fs...)
}

func (g *Gate) fromStage(path string) bool {
	head, _, _ := strings.Cut(path, ".")
	return slices.Contains(g.setting.Stages, head)
}

// Hidden lists the derived values that would give a masked fact away.
func (g *Gate) Hidden() []string { return g.hidden }

// touchesMask reports whether a fact is masked, in whole or in part.
func (g *Gate) touchesMask(path string) bool {
	return slices.Contains(g.hidden, path) ||
		slices.ContainsFunc(g.setting.Mask, func(masked string) bool { return words.Under(path, masked) || words.Under(masked, path) })
}

func (g *Gate) readsMasked(e *expression) bool {
	return slices.ContainsFunc(references(e.tree), func(path string) bool {
		return path == "facts" && len(g.setting.Mask) > 0 || path != "evidence" && g.touchesMask(strings.TrimPrefix(path, "facts."))
	})
}

// discreet withholds the cause of an expression's failure, if that could quote a masked value.
func (g *Gate) discreet(e *expression, err error) error {
	if err != nil && g.readsMasked(e) {
		return errors.New("it reads a masked value, so the cause is not shown")
	}
	return err
}

// Undeclared lists the facts that expressions read through facts alone, the prepared conditions among them.
func (g *Gate) Undeclared() []string {
	var paths []string
	add := func(e *expression) {
		if e != nil {
			paths = append(paths, e.reads...)
		}
	}
	for _, f := range g.facts {
		for _, c := range f.when {
			add(c.expression)
		}
	}
	for _, d := range g.derived {
		add(d.expression)
	}
	for _, n := range g.needs {
		add(n.when)
	}
	for _, r := range g.rules {
		add(r.expression)
	}
	for _, kept := range g.conditions.Range {
		e, _ := kept.(*expression)
		add(e)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return g.byPath[path] != nil })
}

func (g *Gate) knows(path string) bool {
	return slices.ContainsFunc(g.setting.Names, func(name string) bool { return words.Under(name, path) })
}

// Slips lists a case's undeclared facts whose names are nearly one that is masked.
func (g *Gate) Slips(facts map[string]any) (paths []string) {
	if len(g.setting.Mask) == 0 {
		return nil
	}
	return slices.DeleteFunc(g.respell(facts).strays, func(path string) bool {
		return g.knows(path) || !slices.ContainsFunc(g.setting.Mask, func(masked string) bool { return words.NearMiss(path, masked) })
	})
}
