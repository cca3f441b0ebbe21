package model

import (
	"fmt"
	"strings"
	"testing"
)

func TestClaudeThinking(t *testing.T) {
	for setting, want := range map[string]string{
		"claude-sonnet-4-6 ":        "500 null null",
		"claude-sonnet-4-6 none":    "500 null null",
		"claude-opus-4-7 high":      `4596 {"type":"adaptive"} "high"`,
		"claude-haiku-4-5 medium":   `4596 {"budget_tokens":2048,"type":"enabled"} null`,
		"claude-sonnet-5 ":          "4596 null null",
		"claude-mythos-preview ":    "4596 null null",
		"claude-opus-5 none":        `500 {"type":"disabled"} null`,
		"claude-haiku-5-5 none":     `500 {"type":"disabled"} null`,
		"claude-sonnet-5-5 none":    `500 {"type":"between_tools"} null`,
		"claude-sonnet-5-5 minimal": `4596 {"type":"adaptive"} "low"`,
		"claude-opus-5-5 none":      `4596 {"type":"adaptive"} "low"`,
		"claude-fable-5 none":       `4596 {"type":"adaptive"} "low"`,
	} {
		m := newMock(t, says(ruling))
		model, effort, _ := strings.Cut(setting, " ")
		mustAsk(t, quickClient(), question(Config{Provider: "anthropic", URL: m.URL, Model: model, ReasoningEffort: effort}))
		sent := m.seen()[0]
		if got := fmt.Sprintf("%v %s %s", sent.field("max_tokens"), encode(sent.field("thinking")), encode(valueAt(sent.field("output_config"), "effort"))); got != want {
			t.Errorf("%s: got %s, want %s", setting, got, want)
		}
	}
}

func TestOllamaThinking(t *testing.T) {
	refusal := responds(400, `{"error":"think value \"high\" is not supported for this model"}`)
	for setting, want := range map[string]string{
		"qwen3 ": "[false]", "qwen3 minimal": "[low]", "gpt-oss:20b ": "[low]", "gpt-oss:20b xhigh": "[high]", "old high": "[high true]",
	} {
		model, effort, _ := strings.Cut(setting, " ")
		m := newMock(t, says(ruling))
		if m.page("/api/ps", responds(200, `{"models":[]}`)); model == "old" {
			m.play(refusal, says(ruling))
		}
		mustAsk(t, quickClient(), question(Config{Provider: "ollama", URL: m.URL, Model: model, ReasoningEffort: effort}))
		var got []any
		for _, sent := range m.seen() {
			got = append(got, sent.field("think"))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: sent %v, want %s", setting, got, want)
		}
	}
}
