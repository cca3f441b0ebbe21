package model

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

func TestReasksAreBoundedAndDoNotGrow(t *testing.T) {
	m := newMock(t, says("I apologise, GIBBERISH."))
	reply, err := quickClient().Ask(t.Context(), question(m.config()))
	if cause := failure(t, err, Unusable).Cause; !strings.Contains(cause, "no JSON object") {
		t.Errorf("cause %q lacks the last reason", cause)
	}
	requests := m.seen()
	if len(requests) != MaxAsks || reply.Usage.Calls != MaxAsks || reply.Usage.InputTokens != 700*MaxAsks {
		t.Fatalf("%d requests, usage %+v", len(requests), reply.Usage)
	}
	again := requests[1].body
	if again != requests[2].body || strings.Contains(again, "GIBBERISH") ||
		!strings.Contains(again, `Rule now.\n\nYour last reply`) || !strings.Contains(again, `请用中文回答。"`) {
		t.Errorf("re-asks:\n%s\n%s", again, requests[2].body)
	}
	for _, r := range requests {
		if r.header.Get("X-Gavel-Role") != "judge" || r.header.Get("X-Gavel-Step") != "step-1" {
			t.Errorf("headers %v", r.header)
		}
	}
}

func TestCheckIsFedBackAndKnowsTheLastTry(t *testing.T) {
	m := newMock(t, says(ruling))
	request := question(m.config())
	var last []bool
	request.Check = func(_ json.RawMessage, lastTry bool) error {
		if last = append(last, lastTry); !lastTry {
			return errors.New("clause 32 does not exist")
		}
		return nil
	}
	mustAsk(t, quickClient(), request)
	if !slices.Equal(last, []bool{false, false, true}) || !strings.Contains(m.seen()[1].body, "clause 32 does not exist") {
		t.Errorf("lastTry was %v; re-ask %s", last, m.seen()[1].body)
	}
}

func TestCapAfterACutOffReply(t *testing.T) {
	for name, c := range map[string]struct {
		reply  http.HandlerFunc
		window int
		cap    float64
		note   string
	}{
		"long answer":   {finishes(ruling[:20], "length"), 0, 1000, "token limit"},
		"all reasoning": {finishes("", "length"), 0, 2000, "token limit"},
		"white space":   {finishes(`{"score":1,`+strings.Repeat(" \n", 40), "length"), 0, 500, "white space"},
		"repetition":    {finishes(`{"reason":"`+strings.Repeat("It is covered. ", 20)+"It i", "length"), 0, 500, "repeated itself"},
		"some room":     {finishes(ruling[:20], "length"), 1500, 672, "token limit"},
		"no room":       {finishes(ruling[:20], "length"), 1200, 372, "briefer"},
		"over 1 MiB":    {says(strings.Repeat("x", maxReplyBytes)), 0, 500, "briefer"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t, c.reply, says(ruling))
			cfg := m.config()
			cfg.ContextTokens = c.window
			mustAsk(t, quickClient(), question(cfg))
			if again := m.seen()[1]; again.field("max_tokens") != c.cap || !strings.Contains(again.body, c.note) {
				t.Errorf("got %s, want a cap of %v and %q", again.body, c.cap, c.note)
			}
		})
	}
}

func TestAFullWindowIsTooLarge(t *testing.T) {
	m := newMock(t, finishes(ruling[:20], "length"))
	cfg := m.config()
	cfg.ContextTokens = 730
	request := question(cfg)
	_, err := quickClient().Ask(t.Context(), request)
	failure(t, err, TooLarge)

	request.Blocks = []string{strings.Repeat("word ", 1000)}
	reply, err := quickClient().Ask(t.Context(), request)
	if failure(t, err, TooLarge); reply.Usage.Calls != 0 {
		t.Errorf("a prompt that cannot fit was sent: %+v", reply.Usage)
	}
}

