package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A provider that asks for a wait this long has run out of quota.
const longestWait = time.Hour

// statusOverloaded is Anthropic's own.
const statusOverloaded = 529

// What providers' errors say. Codes are matched where there is one, and wording otherwise.
var (
	filterCodes   = regexp.MustCompile(`content_filter|content_policy_violation|responsibleaipolicyviolation|data_?inspection_?failed|invalid_prompt`)
	filterWords   = regexp.MustCompile(`content exists risk`)
	overflowCodes = regexp.MustCompile(`context_length_exceeded|exceed_context_size_error|request_too_large|string_above_max_length`)
	overflowWords = regexp.MustCompile(`maximum context length|maximum model length|prompt is too long|range of input length|` +
		`exceeds? (the )?(available |model's )?context (window|size|length|limit)|longer than the context length|input token count.*exceeds`)
	creditCodes = regexp.MustCompile(`insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)|arrearage|freetieronly|billing_`)
	creditWords = regexp.MustCompile(`credit balance is too low|(specified (workspace )?|reached your )api usage limits|free (allocated )?quota`)
	// llama.cpp and Ollama report a bad reply as their own failure.
	grammarWords = regexp.MustCompile(`^Failed to parse input|^error parsing tool call|produced output that does not match the expected`)
	loopWords    = regexp.MustCompile(`token repeat limit reached`)
	keyWords     = regexp.MustCompile(`api[ _]key (not valid|expired)|valid api key`)
	modelWords   = regexp.MustCompile(`model not exist|not a valid model|model \S+ (not found|does not exist)`)
)

// complaint is a provider's error, in whichever shape it came.
type complaint struct {
	message string
	// codes is every code and type in it, in lower case.
	codes string
	// status is a numeric code, which can contradict a status of 200.
	status     int
	retryDelay time.Duration
	perDay     bool
	moderated  bool
}

// readComplaint reports whether the body holds an error, and describes the body either way.
func readComplaint(body []byte, e envelope) (complaint, bool) {
	inner := e.Error
	if len(e.Choices) > 0 && isBlank(inner) {
		inner = e.Choices[0].Error
	}
	if isBlank(inner) && (len(e.Choices) > 0 || e.StopReason != "" || e.Done != nil) {
		return complaint{}, false
	}
	var whole any
	if json.Unmarshal(body, &whole) != nil {
		return complaint{message: string(body)}, false
	}
	if list, wrapped := whole.([]any); wrapped && len(list) > 0 {
		inner = valueAt(list[0], "error")
	}
	if isBlank(inner) {
		return describe(whole), textAt(whole, "object") == "error"
	}
	return describe(inner), true
}

func isBlank(value any) bool {
	object, isObject := value.(map[string]any)
	return value == nil || value == "" || value == false || (isObject && len(object) == 0)
}

func describe(e any) complaint {
	c := complaint{
		message: cmp.Or(textAt(e), textAt(e, "message"), textAt(e, "detail")),
		codes: strings.ToLower(strings.Join([]string{
			textAt(e, "code"), textAt(e, "type"), textAt(e, "innererror", "code"), textAt(e, "details", "error_code"),
		}, " ")),
		moderated: valueAt(e, "metadata", "reasons") != nil || valueAt(e, "metadata", "flagged_input") != nil,
	}
	c.status, _ = strconv.Atoi(fmt.Sprint(valueAt(e, "code")))
	details, _ := valueAt(e, "details").([]any)
	for _, detail := range details {
		if delay, err := time.ParseDuration(textAt(detail, "retryDelay")); err == nil {
			c.retryDelay = delay
		}
		violations, _ := valueAt(detail, "violations").([]any)
		for _, violation := range violations {
			c.perDay = c.perDay || strings.Contains(textAt(violation, "quotaId"), "PerDay")
		}
	}
	// OpenRouter passes its upstream's error on as a string.
	if raw := textAt(e, "metadata", "raw"); raw != "" {
		var upstream any
		_ = json.Unmarshal([]byte(raw), &upstream)
		cause := describe(valueAt(upstream, "error"))
		c.message += ": " + cmp.Or(cause.message, raw)
		c.codes += " " + cause.codes
	}
	return c
}

func (c complaint) classify(t target, status int, header http.Header) *fault {
	if status/100 == 2 && c.status >= 400 && c.status < 600 {
		status = c.status
	}
	wait := cmp.Or(askedWait(header), max(c.retryDelay, 0))
	f := c.aboutPrompt(status)
	if f == nil {
		f = c.aboutSetUp(t, status, wait)
	}
	if f == nil {
		f = c.byStatus(status, header.Get("X-Should-Retry"))
		f.wait = wait
	}
	f.detail = c.message
	return f
}

