package model

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"
)

// What follows a response, where that is not an error's kind.
const (
	accepted  Kind = "accepted"
	retried   Kind = "retried"
	reasked   Kind = "reasked"
	permanent Kind = "permanent"
)

var responses = []struct {
	name    string
	status  int
	body    string
	headers []string
	want    Kind
	cause   string
}{
	{name: "padded", status: 200, body: "\r\n\n" + chatReply(ruling, "stop", "null"), want: accepted},
	{name: "mistyped extras", status: 200, body: `{"error":null,"message":"ok",` + chatReply(ruling, "stop", `"none"`)[1:], want: accepted},
	{name: "blocks", status: 200, body: `{"content":[{"type":"thinking","thinking":"hm"},{"type":"text","text":` + string(encode(ruling)) + `}],"stop_reason":"end_turn"}`, want: accepted},
	{name: "answer filed as reasoning", status: 200, body: `{"choices":[{"message":{"content":null,"reasoning":` + string(encode(ruling)) + `},"finish_reason":"stop"}]}`, want: accepted},

	{name: "cut off", status: 200, body: chatReply(ruling[:30], "length", "null"), want: reasked},
	{name: "Anthropic cut off", status: 200, body: `{"content":[],"stop_reason":"max_tokens"}`, want: reasked},
	{name: "broken grammar", status: 500, body: `{"error":{"code":500,"message":"Failed to parse input at pos 0: prompt is too long"}}`, want: reasked},
	{name: "unparsed by llama.cpp", status: 500, body: `{"error":{"code":500,"message":"The model produced output that does not match the expected peg-native format"}}`, want: reasked},
	{name: "Ollama's repeat limit", status: 500, body: `{"error":"prediction aborted, token repeat limit reached"}`, want: reasked},
	{name: "Ollama not done", status: 200, body: `{"message":{"content":"{ "},"done":false}`, want: reasked},

	{name: "padding only", status: 200, body: "\n\n", want: retried},
	{name: "no choices", status: 200, body: `{"choices":[]}`, want: retried},
	{name: "error in a 200", status: 200, body: `{"error":{"code":503,"message":"No host."}}`, want: retried},
	{name: "error in a choice", status: 200, body: `{"choices":[{"error":{"code":500,"message":"Lost."},"message":{"content":"{"}}]}`, want: retried},
	{name: "broken off", status: 200, body: chatReply(ruling, "insufficient_system_resource", "null"), want: retried},
	{name: "proxy page", status: 502, body: "<html>Bad gateway</html>", want: retried},
	{name: "overloaded", status: 529, body: `{"type":"error","error":{"type":"overloaded_error"}}`, want: retried},
	{name: "conflict", status: 409, want: retried},
	{name: "told to retry", status: 400, headers: []string{"X-Should-Retry", "true"}, want: retried},
	{name: "throttle named like no credit", status: 429, body: `{"error":{"code":"insufficient_quota","message":"See #token-limit"}}`, want: retried},
	{name: "402 with a wait", status: 402, headers: []string{"Retry-After", "0.001"}, want: retried},
	{name: "told not to retry", status: 500, headers: []string{"X-Should-Retry", "false"}, want: Unavailable, cause: "HTTP 500"},

	{name: "no key", status: 401, want: permanent, cause: "set GAVEL_API_KEY"},
	{name: "Gemini bad key", status: 400, body: `[{"error":{"code":400,"message":"API key not valid."}}]`, want: permanent, cause: "key"},
	{name: "no credit", status: 429, body: `{"error":{"type":"insufficient_quota"}}`, want: permanent, cause: "top it up"},
	{name: "no credit in a 200", status: 200, body: `{"error":{"code":402}}`, want: permanent, cause: "top it up"},
	{name: "free quota", status: 429, body: `{"error":{"code":"insufficient_quota","message":"Free allocated quota exceeded, see #token-limit"}}`, want: permanent, cause: "top it up"},
	{name: "spend limit", status: 429, body: `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`, want: permanent, cause: "limit"},
	{name: "a tier's cap", status: 429, body: `{"error":{"message":"You have reached your API usage limits: see your tier"}}`, want: permanent, cause: "limit"},
	{name: "arrears", status: 400, body: `{"code":"Arrearage","message":"Denied."}`, want: permanent, cause: "top it up"},
	{name: "daily quota", status: 429, body: `[{"error":{"details":[{"violations":[{"quotaId":"RequestsPerDay"}]}]}}]`, want: permanent, cause: "daily"},
	{name: "a day's wait", status: 429, headers: []string{"Retry-After", "86400"}, want: permanent, cause: "24h"},
	{name: "unknown model", status: 404, body: `{"error":"no such model"}`, want: permanent, cause: "small was not found"},
	{name: "unknown model as a 400", status: 400, body: `{"error":{"message":"Model Not Exist"}}`, want: permanent, cause: "check its name"},

	{name: "temperature", status: 400, body: `{"error":{"message":"temperature must be 1"}}`, want: Rejected, cause: "no_temperature"},
	{name: "upstream cause", status: 400, body: `{"error":{"message":"Failed","metadata":{"raw":"{\"error\":{\"message\":\"odd field\"}}"}}}`, want: Rejected, cause: "odd field"},
	{name: "over the rate by itself", status: 429, body: `{"error":{"message":"Request too large for small"}}`, want: Rejected, cause: "tokens per minute"},
	{name: "over a tier's rate", status: 413, body: `{"error":{"message":"Request too large for model small","code":"rate_limit_exceeded"}}`, want: Rejected, cause: "tokens per minute"},

	{name: "overflow by code", status: 400, body: `{"error":{"code":"context_length_exceeded"}}`, want: TooLarge, cause: "context size"},
	{name: "overflow in vLLM", status: 400, body: `{"object":"error","message":"This model's maximum context length is 4096"}`, want: TooLarge, cause: "4096"},
	{name: "overflow in Ollama", status: 400, body: `{"error":"the input length exceeds the context length"}`, want: TooLarge, cause: "context size"},
	{name: "overflow as a stop", status: 200, body: `{"content":[],"stop_reason":"model_context_window_exceeded"}`, want: TooLarge, cause: "context size"},

	{name: "refusal", status: 200, body: `{"choices":[{"message":{"refusal":"Not this."}}]}`, want: Refused, cause: "Not this."},
	{name: "Anthropic refusal", status: 200, body: `{"content":[],"stop_reason":"refusal","stop_details":{"category":"cyber","explanation":"Not this."}}`, want: Refused, cause: "cyber: Not this."},
	{name: "filtered reply", status: 200, body: `{"choices":[{"finish_reason":"content_filter: OTHER"}]}`, want: Refused, cause: "filter"},
	{name: "filtered prompt", status: 400, body: `{"error":{"code":"data_inspection_failed"}}`, want: Refused, cause: "filter"},
	{name: "moderation", status: 403, body: `{"error":{"code":403,"metadata":{"reasons":["violence"]}}}`, want: Refused, cause: "filter"},
}

