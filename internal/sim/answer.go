package sim

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/google/jsonschema-go/jsonschema"
)

// notice is every free text that the simulator writes.
const notice = "Simulated answer: it means nothing."

// firstSource finds a source's id and first line.
var firstSource = regexp.MustCompile(`(?m)^\[((?:policy|fact|evidence):[^\]\n]+)\] (.*)$`)

// answer scripts one debate: red raises one issue, blue adopts it, red is content, and the judge decides or the arbiter accepts.
func answer(call *Call) map[string]any {
	reply, _ := fill(call, "", call.Schema).(map[string]any)
	const revision = "Simulated revision that takes up the issue."
	switch {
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
		content := strings.Contains(call.Prompt, "\n[issue:")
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
	"target": "plan:1", "score": 5, "upheld": false, "missing": []any{}, "fields": []any{},
}

func fill(call *Call, name string, schema *jsonschema.Schema) any {
	if value, scripted := byName[name]; scripted && (len(schema.Enum) == 0 || slices.Contains(schema.Enum, value)) {
		return value
	}
	switch {
	case name == "citations":
		return cite(call.Prompt)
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
			case "criteria":
				path = "criterion"
			}
			fields[field] = fill(call, path, inner)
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

// cite quotes the opening words of the first source in the prompt.
func cite(prompt string) []any {
	match := firstSource.FindStringSubmatch(prompt)
	if match == nil {
		return []any{}
	}
	opening := strings.Fields(match[2])
	quote := strings.Join(opening[:min(len(opening), 8)], " ")
	if !strings.ContainsFunc(quote, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		quote = ""
	}
	return []any{map[string]any{"source": match[1], "quote": quote}}
}
