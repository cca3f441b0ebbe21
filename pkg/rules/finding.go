package rules

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/exactjson"
	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	// maxValues leaves a letter for each choice that a chat model is offered.
	maxValues     = 24
	maxStatements = 40
)

var placeholder = regexp.MustCompile(`\{([\w.]+)\}`)

type finding struct {
	Finding
	name    string
	clauses []evidence.Source
	// answers are a bool's or an enum's values, and nil for any other type.
	answers    []string
	says, cues map[string][]string
	// from and except are From and Except, less any "evidence:".
	from   [][]string
	except []string
	// silence is Ask or Review, or else empty and fallback is the value that silence gives.
	silence  string
	fallback any
}

func (c *compiler) declareFinding(name string, declared Finding) {
	at := key{"findings", name}
	f := &finding{Finding: declared, name: name, answers: declared.Values, clauses: c.clauses(at.to("clause"), declared.Clause)}
	if f.Ask == "" {
		c.fail(at.to("ask"), "give the question, such as ask: Were the goods dropped?")
	}
	if f.Default != nil {
		c.fail(at.to("default"), "a finding has no default: say under unproven what follows when the evidence is silent")
	}
	if !c.passes(at, f.Validate()) || !c.passes(at, c.language.DeclareField(name, f.Field)) {
		return
	}
	if f.Type == "bool" {
		f.answers = []string{"true", "false"}
	}
	for _, value := range f.Values {
		if slices.Contains([]string{ledger.Unproven, Ask, Review}, words.Fold(value)) {
			c.fail(at.to("values"), "%s is a word of Gavel's own: name the value otherwise", value)
		}
	}
	if len(f.Values) > maxValues {
		c.fail(at.to("values"), "there are %d; the limit is %d", len(f.Values), maxValues)
	}
	c.findings[name] = f
	c.readSources(at, f)
	c.readStatements(at, f)
	c.readBurden(at.to("unproven"), f)
}

// readSources refuses a name that could only ever give silence, which the burden of proof would then decide.
func (c *compiler) readSources(at key, f *finding) {
	read := func(at key, written []string) (patterns []string) {
		exhibits := c.frame.Gate.Exhibits()
		for _, pattern := range written {
			pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "evidence:"), "evidence.")
			patterns = append(patterns, pattern)
			path, isFact := strings.CutPrefix(pattern, "fact:")
			slip := slices.IndexFunc(exhibits, func(id string) bool { return words.NearMiss(pattern, id) })
			switch {
			case isFact && c.frame.Hidden(path):
				c.fail(at, "%s is masked, so no model can read it", pattern)
			case strings.Contains(pattern, "*"):
			case isFact && c.language.DerivedType(path) == "" &&
				!slices.ContainsFunc(c.frame.Gate.Declared(), func(have string) bool { return words.Under(have, path) || words.Under(path, have) }):
				c.known(at, path, "a declared fact", c.frame.Gate.Declared())
			case slip >= 0 && !slices.ContainsFunc(exhibits, func(id string) bool { return words.SameName(pattern, id) }):
				c.fail(at, "%q is nearly the gate's exhibit %s: correct it", pattern, exhibits[slip])
			}
		}
		return patterns
	}
	for _, rank := range f.From {
		f.from = append(f.from, read(at.to("from"), rank))
	}
	f.except = read(at.to("except"), f.Except)
	for _, masked := range c.frame.Mask {
		if id, isExhibit := strings.CutPrefix(masked, "evidence."); isExhibit && f.rank("evidence:"+id) >= 0 {
			c.fail(at, "the exhibit %s is masked, so no model can read it: take it out of from, or list it under except", id)
		}
	}
}

func (c *compiler) readStatements(at key, f *finding) {
	if f.answers == nil && len(f.Says) > 0 {
		c.fail(at.to("says"), "says is for a bool or an enum")
		return
	}
	f.says, f.cues = c.byAnswer(at.to("says"), f, f.Says), c.byAnswer(at.to("cues"), f, f.Cues)
	for _, answer := range sortedKeys(f.cues) {
		if f.says[answer] == nil {
			c.fail(at.to("cues"), "cues go with statements: give %s some under says", answer)
		}
	}
	texts := slices.Concat(slices.Collect(maps.Values(f.says))...)
	if len(texts) > maxStatements || slices.Contains(texts, "") {
		c.fail(at.to("says"), "list up to %d statements, none of them empty", maxStatements)
	}
	texts = append(texts, f.Ask)
	for _, m := range placeholder.FindAllStringSubmatch(strings.Join(texts, "\n"), -1) {
		if c.known(at, m[1], "a declared fact", c.frame.Gate.Declared()) && (c.frame.Hidden(m[1]) || !c.language.Always(m[1])) {
			c.fail(at, "%s must be a fact that every case has, and that is not masked", m[0])
		}
	}
}

func (c *compiler) byAnswer(at key, f *finding, written Statements) map[string][]string {
	texts := map[string][]string{}
	for _, name := range sortedKeys(written) {
		if value, err := f.Parse(name); err != nil {
			c.fail(at.to(name), "%v", unknown(name, "one of the values", f.answers))
		} else if len(written[name]) > 0 {
			texts[answerOf(value)] = append(texts[answerOf(value)], written[name]...)
		}
	}
	return texts
}

func (c *compiler) readBurden(at key, f *finding) {
	switch f.Unproven {
	case nil, Review:
		f.silence = Review
	case Ask:
		f.silence = Ask
	default:
		var err error
		if f.fallback, err = c.language.Parse(f.Field, f.Unproven); err != nil && f.Type == "enum" {
			err = unknown(answerOf(f.Unproven), "ask, review or one of the values", append([]string{Ask, Review}, f.Values...))
		}
		c.passes(at, err)
	}
}

// possible lists what a reading can come to, or is nil if that is without end.
func (f *finding) possible() []string {
	if f.answers == nil || f.fallback != nil {
		return f.answers
	}
	return append(slices.Clone(f.answers), ledger.Unproven)
}

// value is nil for silence that gives none, and for text that is no value of the finding.
func (f *finding) value(answer string) any {
	switch answer {
	case ledger.Unproven:
		return f.fallback
	case "":
		return nil
	}
	var written any = answer
	if f.Type == "number" || f.Type == "money" {
		written = json.Number(answer)
	}
	value, err := f.Parse(written)
	if err != nil {
		return nil
	}
	return value
}

// answerOf writes a parsed value as text.
func answerOf(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	encoded, _ := exactjson.Marshal(value) // The gate gives only JSON's values.
	return string(encoded)
}

// Answer reads what a person or a model gave for a finding, as the gate would a fact.
func (p *Program) Answer(name string, given any) (string, error) {
	f := p.findings[name]
	if f == nil {
		return "", unknown(name, "a finding", sortedKeys(p.findings))
	}
	if text, ok := given.(string); ok && words.Fold(text) == ledger.Unproven {
		return ledger.Unproven, nil
	}
	value, err := p.language.Parse(f.Field, given)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return answerOf(value), nil
}

// Value is what the rules take an answer for: its value or, for unproven, what the burden of proof gives. It may be nil.
func (p *Program) Value(name, answer string) any { return p.findings[name].value(answer) }

// Findings lists the findings' names.
func (p *Program) Findings() []string { return sortedKeys(p.findings) }

// UsesReader reports whether any finding has statements for the reader to test.
func (p *Program) UsesReader() bool {
	return slices.ContainsFunc(p.Findings(), func(name string) bool { return len(p.findings[name].says) > 0 })
}
