package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/gavel/gavel/internal/text/words"
)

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
	// ReasoningEffort is none, minimal, low, medium, high, xhigh or max. Empty turns thinking off
	// where the provider has a switch for it, and is the model's default elsewhere.
	ReasoningEffort string `json:"reasoning_effort,omitempty"`
	// Small asks for short answers and citations without quotes, for a model of under two billion
	// parameters on a server that enforces the schema.
	Small bool `json:"small,omitempty"`
	// Vision says that the model can see, and may be sent a case's photos and scans.
	Vision bool `json:"vision,omitempty"`
}

// Price is the cost of a million tokens. CachedInput defaults to Input, and CacheWrite to 1.25 times Input.
type Price struct {
	Input       float64 `json:"input,omitempty"`
	CachedInput float64 `json:"cached_input,omitempty"`
	CacheWrite  float64 `json:"cache_write,omitempty"`
	Output      float64 `json:"output,omitempty"`
}

var (
	// Some keys are valid variable names, but no name has so long a run without an underscore.
	keyLike = regexp.MustCompile(`[A-Za-z0-9]{28}`)

	outputModes = []string{outputSchema, outputObject, outputText}
	efforts     = []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}
)

// Validate reports the first setting that cannot work, and how to fix it. It makes no request
// and does not look for the key.
func (c Config) Validate() error {
	if _, known := profiles[c.provider()]; !known && c.provider() != auto {
		names := strings.Join(slices.Sorted(maps.Keys(profiles)), ", ")
		return fmt.Errorf("unknown provider %q: use auto or one of %s", c.Provider, names)
	}
	if _, err := c.base(); err != nil {
		return err
	}
	switch {
	case c.name() == "":
		return errors.New("model is missing: give the name that the endpoint knows it by")
	case c.APIKeyEnv != "" && (!words.IsIdentifier(c.APIKeyEnv) || keyLike.MatchString(c.APIKeyEnv)):
		return errors.New("api_key_env must be the name of an environment variable, such as OPENAI_API_KEY, with no $ and not the key itself")
	case c.Output != "" && !slices.Contains(outputModes, c.Output):
		return fmt.Errorf("unknown output %q: use one of %s", c.Output, strings.Join(outputModes, ", "))
	case c.ReasoningEffort != "" && !slices.Contains(efforts, c.ReasoningEffort):
		return fmt.Errorf("unknown reasoning_effort %q: use one of %s", c.ReasoningEffort, strings.Join(efforts, ", "))
	case min(c.RequestsPerMinute, c.TokensPerMinute, c.ContextTokens) < 0:
		return errors.New("requests_per_minute, tokens_per_minute and context_tokens cannot be negative")
	case c.Timeout != 0 && c.Timeout < time.Millisecond:
		return errors.New("timeout must be a positive duration with a unit, such as 90s")
	}
	for _, price := range []float64{c.Price.Input, c.Price.CachedInput, c.Price.CacheWrite, c.Price.Output} {
		if price < 0 || math.IsNaN(price) || math.IsInf(price, 0) {
			return errors.New("a price must be zero or more, per million tokens")
		}
	}
	return nil
}

// Endpoint identifies the server, the same however its URL was spelt. It holds no user name,
// password or query, so it is safe to log. It is empty if the URL is not valid.
func (c Config) Endpoint() string {
	base, err := c.base()
	if err != nil {
		return ""
	}
	return base.Scheme + "://" + base.Host + base.Path
}

// Cost prices a call. Input includes the cached tokens.
func (c Config) Cost(input, cached, output int) float64 {
	return c.Price.of(tokens{input: input, cached: cached, output: output})
}

// Dearest is the most that a million tokens of any kind cost.
func (p Price) Dearest() float64 { return max(p.Input, p.CachedInput, p.write(), p.Output) }

func (p Price) write() float64 { return cmp.Or(p.CacheWrite, cacheWriteFactor*p.Input) }

func (p Price) of(t tokens) float64 {
	fresh := max(t.input-t.cached-t.written, 0)
	return (float64(fresh)*p.Input +
		float64(t.cached)*cmp.Or(p.CachedInput, p.Input) +
		float64(t.written)*p.write() +
		float64(t.output)*p.Output) / 1e6
}

func (c Config) name() string { return strings.TrimSpace(c.Model) }

// family is the model's name as its maker spells it, without a gateway's prefix.
func (c Config) family() string {
	name := strings.ToLower(c.name())
	return name[strings.LastIndex(name, "/")+1:]
}

// provider is the one configured or implied by the host name, and otherwise auto.
func (c Config) provider() string { return c.site().provider }

// site is what a Config's Provider and URL come to. A call needs it a dozen times.
type site struct {
	provider string
	base     url.URL
	err      error
}

var sites, _ = lru.New[[2]string, *site](256) // It fails only for a size of zero.

func (c Config) site() *site {
	key := [2]string{c.Provider, c.URL}
	s, known := sites.Peek(key)
	if !known {
		s = &site{provider: c.findProvider()}
		s.base, s.err = c.findBase(profiles[s.provider])
		sites.Add(key, s)
	}
	return s
}

func (c Config) findProvider() string {
	name := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(c.Provider)), ".", "")
	if name != "" && name != auto {
		return name
	}
	if parsed, err := url.Parse(strings.TrimSpace(c.URL)); err == nil {
		host := strings.ToLower(parsed.Hostname())
		for name, p := range profiles {
			if p.hosts != nil && p.hosts.MatchString(host) {
				return name
			}
		}
	}
	return auto
}

// base is the normalised URL that API paths are appended to. Its errors never quote the URL,
// which may hold a password.
func (c Config) base() (url.URL, error) {
	s := c.site()
	return s.base, s.err
}

func (c Config) findBase(p profile) (url.URL, error) {
	text := strings.TrimSpace(c.URL)
	if text == "" && p.host != "" {
		text = "https://" + p.host
	}
	if text == "" {
		return url.URL{}, errors.New("url is missing: give the API's base, such as http://127.0.0.1:8080/v1, or name a hosted provider")
	}
	base, err := url.Parse(text)
	if err != nil || (base.Scheme != "http" && base.Scheme != "https") || base.Hostname() == "" {
		return url.URL{}, errors.New("url must start with http:// or https:// and name a host, as in http://127.0.0.1:8080/v1")
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[base.Scheme]
	base.Host = strings.TrimSuffix(strings.ToLower(base.Host), defaultPort)
	base.Path = basePath(strings.TrimRight(base.Path, "/"), cmp.Or(p.path, "/v1"))
	base.RawPath, base.Fragment = "", ""
	return *base, nil
}

func basePath(path, usual string) string {
	if root, native := strings.CutSuffix(path, ollamaPath); native || path == "" {
		return root + usual
	}
	for _, operation := range []string{chatPath, messagesPath, modelsPath} {
		if base, pasted := strings.CutSuffix(path, operation); pasted {
			return base
		}
	}
	return path
}
