package model

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	fastjson "github.com/segmentio/encoding/json"
)

// Providers allow four cache markers, and the system prompt takes one.
const maxBlockMarkers = 3

// schemaBytes is room for the usual schema.
const schemaBytes = 3 << 10

// fields is a JSON object in a request, where order does not matter.
type fields = map[string]any

// prompt is what one completion request says.
type prompt struct {
	system string
	blocks []string
	// picture is a JPEG, or nil.
	picture []byte
	// note follows the blocks in a re-ask.
	note        string
	schema      *jsonschema.Schema
	temperature float64
	cap         int
	// plainSchema withholds the bounds and per-case enums that may have broken a grammar.
	plainSchema bool
	// misshapen says that a reply did not fit the schema, which must then be enforced.
	misshapen bool
	odds      bool
	// dropped are the extras that the server rejects.
	dropped extras
	cache   cachePlan
}

// responseLimit is the most bytes of a response that are read.
func (q prompt) responseLimit() int {
	if q.odds {
		return maxReplyBytes + min(q.cap, highestCap)*oddsBytesPerToken
	}
	return maxReplyBytes
}

// sum adds a measure up over the system prompt and the blocks.
func (q prompt) sum(measure func(string) int) int {
	total := measure(q.system)
	for _, block := range q.blocks {
		total += measure(block)
	}
	return total
}

// texts are the blocks and the note, less any that is blank.
func (q prompt) texts() []string {
	return slices.DeleteFunc(append(slices.Clip(q.blocks), q.note), onlySpace)
}

func onlySpace(text string) bool { return strings.TrimSpace(text) == "" }

func (q prompt) user() string { return strings.Join(q.texts(), "\n\n") }

type part struct {
	Type         string `json:"type"`
	Text         string `json:"text"`
	CacheControl fields `json:"cache_control,omitempty"`
	Breakpoint   fields `json:"prompt_cache_breakpoint,omitempty"`
}

func textPart(text string, marker cacheMarker) part {
	p := part{Type: "text", Text: text}
	switch marker {
	case cacheControl:
		p.CacheControl = fields{"type": "ephemeral"}
	case cacheBreakpoint:
		p.Breakpoint = fields{"mode": "explicit"}
	case automaticCache:
	}
	return p
}

// parts is the user content. With more stable blocks than markers, the first ones, which most
// prompts share, and the last, which is the longest prefix, get them.
func (q prompt) parts() []part {
	var texts []string
	stable := 0
	for i, block := range append(slices.Clip(q.blocks), q.note) {
		if onlySpace(block) {
			continue
		}
		if len(texts) > 0 {
			block = "\n\n" + block
		}
		texts = append(texts, block)
		if i < q.cache.blocks {
			stable++
		}
	}
	parts := make([]part, len(texts))
	for i, text := range texts {
		parts[i] = textPart(text, automaticCache)
		if i == stable-1 || i < min(stable, maxBlockMarkers-1) {
			parts[i] = textPart(text, q.cache.marker)
		}
	}
	return parts
}

// messages uses plain strings where there is no marker to carry, since every server reads those.
func (q prompt) messages() []fields {
	var system, user any = q.system, q.user()
	if marker := q.cache.marker; marker != automaticCache {
		system, user = []part{textPart(q.system, marker)}, q.parts()
	}
	if q.system == "" {
		return []fields{{"role": "user", "content": user}}
	}
	return []fields{{"role": "system", "content": system}, {"role": "user", "content": user}}
}

func (q prompt) sentSchema(p profile) json.RawMessage {
	return appendSchema(make([]byte, 0, schemaBytes), subset{bounds: p.grammar && !q.plainSchema, perCase: !p.hosted() && !q.plainSchema}.of(q.schema))
}