func (c complaint) aboutPrompt(status int) *fault {
	words := strings.ToLower(c.message)
	switch {
	case status > 500:
		return nil
	case c.moderated || filterCodes.MatchString(c.codes) || (status != 500 && filterWords.MatchString(words)):
		return &fault{kind: Refused, summary: "the provider's content filter refused the prompt"}
	case strings.HasPrefix(words, "request too large") && (status == http.StatusTooManyRequests || strings.Contains(c.codes, "rate_limit")):
		return &fault{kind: Rejected, summary: "the request alone exceeds the account's tokens per minute: raise that limit or shorten the case"}
	case status == http.StatusRequestEntityTooLarge || overflowCodes.MatchString(c.codes) || overflowWords.MatchString(words):
		return tooLarge("the prompt exceeds the model's context size")
	}
	return nil
}

func (c complaint) aboutSetUp(t target, status int, wait time.Duration) *fault {
	words := strings.ToLower(c.message)
	if status >= 500 {
		// Such an error may repeat the prompt, whose words must not stop an endpoint.
		words = ""
	}
	// DashScope gives its per-minute throttle the code of an empty account.
	throttled := (strings.Contains(words, "#token-limit") && !creditWords.MatchString(words)) ||
		(status == http.StatusPaymentRequired && wait > 0)
	switch {
	case !throttled && (status == http.StatusPaymentRequired || creditCodes.MatchString(c.codes) || creditWords.MatchString(words)):
		return standstill("the account is out of credit or over its spending limit: top it up or raise the limit")
	case c.perDay:
		return standstill("the daily quota is spent: raise it, or wait for it to reset")
	case wait >= longestWait:
		return standstill(fmt.Sprintf("the provider asks for a wait of %s: raise the quota, or use another deployment", wait.Round(time.Minute)))
	case status == http.StatusUnauthorized || status == http.StatusForbidden || keyWords.MatchString(words):
		f := standstill(fmt.Sprintf("the key in %s was refused (HTTP %d): check it, and that it may use the model %s", t.APIKeyEnv, status, t.name()))
		if t.key == "" {
			f.summary = fmt.Sprintf("the endpoint wants a key (HTTP %d): set GAVEL_API_KEY, or api_key_env in a playbook", status)
		}
		// A firewall answers 403 to single prompts that it dislikes.
		f.suspect = status == http.StatusForbidden
		return f
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed ||
		strings.Contains(c.codes, "model_not_found") || modelWords.MatchString(words):
		return standstill(fmt.Sprintf("the model %s was not found (HTTP %d): check its name, and that url is the API's base", t.name(), status))
	case status/100 == 3:
		return standstill(fmt.Sprintf("the endpoint redirects (HTTP %d), and keys are not sent on: set url to the final address", status))
	}
	return nil
}

func (c complaint) byStatus(status int, shouldRetry string) *fault {
	summary := fmt.Sprintf("the provider failed (HTTP %d)", status)
	switch {
	case status == http.StatusTooManyRequests || status == http.StatusPaymentRequired || strings.Contains(c.codes, "rate_limit"):
		return &fault{kind: Unavailable, throttled: true, summary: fmt.Sprintf("the provider is throttling requests (HTTP %d)", status), noRetry: shouldRetry == "false"}
	case status/100 != 4 && !strings.Contains(c.codes, "invalid_request"), status >= 500,
		status == http.StatusRequestTimeout, status == http.StatusConflict, shouldRetry == "true":
		busy := status == http.StatusServiceUnavailable || status == statusOverloaded
		return &fault{kind: Unavailable, summary: summary, suspect: true, busy: busy, noRetry: shouldRetry == "false"}
	}
	summary = fmt.Sprintf("the request was rejected (HTTP %d)", status)
	switch words := strings.ToLower(c.message); {
	case strings.Contains(words, "temperature"):
		summary += ": set no_temperature: true for this model"
	case strings.Contains(words, "response_format") || strings.Contains(words, "json_schema") || strings.Contains(words, "output_config"):
		summary += ": try output: json_object or output: text for this model"
	case strings.Contains(words, "max_completion_tokens"):
		summary += ": try provider: openai for this model"
	}
	return &fault{kind: Rejected, summary: summary}
}

// askedWait reads the wait headers, the most exact first.
func askedWait(header http.Header) time.Duration {
	for _, name := range []string{"Retry-After-Ms", "X-Ms-Retry-After-Ms", "Retry-After"} {
		unit := time.Second
		if strings.HasSuffix(name, "-Ms") {
			unit = time.Millisecond
		}
		if amount, err := strconv.ParseFloat(header.Get(name), 64); err == nil && amount > 0 {
			return time.Duration(min(amount, 1e9) * float64(unit))
		}
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}