func TestResponses(t *testing.T) {
	for _, c := range responses {
		t.Run(c.name, func(t *testing.T) {
			m := newMock(t, responds(c.status, c.body, c.headers...), says(ruling))
			reply, err := quickClient().Ask(t.Context(), question(m.config()))
			requests := m.seen()
			var got Kind
			switch failed, _ := err.(*Error); { //nolint:errorlint // Ask does not wrap.
			case failed != nil:
				if got = failed.Kind; failed.Permanent && got == Unavailable {
					got = permanent
				}
				if len(requests) != 1 || !strings.Contains(failed.Cause, c.cause) {
					t.Errorf("%d requests and cause %q; want one and %q", len(requests), failed.Cause, c.cause)
				}
			case string(reply.Value) != ruling:
				t.Fatalf("got %s, %v", reply.Value, err)
			case len(requests) == 1:
				got = accepted
			case requests[0].body == requests[1].body:
				got = retried
			default:
				got = reasked
			}
			outage := c.want == retried || c.want == permanent || c.want == Unavailable
			if got != c.want || reply.Usage.Calls != len(requests) || (reply.Usage.Unanswered == 1) != outage {
				t.Errorf("got %s with %+v (%v), want %s", got, reply.Usage, err, c.want)
			}
		})
	}
}

func TestAskedWaits(t *testing.T) {
	inTwoMinutes := time.Now().Add(2 * time.Minute).UTC().Format(http.TimeFormat)
	for want, handler := range map[time.Duration]http.HandlerFunc{
		20500 * time.Millisecond: responds(429, "", "Retry-After", "20.5"),
		30 * time.Second:         responds(429, "", "Retry-After", "60", "Retry-After-Ms", "30000"),
		45 * time.Second:         responds(429, `[{"error":{"details":[{"retryDelay":"45s"}]}}]`),
		2 * time.Minute:          responds(503, "", "Retry-After", inTwoMinutes),
	} {
		m := newMock(t, handler)
		_, err := quickClient().Ask(t.Context(), question(m.config()))
		if got := failure(t, err, Unavailable); (got.Wait-want).Abs() > 3*time.Second || got.Permanent || got.Throttled != (want < time.Minute) || len(m.seen()) != 1 {
			t.Errorf("got %+v after %d requests, want a wait of %s after one", got, len(m.seen()), want)
		}
	}
	m := newMock(t, responds(429, "", "Retry-After-Ms", "80"), says(ruling))
	start := time.Now()
	mustAsk(t, quickClient(), question(m.config()))
	if took := time.Since(start); took < 80*time.Millisecond {
		t.Errorf("retried after %s, within the provider's wait", took)
	}
}

