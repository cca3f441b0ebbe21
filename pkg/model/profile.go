package model

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	auto = "auto"

	outputSchema = "json_schema"
	outputObject = "json_object"
	outputText   = "text"

	chatPath     = "/chat/completions"
	messagesPath = "/messages"
	modelsPath   = "/models"
	ollamaPath   = "/api/chat"

	hostedTimeout     = 3 * time.Minute
	selfHostedTimeout = 10 * time.Minute
)

// api is a request format.
type api int

const (
	chatAPI api = iota
	messagesAPI
	ollamaAPI
)

// cacheMarker is how a prompt's cacheable prefix is pointed out.
type cacheMarker int

const (
	automaticCache cacheMarker = iota
	cacheControl
	cacheBreakpoint
)

// profile is what one model at one provider accepts. No request body works everywhere.
type profile struct {
	provider string
	// hosts matches a hosted provider's names; host and path make its default URL.
	hosts      *regexp.Regexp
	host, path string

	api    api
	output string
	cache  cacheMarker
	// schemaFirst says that the reply's schema precedes the messages in the cached prefix, and
	// schemaWanted that the configuration asks for it all the same.
	schemaFirst, schemaWanted bool
	// leastCached is the shortest prefix, in tokens, that may be cached.
	leastCached int
	// grammar says that the server turns the schema into a grammar, which can hold bounds.
	grammar bool
	// stopsAtWindow says that a cap beyond the window is harmless, where others reject it.
	stopsAtWindow bool
	// completionCap selects max_completion_tokens over max_tokens.
	completionCap bool
	noTemperature bool
	// thinks says that hidden reasoning shares the token cap with the answer.
	thinks bool
	// effort is the reasoning effort to send, if any. thinkLevel sends it as Ollama's think.
	effort     string
	thinkLevel bool
	claude     bool
	// odds says that token log-probabilities may be asked for.
	odds bool
	// window is the context size, or 0 if unknown.
	window int
}

var profiles = map[string]profile{
	"openai": {
		hosts: regexp.MustCompile(`(^|\.)api\.openai\.com$`),
		host:  "api.openai.com", completionCap: true, schemaFirst: true,
	},
	"azure": {
		hosts: regexp.MustCompile(`\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$`),
		path:  "/openai/v1", completionCap: true, schemaFirst: true,
	},
	"anthropic": {
		hosts: regexp.MustCompile(`^api\.anthropic\.com$`),
		host:  "api.anthropic.com", api: messagesAPI, cache: cacheControl, schemaFirst: true,
	},
	"deepseek": {
		hosts: regexp.MustCompile(`^api\.deepseek\.com$`),
		host:  "api.deepseek.com", output: outputObject,
	},
	"qwen": {
		hosts: regexp.MustCompile(`(^|[.-])(dashscope[a-z-]*|maas)\.aliyuncs\.com$`),
		host:  "dashscope-intl.aliyuncs.com", path: "/compatible-mode/v1", output: outputObject, cache: cacheControl,
	},
	"gemini": {
		hosts: regexp.MustCompile(`^generativelanguage\.googleapis\.com$`),
		host:  "generativelanguage.googleapis.com", path: "/v1beta/openai", noTemperature: true, thinks: true,
	},
	"openrouter": {
		hosts: regexp.MustCompile(`(^|\.)openrouter\.ai$`),
		host:  "openrouter.ai", path: "/api/v1",
	},
	"vllm":     {grammar: true, odds: true},
	"llamacpp": {grammar: true, odds: true, stopsAtWindow: true},
	"ollama":   {grammar: true, odds: true, stopsAtWindow: true},
	"generic":  {odds: true},
}

func (p profile) hosted() bool { return p.hosts != nil }

func (p profile) timeout(cfg Config) time.Duration {
	if p.hosted() {
		return cmp.Or(cfg.Timeout, hostedTimeout)
	}
	return cmp.Or(cfg.Timeout, selfHostedTimeout)
}

// profileFor combines the provider, what its server said, the model's family and the overrides.
func profileFor(cfg Config, found server) profile {
	provider := cfg.provider()
	if provider == auto {
		provider = cmp.Or(found.provider, "generic")
	}
	p := profiles[provider]
	p.provider = provider
	if provider == "ollama" && found.ollamaAPI {
		p.api = ollamaAPI
	}
	if !p.grammar {
		p.fitFamily(cfg)
	}
	p.window = cmp.Or(cfg.ContextTokens, found.window(cfg.name()))
	p.output = cmp.Or(cfg.Output, p.output, outputSchema)
	p.schemaWanted = cfg.Output == outputSchema || cfg.Small
	p.fitThinking(cfg.family(), cfg.ReasoningEffort)
	p.noTemperature = p.noTemperature || cfg.NoTemperature || (p.thinks && p.claude)
	return p
}

var (
	oSeries       = regexp.MustCompile(`^o\d(-|$)`)
	gptVersion    = regexp.MustCompile(`^gpt-(\d)(?:\.(\d+))?(?:\D|$)`)
	claudeVersion = regexp.MustCompile(`(?:^|\.)claude-(?:[a-z]+-)?(\d)(?:[-.](\d))?(?:\D|$)`)
)

// fitFamily applies what a model's name tells, which holds behind a gateway too.
func (p *profile) fitFamily(cfg Config) {
	name := cfg.family()
	gpt, claude := version(gptVersion, name), version(claudeVersion, name)
	switch {
	case gpt >= 500 || oSeries.MatchString(name):
		p.noTemperature, p.thinks, p.odds = true, true, false
		p.completionCap = p.provider != "openrouter"
		if gpt >= 506 {
			p.cache = cacheBreakpoint
		}
	case strings.Contains(name, "claude-"), p.provider == "anthropic":
		// A name without a version is taken for a recent model.
		p.claude, p.odds = true, false
		p.noTemperature, p.thinks = claude == 0 || claude > 406, claude == 0 || claude >= 500
	case strings.HasPrefix(name, "gemini-"):
		p.noTemperature, p.thinks, p.odds = true, true, false
	case gpt >= 400 && (p.provider == "openai" || p.provider == "azure"):
		p.odds = true
	case p.provider == "azure" && gpt == 0:
		// The name hides the model. All of them work without a temperature, and those that take
		// no breakpoints say so.
		p.noTemperature, p.cache = true, cacheBreakpoint
	}
	maker, _, _ := strings.Cut(strings.ToLower(cfg.name()), "/")
	if p.provider == "openrouter" && (maker == "anthropic" || maker == "qwen") {
		p.cache = cacheControl
	}
	p.schemaFirst = p.schemaFirst || p.cache == cacheBreakpoint || (p.provider == "openrouter" && (maker == "anthropic" || maker == "openai"))
	if p.leastCached = 1024; claude >= 505 {
		p.leastCached = 512
	}
}

// version reads 5.6 as 506, and gives 0 for a name of another family.
func version(family *regexp.Regexp, name string) int {
	match := family.FindStringSubmatch(name)
	if match == nil {
		return 0
	}
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2])
	return major*100 + minor
}
