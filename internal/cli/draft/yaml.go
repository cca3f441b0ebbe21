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

// usage has the terms that the rules read, through computed values too, each with the clauses of what reads it. No other term is written.
type usage map[string][]string

func (b *built) used() usage {
	used := usage{}
	var read func(expression string, clauses []string)
	read = func(expression string, clauses []string) {
		names := b.gate.Language().NamesIn(expression)
		for name := range b.facts {
			if parent, _, nested := strings.Cut(name, "."); nested && slices.Contains(names, parent) || slices.Contains(names, "facts") && strings.Contains(expression, name) {
				names = append(names, name)
			}
		}
		for _, name := range names {
			if len(union(used[name], clauses)) == len(used[name]) {
				continue
			}
			used[name] = union(used[name], clauses)
			read(b.derived[name]+b.spec.Let[name], b.from[name])
			for fact := range b.facts {
				if strings.Contains(b.spec.Findings[name].Ask, "{"+fact+"}") {
					used[fact] = union(used[fact], clauses)
				}
			}
		}
	}
	for _, r := range b.spec.Rules {
		read(r.When, r.Clause)
		for _, name := range slices.Sorted(maps.Keys(r.Outputs)) {
			read(r.Outputs[name], r.Clause)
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

func (b *built) gateLines(used usage) []string {
	fields := map[bool][]string{}
	for _, name := range slices.Sorted(maps.Keys(b.facts)) {
		if f, hard := b.facts[name], b.sample.always[name]; used[name] != nil {
			clauses := b.from[name]
			if clauses == nil {
				clauses = used[name] // It comes from the cases.
			}
			fields[hard] = append(fields[hard], beside(flow(name)+": "+flow(fieldPairs(f)), clauses))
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

func (b *built) computedLines(values map[string]string, used usage) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if used[name] != nil {
			lines = append(lines, beside(name+": "+flow(values[name]), b.from[name]))
		}
	}
	return lines
}

func (b *built) findingLines(used usage) []string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(b.spec.Findings)) {
		if f := b.spec.Findings[name]; used[name] != nil {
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

func (b *built) testLines(used usage) []string {
	only := func(values map[string]any) map[string]any {
		kept := maps.Clone(values)
		maps.DeleteFunc(kept, func(name string, _ any) bool { return used[name] == nil })
		return kept
	}
	return block("tests", each(b.spec.Tests, func(t rules.Test) string {
		expected := []pair{{"outcome", t.Expected.Outcome}, {"outputs", t.Expected.Outputs}, {"status", t.Expected.Status}}
		return "- " + flow([]pair{{"name", t.Name}, {"facts", only(t.Facts)}, {"findings", only(t.Findings)}, {"expected", expected}})
	}))
}
