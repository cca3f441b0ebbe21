package api

import (
	"cmp"
	"maps"
	"strings"

	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/playbook"
)

type object = map[string]any

// toolDocument describes /v1/decide for one playbook, within what Coze Studio imports: OpenAPI 3.0, one server,
// one media type, only the response 200, a type on every schema and no formats. Such tools show and pass on
// only the keys that are declared, so facts and outputs are spelt out.
func toolDocument(book *playbook.Playbook, origin string) object {
	asJSON := func(schema object) object { return object{"application/json": object{"schema": schema}} }
	summary := cmp.Or(book.Question, "Decide a case")
	return object{
		"openapi": "3.0.3",
		"info":    object{"title": "Gavel " + book.Name, "description": summary, "version": book.Version()[:12]},
		"servers": []object{{"url": origin}},
		"paths": object{"/v1/decide": object{"post": object{
			"operationId": "decide_" + strings.ReplaceAll(book.Name, "-", "_"), "summary": summary,
			"description": summary + " While the status is running, call again with the same input: it is the same case.",
			"requestBody": object{"required": true, "content": asJSON(toolInput(book))},
			"responses":   object{"200": object{"description": "The result.", "content": asJSON(toolOutput(book))}},
		}}},
	}
}

func text(description string) object { return object{"type": "string", "description": description} }

func listOf(item object, description string) object {
	return object{"type": "array", "items": item, "description": description}
}

func objectOf(properties object) object { return object{"type": "object", "properties": properties} }

func toolInput(book *playbook.Playbook) object {
	facts := map[string]gate.Field{}
	maps.Copy(facts, book.Gate.Hard)
	maps.Copy(facts, book.Gate.Soft)
	exhibits := "The exhibits."
	for _, need := range book.Gate.Evidence {
		exhibits += " " + need.ID + ": " + cmp.Or(need.Description, "needed") + "."
	}
	properties := object{
		"id":       text("Your own id for the case. Other content needs another id."),
		"playbook": object{"type": "string", "default": book.Name, "description": "Always " + book.Name + "."},
		"facts":    fieldSchema(gate.Field{Type: "object", Fields: facts, Description: "The facts of the case."}),
		"evidence": listOf(objectOf(object{"id": text("A short name."), "text": text("The exhibit's text.")}), exhibits),
	}
	if book.Question == "" {
		properties["question"] = text("What is to be decided.")
	}
	if len(book.Outcomes) == 0 {
		properties["outcomes"] = listOf(text("An outcome."), "The outcomes to choose from.")
	}
	return object{"type": "object", "properties": properties, "required": []string{"id", "playbook"}}
}

func toolOutput(book *playbook.Playbook) object {
	return objectOf(object{
		"id":        text("The case's id."),
		"status":    text("decided, running, needs_info, needs_review, failed or cancelled."),
		"outcome":   text("Set only when the case is decided."),
		"outputs":   fieldSchema(gate.Field{Type: "object", Fields: book.Outputs, Description: "The verdict's values."}),
		"decision":  text("The decision in words."),
		"summary":   text("Its grounds."),
		"citations": listOf(objectOf(object{"source": text("The source's id."), "quote": text("The words relied on.")}), "What the verdict rests on."),
		"missing":   listOf(text("A fact, or evidence.ID."), "What a case that needs information lacks."),
		"reasons":   listOf(text("A reason."), "Why the case is not decided."),
	})
}

func fieldSchema(field gate.Field) object {
	schema := text(field.Description)
	switch field.Type {
	case "number", "money":
		schema["type"] = "number"
	case "bool":
		schema["type"] = "boolean"
	case "date":
		schema["description"] = strings.TrimSpace(field.Description + " (YYYY-MM-DD)")
	case "enum":
		schema["enum"] = field.Values
	case "list":
		schema = listOf(fieldSchema(orZero(field.Of)), field.Description)
	case "object":
		members := object{}
		for name, member := range field.Fields {
			members[name] = fieldSchema(member)
		}
		schema["type"], schema["properties"] = "object", members
	}
	return schema
}
