package draft

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/rules"
)

// The YAML is laid out by hand, since it is for an author to edit: an entry a line, each with its clause beside it.

var (
	isPlain   = regexp.MustCompile(`^[A-Za-z_]([\w .]*\w)?$`).MatchString
	isKeyword = regexp.MustCompile(`(?i)^(null|true|false|yes|no|on|off|y|n)$`).MatchString
)

// pair is a key and its value, where their order matters. One with no value is left out.
type pair struct {
	key   string
	value any
}

// flow writes a value on one line, or gives "" for an empty one.
func flow(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		if v = oneLine(v); v == "" || isPlain(v) && !isKeyword(v) {
			return v
		} else if strings.Contains(v, "'") {
			return compact(v)
		}
		return "'" + v + "'"
	case []string:
		return enclose("[%s]", each(v, func(item string) string { return flow(item) }))
	case [][]string:
		return enclose("[%s]", each(v, func(rank []string) string { return flow(rank) }))
	case map[string]string:
		return flow(each(slices.Sorted(maps.Keys(v)), func(key string) pair { return pair{key, v[key]} }))
	case map[string]any:
		return flow(each(slices.Sorted(maps.Keys(v)), func(key string) pair { return pair{key, v[key]} }))
	case []pair:
		return enclose("{%s}", entries(v))
	case bool, float64, json.Number:
		return fmt.Sprint(v)
	}
	return compact(value)
}

func enclose(format string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return fmt.Sprintf(format, strings.Join(items, ", "))
}

func entries(pairs []pair) (lines []string) {
	for _, p := range pairs {
		if value := flow(p.value); value != "" {
			lines = append(lines, flow(p.key)+": "+value)
		}
	}
	return lines
}

// block puts lines under a key, or is empty if there are none.
func block(key string, lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	return append([]string{key + ":"}, each(lines, func(line string) string { return "  " + line })...)
}

func beside(line string, clauses []string) string {
	if len(clauses) == 0 {
		return line
	}
	return line + "  # clause " + oneLine(strings.Join(clauses, ", "))
}

// used lists the terms that the rules read, through computed values too. The others are not written.
func (b *built) used() map[string]bool {
	used := map[string]bool{}
	var read func(expression string)
	read = func(expression string) {
		for _, name := range b.gate.Language().NamesIn(expression) {
			if !used[name] {
				used[name] = true
				read(b.derived[name] + b.spec.Let[name])
			}
		}
		for name := range b.facts {
			parent, _, _ := strings.Cut(name, ".")
			used[name] = used[name] || used[parent] || used["facts"] && strings.Contains(expression, name)
		}
	}
	for _, r := range b.spec.Rules {
		read(r.When)
		for _, expression := range r.Outputs {
			read(expression)
		}
	}
	for name, f := range b.spec.Findings {
		for fact := range b.facts {
			used[fact] = used[fact] || used[name] && strings.Contains(f.Ask, "{"+fact+"}")
		}
	}
	return used
}

func (b *built) yaml() []byte {
	var outputs []pair
	for _, o := range b.outline.Outputs {
		outputs = append(outputs, pair{o.Name, []pair{{"type", o.Type}, {"description", o.Meaning}}})
	}
	outcomes := []string{"outcomes: " + flow(b.outcomes())}
	if !slices.ContainsFunc(b.outline.Outcomes, func(o named) bool { return oneLine(o.Meaning) == "" }) {
		outcomes = block("outcomes", entries(each(b.outline.Outcomes, func(o named) pair { return pair{o.Name, o.Meaning} })))
	}
	used := b.used()
	var text strings.Builder
	for _, lines := range [][]string{
		slices.Concat([]string{
			"# A model drafted this. Read " + notesFile + ", check each rule against its clause, and then remove the next line.", "draft: true",
		}, entries([]pair{{"name", b.Name}, {"question", b.outline.Question}}), outcomes, block("outputs", entries(outputs)),
			[]string{"policy: " + compact(each(b.Policy, filepath.Base))}),
		b.gateLines(used), b.findingLines(used), block("let", b.computedLines(b.spec.Let, used)), b.ruleLines(), b.testLines(used),
	} {
		if len(lines) > 0 {
			text.WriteString("\n" + strings.Join(lines, "\n") + "\n")
		}
	}
	return []byte(text.String()[1:])
}

func (b *built) gateLines(used map[string]bool) []string {
	fields := map[bool][]string{}
	for _, name := range slices.Sorted(maps.Keys(b.facts)) {
		if f, hard := b.facts[name], b.sample.always[name]; used[name] {
			fields[hard] = append(fields[hard], beside(flow(name)+": "+flow(fieldPairs(f)), b.from[name]))
		}
	}
	exhibits := each(b.exhibits, func(e exhibit) string { return beside("- {id: "+flow(e.Name)+"}", e.Clauses) })
	return block("gate", slices.Concat(
		block("hard", fields[true]), block("soft", fields[false]), block("evidence", exhibits), block("derived", b.computedLines(b.derived, used))))
}

func fieldPairs(f gate.Field) []pair {
	pairs := []pair{{"type", f.Type}, {"values", f.Values}, {"default", f.Default}, {"description", f.Description}}
	if f.Of != nil {
		pairs = append(pairs, pair{"of", fieldPairs(*f.Of)})
	}
	return pairs
}

func (b *built) computedLines(values map[string]string, used map[string]bool) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if used[name] {
			lines = append(lines, beside(name+": "+flow(values[name]), b.from[name]))
		}
	}
	return lines
}

func (b *built) findingLines(used map[string]bool) []string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(b.spec.Findings)) {
		if f := b.spec.Findings[name]; used[name] {
			lines = append(lines, block(flow(name), slices.Concat(
				entries([]pair{{"ask", f.Ask}, {"type", f.Type}}),
				block("values", entries(each(f.Values, func(value string) pair { return pair{value, f.Meanings[value]} }))),
				entries([]pair{{"clause", f.Clause}, {"from", f.From}, {"except", f.Except}, {"unproven", f.Unproven}}),
			))...)
		}
	}
	return block("findings", lines)
}

// ruleLines keeps each rule that does not compile as a comment, since a later rule now takes its cases.
func (b *built) ruleLines() []string {
	var lines []string
	for _, f := range b.faults {
		if f.lost && f.step == stepRules {
			lines = append(lines, beside("# Missing: "+oneLine(f.text), f.clauses))
		}
	}
	for _, r := range b.spec.Rules {
		for i, line := range entries([]pair{{"clause", r.Clause}, {"when", r.When}, {"outcome", r.Outcome}, {"outputs", r.Outputs}, {"then", r.Then}, {"reason", r.Reason}}) {
			lines = append(lines, []string{"- ", "  "}[min(i, 1)]+line)
		}
	}
	if len(b.spec.Rules) == 0 {
		lines = append(lines, "- {then: review, reason: No rule could be drafted}")
	}
	return block("rules", lines)
}

func (b *built) testLines(used map[string]bool) []string {
	only := func(values map[string]any) map[string]any {
		kept := maps.Clone(values)
		maps.DeleteFunc(kept, func(name string, _ any) bool { return !used[name] })
		return kept
	}
	return block("tests", each(b.spec.Tests, func(t rules.Test) string {
		expected := []pair{{"outcome", t.Expected.Outcome}, {"outputs", t.Expected.Outputs}, {"status", t.Expected.Status}}
		return "- " + flow([]pair{{"name", t.Name}, {"facts", only(t.Facts)}, {"findings", only(t.Findings)}, {"expected", expected}})
	}))
}
