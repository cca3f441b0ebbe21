package model

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
)

var longPolicy = strings.Repeat("A fault within thirty days is replaced. ", 120)

// spelt is a question whose prefix is long enough to cache, and whose last block gives the reply's shape.
func spelt(cfg Config) Request {
	request := question(cfg)
	request.Blocks = []string{longPolicy, "The case.", `Reply in JSON: {"reason": "(why)", "outcome": "replace" or "deny", "score": (1 to 5)}`}
	return request
}

func (s seen) hasSchema() bool { return strings.Contains(s.body, `"properties"`) }

func (s seen) markers() int {
	return strings.Count(s.body, `"cache_control"`) + strings.Count(s.body, `"prompt_cache_breakpoint"`)
}

func TestASchemaNeverPrecedesTheMarkedCase(t *testing.T) {
	const claude, gpt = "claude-sonnet-5-5", "gpt-5.6-terra"
	for name, c := range map[string]struct {
		cfg     Config
		change  func(*Request)
		schema  bool
		markers int
	}{
		"Anthropic":          {cfg: Config{Provider: "anthropic", Model: claude}, markers: 3},
		"OpenAI":             {cfg: Config{Provider: "openai", Model: gpt}, markers: 3},
		"OpenAI, automatic":  {cfg: Config{Provider: "openai", Model: "gpt-5.4"}},
		"Azure, any name":    {cfg: Config{Provider: "azure", Model: "judge"}, markers: 3},
		"OpenRouter":         {cfg: Config{Provider: "openrouter", Model: "anthropic/" + claude}, markers: 3},
		"a gateway":          {cfg: Config{Provider: "generic", Model: gpt}, markers: 3},
		"a grammar":          {cfg: Config{Provider: "llamacpp", Model: "m"}, schema: true},
		"asked for":          {cfg: Config{Provider: "openai", Model: gpt, Output: outputSchema}, schema: true, markers: 2},
		"too short to cache": {Config{Provider: "openai", Model: gpt}, func(r *Request) { r.Blocks[0] = "Short." }, true, 2},
		"a choice not shown": {Config{Provider: "openai", Model: gpt}, func(r *Request) { r.Blocks[2] = strings.ReplaceAll(r.Blocks[2], "deny", "") }, true, 2},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t, says(ruling))
			c.cfg.URL = m.URL
			request := spelt(c.cfg)
			if c.change != nil {
				c.change(&request)
			}
			mustAsk(t, quickClient(), request)
			if sent := m.seen()[0]; sent.hasSchema() != c.schema || sent.markers() != c.markers {
				t.Errorf("schema %v and %d markers, want %v and %d", sent.hasSchema(), sent.markers(), c.schema, c.markers)
			}
		})
	}
}

func TestOnlyAMisshapenReplyBringsTheSchemaBack(t *testing.T) {
	m := newMock(t, says(planted), says(`{"outcome":"deny"}`), says(ruling))
	request := spelt(Config{Provider: "openai", URL: m.URL, Model: "gpt-5.6-terra"})
	request.Check = func(value json.RawMessage, _ bool) error {
		if string(value) == planted {
			return errEchoed
		}
		return nil
	}
	mustAsk(t, quickClient(), request)
	first, second, third := m.seen()[0], m.seen()[1], m.seen()[2]
	if key := first.field("prompt_cache_key"); second.hasSchema() || key == nil || key != second.field("prompt_cache_key") {
		t.Error("a re-ask about the content gave up the cached prefix")
	}
	if !third.hasSchema() || third.markers() != 0 || third.field("prompt_cache_options") == nil {
		t.Errorf("the last ask has schema %v and %d markers", third.hasSchema(), third.markers())
	}
}

func TestCasesThatAreNeverReadBackLoseTheirMarker(t *testing.T) {
	m, client := newMock(t), quickClient()
	marked := func(cases int, usage string) (count int) {
		m.play(responds(200, chatReply(ruling, "stop", usage)))
		for range cases {
			request := spelt(Config{Provider: "anthropic", URL: m.URL, Model: "claude-sonnet-5-5"})
			request.Blocks[1] = fmt.Sprint("Case ", len(m.seen()))
			mustAsk(t, client, request)
			count += m.seen()[len(m.seen())-1].markers() - 2
		}
		return count
	}
	const writes, reads = `{"input_tokens":9,"cache_creation_input_tokens":900}`, `{"input_tokens":9,"cache_read_input_tokens":900}`
	if first, later := marked(mostUnread, writes), marked(64, writes); first != mostUnread || later == 0 || later > 10 {
		t.Errorf("marked %d cases, then %d of 64", first, later)
	}
	if marked(64, reads); marked(8, reads) != 8 {
		t.Error("the marker did not come back with the reads")
	}
}

func TestACacheWriteCostsAQuarterMore(t *testing.T) {
	cfg := newMock(t, responds(200, chatReply(ruling, "stop", `{"input_tokens":200,"cache_creation_input_tokens":800}`))).config()
	cfg.Price = Price{Input: 2}
	if got := mustAsk(t, quickClient(), question(cfg)).Usage.Cost * 1e6; math.Abs(got-2400) > 1e-6 || cfg.Price.Dearest() != 2.5 {
		t.Errorf("cost %v millionths, and the dearest price is %v", got, cfg.Price.Dearest())
	}
}

func TestADeploymentWithoutBreakpointsIsAskedWithout(t *testing.T) {
	m, client := newMock(t, responds(400, `{"error":{"message":"prompt_cache_options is not supported"}}`), says(ruling)), quickClient()
	for range 2 {
		mustAsk(t, client, spelt(Config{Provider: "azure", URL: m.URL, Model: "judge"}))
	}
	for i, sent := range m.seen() {
		if strings.Contains(sent.body, "prompt_cache") != (i == 0) {
			t.Errorf("request %d has %d markers", i, sent.markers())
		}
	}
}