func TestUsageAndCost(t *testing.T) {
	for usage, wantCost := range map[string]float64{
		`{"prompt_tokens":1000,"completion_tokens":50,"prompt_tokens_details":{"cached_tokens":600}}`:                          1420,
		`{"prompt_tokens":1000,"completion_tokens":50,"prompt_tokens_details":{"cached_tokens":600,"cache_write_tokens":100}}`: 1470,
		`{"prompt_tokens":1000,"total_tokens":1050,"prompt_cache_hit_tokens":600,"prompt_tokens_details":null}`:                1420,
		`{"input_tokens":300,"cache_read_input_tokens":600,"cache_creation_input_tokens":100,"output_tokens":50}`:              1470,
	} {
		cfg := newMock(t, responds(200, chatReply(ruling, "stop", usage))).config()
		cfg.Price = Price{Input: 2, CachedInput: 0.2, CacheWrite: 2.5, Output: 10}
		got := mustAsk(t, quickClient(), question(cfg)).Usage
		if got.InputTokens != 1000 || got.CachedTokens != 600 || got.OutputTokens != 50 || math.Abs(got.Cost*1e6-wantCost) > 1e-6 {
			t.Errorf("%s: got %+v, want a cost of %v millionths", usage, got, wantCost)
		}
	}
	if got := (Config{Price: Price{Input: 2, Output: 10}}).Cost(1e6, 5e5, 1e5); got != 3 {
		t.Errorf("with no cached price, got %v, want 3", got)
	}
}

func TestSilentTruncation(t *testing.T) {
	english := strings.Repeat("The kettle stopped heating on the twentieth day. ", 2000)
	chinese := strings.Repeat("中华人民共和国消费者权益保护法规定经营者应当换货。", 1000)
	for name, c := range map[string]struct {
		text, usage string
		cut         bool
	}{
		"English, cut":        {english, `{"prompt_tokens":2000}`, true},
		"Chinese, cut":        {chinese, `{"prompt_tokens":2000}`, true},
		"a token a word":      {english, `{"prompt_tokens":16000}`, false},
		"compact Chinese":     {chinese, `{"prompt_tokens":9000}`, false},
		"rules and padding":   {strings.Repeat("|"+strings.Repeat("-", 80)+strings.Repeat(" ", 80), 1000), `{"prompt_tokens":2000}`, false},
		"cache counted apart": {english, `{"prompt_tokens":40,"prompt_tokens_details":{"cached_tokens":19000}}`, false},
		"zero":                {english, `{"prompt_tokens":0}`, false},
		"no usage":            {english, `null`, false},
	} {
		t.Run(name, func(t *testing.T) {
			padded := responds(200, chatReply(ruling, "stop", `{"prompt_tokens":99999}`))
			request := question(newMock(t, responds(200, chatReply(ruling, "stop", c.usage)), padded).config())
			request.Blocks = []string{c.text}
			reply, err := quickClient().Ask(t.Context(), request)
			if reply.Usage.InputTokens < 2000 || reply.Usage.OutputTokens == 0 {
				t.Errorf("missing counts were not estimated: %+v", reply.Usage)
			}
			if !c.cut && err != nil {
				t.Fatal(err)
			}
			if c.cut && (!strings.Contains(failure(t, err, TooLarge).Cause, "context size") || reply.Value != nil) {
				t.Errorf("got %s, %v", reply.Value, err)
			}
		})
	}
}

func TestASmallCutIsFoundByPadding(t *testing.T) {
	for padded, cut := range map[int]bool{2050: true, 2250: false} {
		counts := func(tokens int) http.HandlerFunc {
			return responds(200, chatReply(ruling, "stop", fmt.Sprintf(`{"prompt_tokens":%d}`, tokens)))
		}
		m := newMock(t, counts(2050), counts(padded))
		request := question(m.config())
		request.Blocks = []string{strings.Repeat("The kettle stopped heating on the twentieth day. ", 250)}
		_, err := quickClient().Ask(t.Context(), request)
		if cut {
			failure(t, err, TooLarge)
		} else if err != nil || m.seen()[1].field("max_tokens") != 1.0 {
			t.Errorf("a whole prompt gave %v", err)
		}
	}
}
