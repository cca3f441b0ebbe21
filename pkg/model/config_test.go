package model

import (
	"math"
	"strings"
	"testing"
)

func TestEndpoints(t *testing.T) {
	for _, c := range []struct{ provider, url, wantProvider, want string }{
		{"", "http://127.0.0.1:8080/v1/", auto, "http://127.0.0.1:8080/v1"},
		{"auto", " HTTP://LocalHost:80/v1/chat/completions/ ", auto, "http://localhost/v1"},
		{"", "http://localhost:11434", auto, "http://localhost:11434/v1"},
		{"Ollama", "http://localhost:11434/api/chat", "ollama", "http://localhost:11434/v1"},
		{"", "https://me:pw@gateway.example/chat/completions?key=k#x", auto, "https://gateway.example"},
		{"openai", "", "openai", "https://api.openai.com/v1"},
		{"", "https://api.anthropic.com/v1/messages", "anthropic", "https://api.anthropic.com/v1"},
		{"", "https://shop.openai.azure.com/", "azure", "https://shop.openai.azure.com/openai/v1"},
		{"", "https://dashscope.aliyuncs.com", "qwen", "https://dashscope.aliyuncs.com/compatible-mode/v1"},
		{"", "https://openrouter.ai", "openrouter", "https://openrouter.ai/api/v1"},
		{"", "https://api.openai.com.example/v1", auto, "https://api.openai.com.example/v1"},
	} {
		cfg := Config{Provider: c.provider, URL: c.url, Model: "m"}
		if err := cfg.Validate(); err != nil || cfg.Endpoint() != c.want || cfg.provider() != c.wantProvider {
			t.Errorf("%q: got %s at %s, %v; want %s at %s", c.url, cfg.provider(), cfg.Endpoint(), err, c.wantProvider, c.want)
		}
	}
}

func TestValidateNamesTheFixAndNoSecret(t *testing.T) {
	for want, spoil := range map[string]func(*Config){
		"use auto or one of":      func(c *Config) { c.Provider = "opnai" },
		"url is missing":          func(c *Config) { c.Provider = "azure" },
		"must start with http://": func(c *Config) { c.URL = "me:hunter2@localhost:8080" },
		"model is missing":        func(c *Config) { c.Model = " " },
		"not the key itself":      func(c *Config) { c.APIKeyEnv = "sk-hunter2" },
		"environment variable":    func(c *Config) { c.APIKeyEnv = "gsk_" + strings.Repeat("hunter2", 5) },
		"unknown output":          func(c *Config) { c.Output = "json" },
		"reasoning_effort":        func(c *Config) { c.ReasoningEffort = "lots" },
		"cannot be negative":      func(c *Config) { c.ContextTokens = -1 },
		"with a unit":             func(c *Config) { c.Timeout = 30 },
		"a price":                 func(c *Config) { c.Price.Output = math.NaN() },
	} {
		cfg := Config{Provider: "openai", Model: "m"}
		spoil(&cfg)
		if err := cfg.Validate(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDashScopeHosts(t *testing.T) {
	for host, want := range map[string]string{
		"dashscope": "qwen", "dashscope-us": "qwen", "cn-hongkong.dashscope": "qwen", "coding-intl.dashscope": "qwen",
		"trial.ap-southeast-1.maas": "qwen", "oss-cn-beijing": auto,
	} {
		if got := (Config{URL: "https://" + host + ".aliyuncs.com"}).provider(); got != want {
			t.Errorf("%s: got %s, want %s", host, got, want)
		}
	}
}