// completionRequest returns the address and body that put a prompt to a model.
func completionRequest(t target, p profile, q prompt) (url.URL, []byte, error) {
	var address url.URL
	var body fields
	switch p.api {
	case messagesAPI:
		address, body = t.at(messagesPath), messagesBody(t, p, q)
	case ollamaAPI:
		address, body = t.atRoot(ollamaPath), ollamaBody(t, p, q)
	case chatAPI:
		address, body = t.at(chatPath), chatBody(t, p, q)
	}
	body["model"] = t.name()
	if q.odds {
		body["logprobs"], body["top_logprobs"] = true, topAlternatives
	}
	data, err := fastjson.Append(make([]byte, 0, q.sum(func(text string) int { return len(text) })*9/8+schemaBytes), body, fastjson.SortMapKeys|fastjson.TrustRawMessage)
	return address, data, err
}

func chatBody(t target, p profile, q prompt) fields {
	body := fields{"messages": q.showing(q.messages(), chatAPI)}
	if p.completionCap {
		body["max_completion_tokens"] = q.cap
	} else {
		body["max_tokens"] = q.cap
	}
	if !p.noTemperature {
		body["temperature"] = q.temperature
	}
	switch p.output {
	case outputSchema:
		body["response_format"] = fields{
			"type":        outputSchema,
			"json_schema": fields{"name": "reply", "strict": isStrict(q.schema), "schema": q.sentSchema(p)},
		}
	case outputObject:
		body["response_format"] = fields{"type": outputObject}
	}
	if p.cache == cacheBreakpoint {
		// Otherwise the whole prompt is written to the cache, at a surcharge.
		body["prompt_cache_options"] = fields{"mode": "explicit"}
	}
	if q.cache.key != "" {
		body["prompt_cache_key"] = q.cache.key
	}
	if p.provider == "openrouter" {
		// Otherwise the router may pick a host that ignores the response format.
		body["provider"] = fields{"require_parameters": true}
	}
	setThinking(body, t, p)
	return body
}

func messagesBody(t target, p profile, q prompt) fields {
	body := fields{"max_tokens": q.cap, "messages": q.showing([]fields{{"role": "user", "content": q.parts()}}, messagesAPI)}
	if q.system != "" {
		body["system"] = []part{textPart(q.system, q.cache.marker)}
	}
	if !p.noTemperature {
		body["temperature"] = min(q.temperature, 1)
	}
	output := fields{}
	if p.output == outputSchema && isStrict(q.schema) {
		output["format"] = fields{"type": outputSchema, "schema": q.sentSchema(p)}
	}
	thinking, effort := claudeThinking(t.family(), p, q.cap)
	if thinking != nil {
		body["thinking"] = thinking
	}
	if effort != "" {
		output["effort"] = effort
	}
	if len(output) > 0 {
		body["output_config"] = output
	}
	return body
}

// ollamaBody is for Ollama's own API, the only one that can forbid truncation and set the window.
func ollamaBody(t target, p profile, q prompt) fields {
	options := fields{"num_predict": q.cap}
	if !p.noTemperature {
		options["temperature"] = q.temperature
	}
	if t.ContextTokens > 0 {
		options["num_ctx"] = t.ContextTokens
	}
	body := fields{
		"messages": q.showing(q.messages(), ollamaAPI), "options": options,
		"stream": false, "truncate": false, "shift": false, "think": p.thinks,
	}
	if p.thinkLevel {
		body["think"] = p.effort
	}
	switch p.output {
	case outputSchema:
		body["format"] = q.sentSchema(p)
	case outputObject:
		body["format"] = "json"
	}
	return body
}

// pictureTokens is about the most that a picture of 1,568 pixels a side costs.
const pictureTokens = 3300

const pictureType = "image/jpeg"

// showing puts the prompt's picture, if it has one, before the text of the last message, as each API takes it.
func (q prompt) showing(messages []fields, through api) []fields {
	if q.picture == nil {
		return messages
	}
	user, data := messages[len(messages)-1], base64.StdEncoding.EncodeToString(q.picture)
	var content []any
	switch through {
	case ollamaAPI:
		user["images"] = []string{data}
		return messages
	case messagesAPI:
		content = append(content, fields{"type": "image", "source": fields{"type": "base64", "media_type": pictureType, "data": data}})
	case chatAPI:
		content = append(content, fields{"type": "image_url", "image_url": fields{"url": "data:" + pictureType + ";base64," + data}})
	}
	for _, text := range q.parts() {
		content = append(content, text)
	}
	user["content"] = content
	return messages
}
