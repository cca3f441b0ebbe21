// Package letter turns a result into the text for a customer.
//
// A template is Go's text/template, cut down to what can be checked in full before any case arrives.
// It sees a Content and nothing else, so what Content has no field for cannot enter a letter.
package letter

import (
	"regexp"
	"strings"
	"text/template"

	"github.com/gavel/gavel/internal/text/words"
)

// MaxTemplateBytes bounds a template, and maxRunes a letter, which its case's record has to hold.
const (
	MaxTemplateBytes = 16 << 10
	maxRunes         = 32_000
)

// Content is all that a letter can say.
type Content struct {
	ID, Date string
	// Blocked is set for a case that needs information, and is false for a verdict.
	Blocked, Appeal, Correction bool

	Outcome, Meaning, Decision, Rule, Currency string
	Clauses                                    []Clause
	Evidence                                   []Quote
	// Missing says in words what a blocked case lacks, and Problems what in it is contradictory.
	Missing, Problems []string
	// The rest are by name, or by dotted path.
	Outputs, Change, Facts, Metadata map[string]string
}

// Clause is a part of the policy that a verdict rests on.
type Clause struct{ Number, Text string }

// Quote is the words of an exhibit that a verdict rests on.
type Quote struct{ Name, Text string }

// Template is safe for concurrent use.
type Template struct {
	parsed *template.Template
	// named lists the dotted paths that the template reads, under outputs, change, facts and metadata.
	named map[string][]string
}

// Facts lists the dotted paths of the facts that the template reads.
func (t *Template) Facts() []string { return t.named[factsKey] }

// Metadata lists the dotted paths of the metadata that the template reads.
func (t *Template) Metadata() []string { return t.named[metadataKey] }

var blankLines = regexp.MustCompile(`\n(?:[ \t]*\n){2,}`)

// Write fills in the template. An absent value is empty.
func (t *Template) Write(c Content) string {
	values := c.values()
	for group, given := range map[string]map[string]string{outputsKey: c.Outputs, changeKey: c.Change, factsKey: c.Facts, metadataKey: c.Metadata} {
		for _, path := range t.named[group] {
			set(values, append([]string{group}, strings.Split(path, ".")...), given[path])
		}
	}
	var out strings.Builder
	if err := t.parsed.Execute(&out, values); err != nil {
		panic("letter: a template that was checked has failed: " + err.Error())
	}
	return words.Clip(strings.TrimSpace(blankLines.ReplaceAllString(out.String(), "\n\n")), maxRunes)
}

// The groups whose members a playbook or a case names.
const (
	outputsKey  = "outputs"
	changeKey   = "change"
	factsKey    = "facts"
	metadataKey = "metadata"
)

type object = map[string]any

// values gives everything outside those groups its name in a template.
func (c Content) values() object {
	return object{
		"id": c.ID, "date": c.Date, "decided": !c.Blocked, "blocked": c.Blocked, "appeal": c.Appeal, "correction": c.Correction,
		"outcome": c.Outcome, "meaning": c.Meaning, "decision": c.Decision, "rule": c.Rule, "currency": c.Currency,
		"clauses":  listOf(c.Clauses, func(c Clause) any { return object{"number": c.Number, "text": c.Text} }),
		"evidence": listOf(c.Evidence, func(q Quote) any { return object{"name": q.Name, "quote": q.Text} }),
		"missing":  listOf(c.Missing, func(text string) any { return text }),
		"problems": listOf(c.Problems, func(text string) any { return text }),
	}
}

func listOf[T any](items []T, convert func(T) any) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = convert(item)
	}
	return list
}

func set(into object, path []string, value string) {
	for _, key := range path[:len(path)-1] {
		if into[key] == nil {
			into[key] = object{}
		}
		into, _ = into[key].(object) // Compile refuses a path that lies under another.
	}
	into[path[len(path)-1]] = value
}
