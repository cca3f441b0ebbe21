package sim

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gavel/gavel/pkg/evidence"
)

// notice is every free text that the simulator writes.
const notice = "Simulated answer: it means nothing."

var (
	// These find a source's id and text.
	listedSource  = regexp.MustCompile(`(?m)^\[((?:policy|fact|evidence):[^\]\n]+)\] (.*(?:\n  .*)*)`)
	listedExhibit = regexp.MustCompile(`(?m)^\[((?:fact|evidence):[^\]\n]+)\] (.*(?:\n  .*)*)`)
	// diffLine finds the file and number in front of a line of a diff.
	diffLine   = regexp.MustCompile(`(?m)^(?:\[evidence:[^\]\n]+\] |  )([^\s\[][^\n:]*):(\d+) [ +(-]`)
	choiceLine = regexp.MustCompile(`(?m)^([A-Z])\. (.*)$`)
)

// leastChoice answers a finding alike in either order of its choices.
func leastChoice(prompt string) string {
	choices := slices.DeleteFunc(choiceLine.FindAllStringSubmatch(prompt, -1), func(m []string) bool { return strings.HasPrefix(m[2], "The exhibits d") })
	if len(choices) == 0 {
		return "unproven"
	}
	return slices.MinFunc(choices, func(a, b []string) int { return strings.Compare(a[2], b[2]) })[1]
}

// Letter returns the letter of a finding's choice that begins with some words, or "".
func (c *Call) Letter(words string) string {
	for _, m := range choiceLine.FindAllStringSubmatch(c.Prompt, -1) {
		if strings.HasPrefix(m[2], words) {
			return m[1]
		}
	}
	return ""
}

// answer scripts one debate: red raises one issue, blue adopts it, red is content, and the judge decides or the arbiter accepts.
func answer(call *Call) map[string]any {
	reply, _ := fill(call, "", call.Schema).(map[string]any)
	const revision = "Simulated revision that takes up the issue."
	switch {
	case call.Asks("citations") && call.Asks("answer"):
		reply["citations"], reply["answer"] = citeFirst(listedExhibit, call.Prompt), leastChoice(call.Prompt)
	case call.Asks("answers") && call.Asks("artefact"):
		reply["artefact"] = notice + "\n" + revision
	case call.Asks("answers"):
		reply["plan"] = []any{notice, revision}
	case call.Asks("changes") && strings.Contains(call.Prompt, "] Objection to "):
		reply["answer"] = "revise"
	case call.Asks("points"):
		reply["points"] = []any{call.Item("points"), call.Item("points")}
	case call.Asks("questions"):
		reply["questions"] = []any{"Simulated first part of the question?", "Simulated second part of the question?"}
	}
	if call.Asks("nothing_new") {
		content := strings.Contains(call.Prompt, "\n[issue:") || strings.Contains(call.Prompt, "\nCode derived the proposal")
		reply["nothing_new"] = content
		if content {
			reply["issues"] = []any{}
		}
	}
	return reply
}

// Wavering returns a script whose judge takes the outcome that is listed first, where its prompt contains the text.
// The two rulings then differ. With no text it changes nothing.
func Wavering(text string) func(*Call) {
	return func(call *Call) {
		outcome := call.Schema.Properties["outcome"]
		if text != "" && call.Role == "judge" && outcome != nil && len(outcome.Enum) > 0 && strings.Contains(call.Prompt, text) {
			call.Answer["outcome"] = outcome.Enum[0]
		}
	}
}

// byName holds the values that the script depends on.
var byName = map[string]any{
	"risk": "high", "response": "adopt", "severity": "medium", "finding": "supported",
	"outputs.severity": "low", "target": "plan:1", "score": 5, "upheld": false, "missing": []any{}, "fields": []any{},
}

func fill(call *Call, name string, schema *jsonschema.Schema) any {
	if value, scripted := byName[name]; scripted && (len(schema.Enum) == 0 || slices.Contains(schema.Enum, value)) {
		return value
	}
	switch {
	case name == "citations":
		return citeFirst(listedSource, call.Prompt)
	case len(schema.Enum) > 0:
		// The least, not the first: the judge's two rulings list the outcomes in opposite orders.
		return slices.MinFunc(schema.Enum, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	case schema.Type == "object":
		fields := map[string]any{}
		for field, inner := range schema.Properties {
			path := field
			switch top, _, _ := strings.Cut(name, "."); top {
			// The keys under these are the playbook's, and must not be taken for the script's.
			case "outputs", "calls":
				path = top + "." + field
			case "figures":
				fields[field] = ""
				continue
			case "criteria":
				path = "criterion"
			}
			fields[field] = fill(call, path, inner)
		}
		if fields["file"] != nil && fields["line"] != nil {
			if at := diffLine.FindStringSubmatch(call.Prompt); at != nil {
				fields["file"], fields["line"] = at[1], json.Number(at[2])
			}
		}
		return fields
	case schema.Type == "array":
		return fillList(call, name, schema.Items)
	case schema.Type == "boolean":
		return true
	case schema.Type == "number" || schema.Type == "integer":
		if schema.Minimum != nil {
			return *schema.Minimum
		}
		// Nothing is the one amount that goes with any outcome.
		if strings.HasPrefix(name, "outputs.") {
			return 0
		}
		return 1
	case strings.Contains(schema.Description, "YYYY-MM-DD"):
		return "2026-01-01"
	default:
		return notice
	}
}

// fillList gives one item, or one for each issue where the list is about issues.
func fillList(call *Call, name string, item *jsonschema.Schema) []any {
	if item.Properties["issue"] == nil {
		return []any{fill(call, name+".item", item)}
	}
	var items []any
	for _, id := range item.Properties["issue"].Enum {
		entry, _ := fill(call, "", item).(map[string]any)
		entry["issue"] = id
		items = append(items, entry)
	}
	return items
}

// citeFirst quotes the opening words of the first source in the prompt that is more than a heading.
func citeFirst(among *regexp.Regexp, prompt string) []any {
	// The sources after one show whether it is a heading.
	for _, count := range []int{2, -1} {
		var listed []evidence.Source
		for _, match := range among.FindAllStringSubmatch(prompt, count) {
			listed = append(listed, evidence.Source{ID: match[1], Text: strings.ReplaceAll(match[2], "\n  ", "\n")})
		}
		sources := evidence.NewSet(nil, listed)
		for i, source := range listed {
			own := sources.Resolve(source.ID, "")
			if !own.Verified || i == count-1 {
				continue
			}
			opening := strings.Fields(own.Quote)
			quote := strings.Join(opening[:min(len(opening), 8)], " ")
			if !sources.Resolve(source.ID, quote).Verified {
				quote = ""
			}
			return []any{map[string]any{"source": source.ID, "quote": quote}}
		}
	}
	return []any{}
}
