package draft

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/gate"
)

const mostFaultsShown = 8

func compact(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It is only given JSON's values.
	return strings.TrimSpace(out.String())
}

// oneLine keeps a model's or a case's text from passing for a line of a prompt, of the YAML or of the notes.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }), " ")
}

// section is "" if it has no lines.
func section(title string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return title + "\n" + strings.Join(each(lines, oneLine), "\n") + "\n"
}

func quoted(title string, clauses []*clause) string {
	return section(title, each(clauses, func(c *clause) string { return compact(c.id) + ": " + compact(c.text) }))
}

func (d *drafter) decision() string { return "The decision: " + compact(d.outline) + "\n" }

// context is the whole of a short policy. Of a long one it is the clauses that shape others, as far as they fit.
func (d *drafter) context() []*clause {
	parts := inGroups(slices.Concat(d.groups...), mostClauses, d.room)
	if len(parts) > 1 {
		parts = inGroups(where(d.clauses, func(c *clause) bool { return c.Kind == kindTerm }), mostClauses, d.room)
	}
	return append(parts, nil)[0]
}

// question puts what is the same for every group first, for prefix caches.
func (d *drafter) question(v *version, p part, asked []*clause, faults []string) question {
	shown := ids(asked)
	for _, c := range d.context() {
		if !slices.Contains(shown, c.id) {
			shown = append(shown, c.id)
		}
	}
	outcomes := append(d.outcomes(), discretion)
	q := question{step: p.step, shape: shape{
		among:   map[string][]string{"outcome": outcomes, "type": {"bool", "number", "money", "date", "enum", "string"}},
		offered: map[string][]string{"clauses": shown, "clause": ids(asked)},
		members: map[string][]string{"outputs": d.outputs()},
		most:    map[string]int{"clauses": 4, "exhibits": 2, "left": len(asked), "rules": 3 * len(asked), "tests": 2 * len(asked), "given": 16},
	}}
	// A part that is written again is not told that its own terms are known.
	others := v.clone()
	var earlier any = testsReply{v.tests[p.group]}
	var written string
	switch p.step {
	case stepTerms:
		earlier = v.terms[p.group]
		delete(others.terms, p.group)
	case stepRules:
		earlier, written = v.written(p.group), d.listRules("The rules that are written already:", v.rulesBut(p.group))
	}
	if answers := compact(others.terms); answers != d.listed.answers {
		d.listed.answers, d.listed.text = answers, d.listTerms(d.declare(others))
	}
	q.blocks = []string{d.decision() + quoted("The policy, for reference:", d.context()), d.listed.text + written, quoted("You are asked about:", asked)}
	if len(faults) > 0 && v.unanswered[p] == "" {
		q.blocks = append(q.blocks, "Your earlier reply: "+compact(earlier)+"\n"+
			section("Code found these faults in it. Give the whole reply again, with them mended and the rest as it was:", faults[:min(len(faults), mostFaultsShown)]))
	}
	return q
}

func (d *drafter) listTerms(b *built) string {
	typeOf := func(f gate.Field) string {
		if f.Type == "enum" {
			return "one of " + strings.Join(f.Values, ", ")
		}
		return f.Type
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(b.facts)) {
		f, absence := b.facts[name], ""
		if f.Default != nil {
			absence = fmt.Sprint(", default ", f.Default)
		} else if _, sampled := d.sample.facts[name]; sampled && !d.sample.always[name] {
			absence = ", may be absent"
		}
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s (fact, %s%s): %s", reference(name), typeOf(f), absence, f.Description), ": "))
	}
	for _, name := range slices.Sorted(maps.Keys(b.spec.Findings)) {
		f := b.spec.Findings[name]
		lines = append(lines, fmt.Sprintf("%s (finding, %s; when unproven, %v): %s", name, typeOf(f.Field), cmp.Or(f.Unproven, any("a person looks")), f.Ask))
	}
	for _, name := range slices.Sorted(maps.Keys(b.derived)) {
		lines = append(lines, name+" (computed, may be given) = "+b.derived[name])
	}
	for _, name := range slices.Sorted(maps.Keys(b.spec.Let)) {
		lines = append(lines, name+" (computed) = "+b.spec.Let[name])
	}
	if len(d.sample.exhibits) > 0 {
		lines = append(lines, "The exhibits that cases have: "+strings.Join(d.sample.exhibits, ", "))
	}
	return section("The known terms:", lines)
}

// listRules shows the latest rules that fit, under their numbers.
func (d *drafter) listRules(title string, rules []placed) string {
	var lines []string
	for i, room := len(rules)-1, d.room; i >= 0 && room > 0; i-- {
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, rules[i].describe()))
		room -= words.Tokens(lines[len(lines)-1])
	}
	slices.Reverse(lines)
	return section(title, lines)
}

func (r rule) describe() string {
	gives := r.Outcome
	if len(r.Outputs) > 0 && r.Outcome != discretion {
		gives += " " + compact(r.Outputs)
	}
	return fmt.Sprintf("when %s, %s (clause %s)", cmp.Or(r.When, "true"), gives, strings.Join(r.Clauses, ", "))
}
