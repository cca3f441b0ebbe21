package model

import (
	"cmp"
	"regexp"
	"strings"
)

const (
	noEffort = "none"
	// leastBudget is the smallest thinking budget that Claude takes.
	leastBudget = 1024
)

// fitThinking applies the configured effort, as far as the model can follow it.
func (p *profile) fitThinking(model, effort string) {
	switch {
	case effort == noEffort && p.claude && p.thinks && claudeOffSwitch(model) == "",
		cmp.Or(effort, noEffort) == noEffort && p.grammar && strings.Contains(model, "gpt-oss"):
		// These cannot stop thinking.
		effort = "low"
	case effort == "minimal" && (p.claude || p.provider == "ollama"):
		effort = "low"
	case effort == "xhigh" && p.provider == "ollama":
		effort = "high"
	}
	if p.effort = effort; effort != "" {
		p.thinks = effort != noEffort
	}
	p.thinkLevel = p.thinks && p.api == ollamaAPI
}

// vLLM rejects template arguments for Mistral's tokenizers.
var mistralFamily = regexp.MustCompile(`(?i)[sx]tral`)

func setThinking(body fields, t target, p profile) {
	effort := p.effort
	switch p.provider {
	case "deepseek":
		body["thinking"] = fields{"type": "disabled"}
		if p.thinks {
			body["thinking"], body["reasoning_effort"] = fields{"type": "enabled"}, effort
		}
	case "qwen":
		body["enable_thinking"] = p.thinks
	case "vllm", "llamacpp":
		if !mistralFamily.MatchString(t.Model) {
			body["chat_template_kwargs"] = fields{"enable_thinking": p.thinks}
		}
		if p.thinks {
			body["reasoning_effort"] = effort
		}
	case "openrouter":
		if effort != "" {
			body["reasoning"] = fields{"effort": effort}
		}
	default:
		if effort != "" {
			body["reasoning_effort"] = effort
		}
	}
}

// claudeThinking gives the Messages API's thinking setting and effort. Either may be empty.
func claudeThinking(model string, p profile, limit int) (thinking fields, effort string) {
	switch release := version(claudeVersion, model); {
	case p.effort == "":
		return nil, ""
	case p.effort == noEffort:
		if off := claudeOffSwitch(model); off != "" {
			return fields{"type": off}, ""
		}
		return nil, ""
	case release == 0 || release >= 406:
		return fields{"type": "adaptive"}, p.effort
	}
	// Earlier models take a budget, which must leave room for the answer.
	budget := cmp.Or(map[string]int{"low": leastBudget, "medium": 2 * leastBudget}[p.effort], thinkingRoom)
	if budget = min(budget, limit-leastCap); budget < leastBudget {
		return nil, ""
	}
	return fields{"type": "enabled", "budget_tokens": budget}, ""
}

// claudeOffSwitch is the thinking type that stops a model which thinks by default, if it has one.
func claudeOffSwitch(model string) string {
	switch release := version(claudeVersion, model); {
	case strings.Contains(model, "sonnet") && release == 505:
		return "between_tools"
	case strings.Contains(model, "haiku") && release == 505,
		(strings.Contains(model, "sonnet") || strings.Contains(model, "opus")) && release == 500:
		return "disabled"
	}
	return ""
}
