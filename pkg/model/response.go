package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/gavel/gavel/pkg/ledger"
)

// maxReplyBytes bounds a response body, apart from its log-probabilities.
const maxReplyBytes = 1 << 20

// completion is what a model wrote.
type completion struct {
	text, reasoning string
	// cutOff says that the token cap or the size limit ended it.
	cutOff bool
	// brokeGrammar says that the server could not parse what its own model wrote.
	brokeGrammar bool
	// looped says that the server stopped a model that kept writing one token.
	looped  bool
	tokens  tokens
	written []writtenToken
}

// envelope holds the response of any of the three APIs, whose fields do not collide.
type envelope struct {
	Choices []struct {
		Message      message `json:"message"`
		FinishReason string  `json:"finish_reason"`
		Error        any     `json:"error"`
		Logprobs     struct {
			Content []writtenToken `json:"content"`
		} `json:"logprobs"`
	} `json:"choices"`
	Usage reportedUsage `json:"usage"`
	Error any           `json:"error"`

	// Anthropic
	Content     content `json:"content"`
	StopReason  string  `json:"stop_reason"`
	StopDetails struct {
		Category    string `json:"category"`
		Explanation string `json:"explanation"`
	} `json:"stop_details"`

	// Ollama
	Message          message        `json:"message"`
	Done             *bool          `json:"done"`
	DoneReason       string         `json:"done_reason"`
	PromptEvalCached count          `json:"prompt_eval_cached_count"`
	PromptEvalCount  count          `json:"prompt_eval_count"`
	EvalCount        count          `json:"eval_count"`
	Logprobs         []writtenToken `json:"logprobs"`
}

type message struct {
	Content          content `json:"content"`
	Refusal          string  `json:"refusal"`
	Reasoning        string  `json:"reasoning"`
	ReasoningContent string  `json:"reasoning_content"`
	Thinking         string  `json:"thinking"`
}

// content is a string, or the text blocks of a list.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return fastjson.Unmarshal(data, (*string)(c))
	}
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	var text strings.Builder
	blocks, _ := value.([]any)
	for _, block := range blocks {
		if textAt(block, "type") == "text" {
			text.WriteString(textAt(block, "text"))
		}
	}
	*c = content(text.String())
	return nil
}

// count is a token count, or zero for anything that cannot be one.
type count int

func (c *count) UnmarshalJSON(data []byte) error {
	var value float64
	if json.Unmarshal(bytes.Trim(data, `"`), &value) == nil && value > 0 && value < 1e8 {
		*c = count(value)
	}
	return nil
}

type reportedUsage struct {
	Prompt     count `json:"prompt_tokens"`
	Completion count `json:"completion_tokens"`
	Total      count `json:"total_tokens"`
	CacheHit   count `json:"prompt_cache_hit_tokens"`
	Details    struct {
		Cached  count `json:"cached_tokens"`
		Written count `json:"cache_write_tokens"`
		Created count `json:"cache_creation_input_tokens"`
	} `json:"prompt_tokens_details"`

	// Anthropic's input leaves out both kinds of cached token.
	Input        count `json:"input_tokens"`
	CacheRead    count `json:"cache_read_input_tokens"`
	CacheCreated count `json:"cache_creation_input_tokens"`
	Output       count `json:"output_tokens"`
}

func (e envelope) tokens() tokens {
	u := e.Usage
	t := tokens{
		input:   int(cmp.Or(u.Prompt, u.Input+u.CacheRead+u.CacheCreated, e.PromptEvalCount)),
		cached:  int(cmp.Or(u.Details.Cached, u.CacheHit, u.CacheRead, e.PromptEvalCached)),
		written: int(cmp.Or(u.Details.Written, u.Details.Created, u.CacheCreated)),
		output:  int(cmp.Or(u.Completion, u.Output, e.EvalCount)),
	}
	if t.cached+t.written > t.input {
		// Some gateways pass on Anthropic's way of counting under OpenAI's names.
		t.input += t.cached + t.written
	}
	if t.input > 0 {
		// Gemini's thinking shows only in the total.
		t.output = max(t.output, int(u.Total)-t.input)
	}
	return t
}

// readResponse checks, in this order, for an error whatever the status, a refusal, and the finish reason.
func readResponse(t target, status int, header http.Header, body []byte) (completion, *fault) {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	var e envelope
	// A field of an unexpected type is skipped, and the rest is still read.
	var mistyped *json.UnmarshalTypeError
	err := json.Unmarshal(body, &e)
	readable := err == nil || errors.As(err, &mistyped)
	c := completion{tokens: e.tokens()}

	if said, found := readComplaint(body, e); found || status/100 != 2 {
		if bad := (completion{brokeGrammar: grammarWords.MatchString(said.message), looped: loopWords.MatchString(said.message)}); bad.brokeGrammar || bad.looped {
			return bad, nil
		}
		return c, said.classify(t, status, header)
	}

	var reply message
	var finish string
	switch {
	case len(e.Choices) > 0:
		reply, finish, c.written = e.Choices[0].Message, e.Choices[0].FinishReason, e.Choices[0].Logprobs.Content
	case e.StopReason != "" || e.Content != "":
		reply, finish = message{Content: e.Content}, e.StopReason
	case e.Done != nil:
		// Older releases of Ollama end a loop without an error, and without being done.
		c.looped = !*e.Done
		reply, finish, c.written = e.Message, e.DoneReason, e.Logprobs
	case !readable && len(body) > 0:
		return c, glitch("the response is not JSON: check that url is the API's base", string(body))
	default:
		return c, glitch("the response holds no completion", "")
	}
	c.text, c.reasoning = string(reply.Content), cmp.Or(reply.ReasoningContent, reply.Reasoning, reply.Thinking)

	switch finish = strings.ToLower(finish); {
	case reply.Refusal != "" || finish == "refusal":
		reason := strings.Trim(e.StopDetails.Category+": "+e.StopDetails.Explanation, ": ")
		return c, &fault{kind: Refused, summary: "the model refused to answer", detail: cmp.Or(reply.Refusal, reason, c.text)}
	case strings.HasPrefix(finish, "content_filter"):
		return c, &fault{kind: Refused, summary: "the provider's content filter refused the reply", detail: finish}
	case finish == "model_context_window_exceeded":
		return c, tooLarge("the prompt and reply exceed the model's context size")
	case finish == "error" || finish == "abort" || finish == "aborted" || finish == "insufficient_system_resource":
		return c, glitch("the provider broke off the reply", finish)
	}
	c.cutOff = finish == "length" || finish == "max_tokens"
	return c, nil
}

// answer is the text to read. vLLM can file a whole constrained answer under reasoning.
func (c completion) answer() string {
	if strings.TrimSpace(c.text) == "" && json.Valid([]byte(c.reasoning)) {
		return c.reasoning
	}
	return c.text
}

// valueAt follows keys through decoded JSON, and gives nil where they lead nowhere.
func valueAt(value any, keys ...string) any {
	for _, key := range keys {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

func textAt(value any, keys ...string) string {
	text, _ := valueAt(value, keys...).(string)
	return text
}

// tokens is one request's count. input includes cached and written.
type tokens struct {
	input, cached, written, output int
}

// usage is the count as one call.
func (t tokens) usage(price Price) ledger.Usage {
	return ledger.Usage{Calls: 1, InputTokens: t.input, CachedTokens: t.cached, OutputTokens: t.output, Cost: price.of(t)}
}
