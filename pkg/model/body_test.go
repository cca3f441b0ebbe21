package model

import (
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

func TestRequestsByProvider(t *testing.T) {
	t.Setenv("TEST_MODEL_KEY", "sk-test")
	const temperature, marker, breakpoint = `"temperature":0.1`, `"cache_control"`, `"prompt_cache_breakpoint"`
	for _, c := range []struct {
		cfg        Config
		has, lacks []string
	}{
		{Config{Provider: "openai", Model: "gpt-4.1"}, []string{"/v1/chat/completions", "Authorization:Bearer sk-test", `"max_completion_tokens":500`, temperature, `"strict":true`}, []string{`"max_tokens"`, "maximum", breakpoint}},
		{Config{Provider: "openai", Model: "o3-mini"}, []string{`"max_completion_tokens":4596`}, []string{temperature, breakpoint}},
		{Config{Provider: "openai", Model: "gpt-5.6", ReasoningEffort: "none"}, []string{breakpoint, `"prompt_cache_options"`, `"reasoning_effort":"none"`, `"max_completion_tokens":500`}, []string{temperature}},
		{Config{Provider: "azure", Model: "judge"}, []string{"/openai/v1/chat/completions", "Api-Key:sk-test"}, []string{"Bearer", temperature}},
		{Config{Provider: "azure", Model: "gpt-35-turbo"}, []string{`"max_completion_tokens":500`}, nil},
		{Config{Provider: "anthropic", Model: "claude-sonnet-4-20250514"}, []string{"/v1/messages", "X-Api-Key:sk-test", "Anthropic-Version:2023-06-01", `"output_config":{"format"`, `"system":[`, marker, temperature}, []string{"response_format", "maxLength", "Bearer"}},
		{Config{Provider: "anthropic", Model: "claude-opus-4-7", ReasoningEffort: "low"}, []string{`"effort":"low"`}, []string{temperature}},
		{Config{Provider: "deepseek", Model: "m"}, []string{`{"type":"json_object"}`, `"thinking":{"type":"disabled"}`}, []string{"json_schema"}},
		{Config{Provider: "deepseek", Model: "m", ReasoningEffort: "high"}, []string{`"thinking":{"type":"enabled"}`}, nil},
		{Config{Provider: "qwen", Model: "m"}, []string{"/compatible-mode/v1/", `"enable_thinking":false`, "json_object", marker}, nil},
		{Config{Provider: "gemini", Model: "m"}, []string{"/v1beta/openai/", "json_schema"}, []string{temperature, "thinking"}},
		{Config{Provider: "openrouter", Model: "anthropic/claude-haiku-4.5"}, []string{`"require_parameters":true`, marker, temperature}, nil},
		{Config{Provider: "openrouter", Model: "openai/gpt-5"}, []string{`"max_tokens"`}, []string{marker, temperature}},
		{Config{Provider: "vllm", Model: "m"}, []string{`"maxLength":400`, `"maximum":5`, `"enable_thinking":false`}, nil},
		{Config{Provider: "vllm", Model: "Mistral-7B"}, []string{temperature}, []string{"chat_template_kwargs"}},
		{Config{Provider: "llama.cpp", Model: "m"}, []string{`"content":"The policy.\n\nThe case.\n\nRule now."`, `"maximum":5`}, []string{marker}},
		{Config{Provider: "generic", Model: "m", Output: "text", NoTemperature: true}, []string{`"max_tokens":500`}, []string{"response_format", temperature}},
	} {
		t.Run(c.cfg.Provider+" "+c.cfg.Model, func(t *testing.T) {
			m := newMock(t, says(ruling))
			c.cfg.URL, c.cfg.APIKeyEnv = m.URL, "TEST_MODEL_KEY"
			mustAsk(t, quickClient(), question(c.cfg))
			request := m.seen()[0]
			sent := request.path + " " + request.body
			for name := range request.header {
				sent += " " + name + ":" + request.header.Get(name)
			}
			for _, text := range c.has {
				if !strings.Contains(sent, text) {
					t.Errorf("%s is not in %s", text, sent)
				}
			}
			for _, text := range c.lacks {
				if strings.Contains(sent, text) {
					t.Errorf("%s is in %s", text, sent)
				}
			}
		})
	}
}

func TestSentSchemas(t *testing.T) {
	q := prompt{schema: &jsonschema.Schema{
		Type: "object", PropertyOrder: []string{"why", "cited", "amount"}, Required: []string{"why", "cited"},
		Properties: map[string]*jsonschema.Schema{
			"why":    {Type: "string", MaxLength: new(2000), Pattern: `\d`},
			"cited":  {Type: "array", MaxItems: new(3), Items: &jsonschema.Schema{Type: "string", Enum: []any{"p:1"}, Comment: PerCase}},
			"amount": {Type: "number", Minimum: new(0.0)},
		},
	}}
	const before = `{"type":"object","properties":{"why":{"type":"string"},"cited":{"type":"array","items":{"type":"string"`
	const after = `},"amount":{"type":["number","null"]}},"required":["why","cited","amount"],"additionalProperties":false}`
	for provider, middle := range map[string]string{"openai": `}`, "generic": `,"enum":["p:1"]}`, "llamacpp": `,"enum":["p:1"]},"maxItems":3`} {
		if got := string(encode(q.sentSchema(profiles[provider]))); got != before+middle+after {
			t.Errorf("%s:\n got %s\nwant %s", provider, got, before+middle+after)
		}
	}
}

func TestABrokenGrammarIsReaskedWithoutBounds(t *testing.T) {
	m := newMock(t, responds(500, `{"error":{"message":"Failed to parse input at pos 3"}}`), says(ruling))
	cfg := m.config()
	cfg.Provider = "llamacpp"
	mustAsk(t, quickClient(), question(cfg))
	if requests := m.seen(); !strings.Contains(requests[0].body, "maxLength") || strings.Contains(requests[1].body, "maxLength") {
		t.Errorf("sent %v", requests)
	}
}

func TestCacheMarkers(t *testing.T) {
	for want, q := range map[string]prompt{
		"a":        {blocks: []string{"a"}},
		"a*b*cn":   {blocks: []string{"a", "", "b", "c"}, note: "n"},
		"a*b*cd*e": {blocks: []string{"a", "b", "c", "d", "e"}},
	} {
		got := ""
		q.cache = cachePlan{marker: cacheControl, blocks: len(q.blocks) - 1}
		for _, part := range q.parts() {
			if got += strings.TrimSpace(part.Text); part.CacheControl != nil {
				got += "*"
			}
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnEnumWithAQuoteIsCheckedAndNotSent(t *testing.T) {
	m := newMock(t, says(`{"size":"17"}`), says(`{"size":"15\" screen"}`))
	request := question(Config{Provider: "openai", URL: m.URL, Model: "m"})
	request.Schema = &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{"size": {Type: "string", Enum: []any{`15" screen`}}}}
	reply := mustAsk(t, quickClient(), request)
	if sent := m.seen()[0].body; strings.Contains(sent, `"enum"`) || !strings.Contains(sent, "screen") || string(reply.Value) != `{"size":"15\" screen"}` {
		t.Errorf("sent %s and got %s", sent, reply.Value)
	}
}
