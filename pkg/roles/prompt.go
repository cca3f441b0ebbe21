package roles

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"text/template"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

//go:embed prompts/*.tmpl
var promptFiles embed.FS

// systemPrompt is the same for every role, so that they can share a cached prefix.
//
//go:embed prompts/system.txt
var systemPrompt string

var prompts = template.Must(template.New("").Funcs(template.FuncMap{
	"data":    inert,
	"planID":  caseview.PlanID,
	"checkID": caseview.CheckID,
	"partID":  caseview.PartID,
	"latest":  latestSpeeches,
	"cites":   describeCitations,
	"sources": listSources,
	"join":    strings.Join,
	"json": func(value any) (string, error) {
		encoded, err := json.Marshal(value)
		return inert(string(encoded)), err
	},
}).ParseFS(promptFiles, "prompts/*.tmpl"))

// drafts spare each prompt the growing of its buffer.
var drafts = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// blocks returns the prompt's parts, most stable first: the playbook's, the
// case's, and this step's.
func (s *sitting) blocks(material any, schema *jsonschema.Schema) ([]string, error) {
	var policy, own, found []evidence.Source
	for _, source := range s.shown {
		switch {
		case isClause(source):
			policy = append(policy, source)
		case strings.HasPrefix(source.ID, "tool:"):
			found = append(found, source)
		default:
			own = append(own, source)
		}
	}
	// A judge's two rulings differ in the order of the statements, and so share the cached case.
	own = inOrder(own, s.reversed() && s.Task.Step != ledger.StepRule)
	var failure error
	out, _ := drafts.Get().(*bytes.Buffer)
	defer drafts.Put(out)
	render := func(name string, data any) string {
		if err := prompts.ExecuteTemplate(out, name, data); err != nil {
			failure = err
		}
		defer out.Reset()
		return string(bytes.TrimSpace(out.Bytes()))
	}

	step := string(s.Task.Step)
	if own := string(s.Task.Role) + " " + step; prompts.Lookup(own+" instructions") != nil {
		step = own
	}
	if s.Ledger.Debating != "" {
		step = "finding " + step
	}
	instructions := render(step+" instructions", material)
	switch {
	case s.step.wording == mainWork && s.Ledger.Route != playbook.ByRules:
		instructions = cmp.Or(s.Book.Prompt(s.Task.Role), instructions) + "\n" + s.Book.Roles[s.Task.Role].Instructions
	case s.step.wording == mainWork, s.step.wording == partOfIt:
		instructions += "\n" + s.Book.Roles[s.Task.Role].Instructions
	}
	if s.Task.Role == ledger.Red {
		instructions = strings.TrimSpace(instructions) + "\n" + s.Book.RedPool[s.Task.As].Instructions
	}
	if s.Ledger.Rewrite != "" && s.Task.Step.Decides() {
		instructions = strings.TrimSpace(instructions) + "\n" + render("rewrite", s.Ledger.Rewrite)
	}
	shape, guide := shapeOf(schema), ""
	if s.models[0].Small {
		shape, guide = "", guideTo(schema)
	}
	blocks := []string{
		render("playbook", map[string]any{"Book": s.Book, "Terms": s.terms(), "Policy": policy}),
		render("case", map[string]any{"Question": s.question, "Restatement": s.Ledger.Restatement, "Sources": own, "Partial": s.turn.Shown != nil}),
		render("step", map[string]string{
			"Material": strings.TrimSpace(render("lookups", map[string]any{"Found": found, "All": s.Ledger.Lookups, "Shown": len(s.shown) > 0 && s.Task.Step != ledger.StepAudit}) + "\n" +
				render(step+" material", material)),
			"Instructions": strings.TrimSpace(instructions),
			"Language":     s.languageRule(),
			"Shape":        shape,
			"Guide":        guide,
		}),
	}
	if blocks[0] == "" {
		blocks = blocks[1:]
	}
	return blocks, failure
}

// terms says what the outcomes and outputs mean. A reading of one finding is not told where it leads.
func (s *sitting) terms() (lines []string) {
	if s.Ledger.Debating != "" || s.Task.Step == ledger.StepExtract {
		return nil
	}
	for _, outcome := range s.Book.OutcomesFor(s.Case) {
		if meaning := s.Book.Meanings[outcome]; meaning != "" {
			lines = append(lines, "Outcome "+outcome+": "+oneLine(meaning))
		}
	}
	for _, name := range sortedKeys(s.Book.Outputs) {
		lines = append(lines, describeOutput(name, s.Book.Outputs[name])...)
	}
	return lines
}

func listSources(sources []evidence.Source) string {
	parts := make([]string, 0, 5*len(sources))
	for _, source := range sources {
		parts = append(parts, "[", inert(source.ID), "] ", inert(source.Text), "\n")
	}
	return strings.Join(parts, "")
}

func isClause(source evidence.Source) bool { return strings.HasPrefix(source.ID, "policy:") }

// markup matches the start of Gavel's own block tags, and of the control tokens of chat templates.
var markup = regexp.MustCompile(`(?i)<(\s*/?\s*(?:policy|case|lookups|debate|checks|think|s)\b|[|｜])`)

var lineBreaks = strings.NewReplacer("\r\n", "\n  ", "\n", "\n  ", "\r", "\n  ", "\v", "\n  ", "\f", "\n  ",
	"\u0085", "\n  ", "\u2028", "\n  ", "\u2029", "\n  ")

// inert makes text safe inside a block. It cannot close the block, and no line
// of it starts at the margin, where it could pass for a source of its own. Both
// changes are of width and white space, which a quote is free to differ in.
func inert(text string) string {
	if text = strings.TrimSpace(text); strings.Contains(text, "<") {
		text = markup.ReplaceAllString(text, "＜$1")
	}
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return lineBreaks.Replace(text)
		}
	}
	return text
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// clean trims a model's text for the ledger. It allows twice the length asked
// for, since a cut loses meaning and only a runaway reply needs one.
func clean(text string, asked int) string { return words.Clip(strings.TrimSpace(text), 2*asked) }

// cleanList keeps the first items that have any text.
func cleanList(items []string, most, asked int) (kept []string) {
	for _, item := range items {
		if item = clean(item, asked); item != "" && len(kept) < most {
			kept = append(kept, item)
		}
	}
	return kept
}

// describeCitations never repeats a false citation, which could then be taken up as true.
func describeCitations(citations []ledger.Citation) string {
	var verified []string
	failed := 0
	for _, citation := range citations {
		switch {
		case citation.Verified:
			verified = append(verified, "["+inert(citation.Source)+"]")
		case citation.Seen:
			verified = append(verified, "["+inert(citation.Source)+"] (as seen in a picture)")
		default:
			failed++
		}
	}
	if failed > 0 {
		verified = append(verified, fmt.Sprintf("(and %d false, which the sources do not hold)", failed))
	}
	if len(verified) == 0 {
		return "nothing"
	}
	return strings.Join(verified, " ")
}
