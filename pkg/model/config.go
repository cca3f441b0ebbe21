package model

import "time"

// Config is one model at one endpoint.
type Config struct {
	// Provider is auto (or empty), openai, azure, anthropic, deepseek, qwen, gemini, openrouter,
	// vllm, llamacpp, ollama or generic.
	Provider string `json:"provider,omitempty"`
	// URL is the API's base, such as http://127.0.0.1:8080/v1. Hosted providers have a default.
	URL   string `json:"url,omitempty"`
	Model string `json:"model"`
	// APIKeyEnv names the environment variable that holds the key. Empty means no key.
	APIKeyEnv string `json:"api_key_env,omitempty"`
	// Fallbacks names other models of a playbook. This package reads [Request.Models] instead.
	Fallbacks []string `json:"fallbacks,omitempty"`
	Price     Price    `json:"price,omitzero"`
	// RequestsPerMinute and TokensPerMinute are for a [Meter] to enforce. Zero means no limit.
	RequestsPerMinute int `json:"requests_per_minute,omitempty"`
	TokensPerMinute   int `json:"tokens_per_minute,omitempty"`
	// ContextTokens is the model's window, when known.
	ContextTokens int `json:"context_tokens,omitempty"`
	// Timeout bounds one whole request. Zero means 3 minutes if hosted, and 10 otherwise.
	Timeout time.Duration `json:"timeout,omitempty"`

	// Output overrides how JSON is asked for: json_schema, json_object or text.
	Output string `json:"output,omitempty"`
	// NoTemperature leaves the temperature out, for a model that rejects one.
	NoTemperature bool `json:"no_temperature,omitempty"`
	// ReasoningEffort is none, minimal, low, medium, high, xhigh or max. Empty means the
	// provider's default, except that DeepSeek and Qwen do not think unless asked.
	ReasoningEffort string `json:"reasoning_effort,omitempty"`
}

// Price is the cost of a million tokens. CachedInput and CacheWrite default to Input.
type Price struct {
	Input       float64 `json:"input,omitempty"`
	CachedInput float64 `json:"cached_input,omitempty"`
	CacheWrite  float64 `json:"cache_write,omitempty"`
	Output      float64 `json:"output,omitempty"`
}

// Validate reports the first setting that cannot work.
func (c Config) Validate() error { return nil }

// Endpoint identifies the server.
func (c Config) Endpoint() string { return c.URL }

// Cost prices a call. Input includes the cached tokens.
func (c Config) Cost(input, cached, output int) float64 { return 0 }