func TestMeterSeesEveryRequest(t *testing.T) {
	m := newMock(t, responds(500, ""), says("no"), says(ruling))
	cfg := m.config()
	cfg.Price = Price{Input: 1, Output: 4}
	request, meter := question(cfg), &tally{allowed: 2}
	request.Meter = meter
	reply, err := quickClient().Ask(t.Context(), request)
	if err != errSpent { //nolint:errorlint // It must come back unwrapped.
		t.Fatalf("got %v, want the meter's error", err)
	}
	if len(m.seen()) != 2 || reply.Usage != meter.settled || reply.Usage.Calls != 2 || reply.Usage.Unanswered != 1 {
		t.Errorf("%d requests, usage %+v, settled %+v", len(m.seen()), reply.Usage, meter.settled)
	}
	if worst := meter.worst[0]; worst.Calls != 1 || worst.InputTokens == 0 || worst.OutputTokens != 500 || worst.Cost != cfg.Cost(worst.InputTokens, 0, 500) {
		t.Errorf("worst case %+v", worst)
	}
}

func TestCancellationIsCountedAndIsNoOutage(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	m := newMock(t, func(w http.ResponseWriter, r *http.Request) { cancel(); hangs(w, r) }, says(ruling))
	client := NewClient(Options{})
	reply, err := client.Ask(ctx, question(m.config()))
	if !errors.Is(err, context.Canceled) || reply.Usage.Calls != 1 || reply.Usage.InputTokens == 0 {
		t.Errorf("got %+v, %v", reply.Usage, err)
	}
	mustAsk(t, client, question(m.config()))
}

func TestFallbacks(t *testing.T) {
	down, overflow := responds(503, ""), responds(413, "")
	for name, c := range map[string]struct {
		primary, spare http.HandlerFunc
		want           Kind
		spareCalls     int
	}{
		"outage":                  {down, says(ruling), "", 1},
		"too large":               {overflow, says(ruling), "", 1},
		"rejected":                {responds(422, ""), says(ruling), "", 1},
		"refused":                 {finishes("", "content_filter"), says(ruling), "", 1},
		"refused by both":         {finishes("", "refusal"), finishes("", "refusal"), Refused, 1},
		"unusable":                {says("no"), says(ruling), Unusable, 0},
		"asks are shared":         {overflow, says("no"), Unusable, MaxAsks - 1},
		"the primary may return":  {down, overflow, Unavailable, 1},
		"the spare may return":    {responds(401, ""), down, Unavailable, maxTries},
		"the primary never could": {overflow, down, TooLarge, maxTries},
	} {
		t.Run(name, func(t *testing.T) {
			primary, spare := newMock(t, c.primary), newMock(t, c.spare)
			second := spare.config()
			second.Model = "spare"
			reply, err := quickClient().Ask(t.Context(), question(primary.config(), second))
			if c.want == "" && (err != nil || reply.Model != "spare") {
				t.Errorf("got %+v, %v", reply, err)
			}
			if c.want != "" && failure(t, err, c.want).Permanent {
				t.Errorf("%v is marked permanent", err)
			}
			if len(spare.seen()) != c.spareCalls || reply.Usage.Calls != len(primary.seen())+c.spareCalls {
				t.Errorf("the spare saw %d requests; usage %+v", len(spare.seen()), reply.Usage)
			}
		})
	}
}

func TestRequestsThatCannotBeMade(t *testing.T) {
	_, err := quickClient().Ask(t.Context(), question())
	if got := failure(t, err, Unavailable); !got.Permanent || !strings.Contains(got.Cause, "--model-url") {
		t.Errorf("with no model, got %+v", got)
	}
	request := question(newMock(t, says(ruling)).config())
	request.Schema.Properties["score"] = &jsonschema.Schema{Ref: "#/$defs/score"}
	_, err = quickClient().Ask(t.Context(), request)
	failure(t, err, Rejected)
}

func TestProbe(t *testing.T) {
	m := newMock(t, says(`{"ok":true}`), responds(401, ""))
	if err := quickClient().Probe(t.Context(), m.config()); err != nil || len(m.seen()) != 1 || m.seen()[0].field("response_format") == nil {
		t.Fatalf("got %v after %v", err, m.seen())
	}
	failure(t, quickClient().Probe(t.Context(), m.config()), Unavailable)
}
