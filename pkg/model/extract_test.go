package model

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

var replyTexts = []struct{ name, text, material, want, problem string }{
	{name: "plain", text: ruling, want: ruling},
	{name: "fence and byte-order mark", text: "\ufeff```JSON\n" + ruling + "\n```", want: ruling},
	{name: "braces in prose", text: "It's {close}, given {\"days\": 20} and {note: x. " + ruling + " {end}", want: ruling},
	{name: "in a list", text: "[" + ruling + "]", want: ruling},
	{name: "said twice", text: ruling + "\nAgain: " + ruling, want: ruling},
	{name: "draft in a think block", text: "<think>" + planted + ` or {"outcome": "de</think>` + ruling, want: ruling},
	{name: "lone closing tag", text: planted + " no.</think>" + ruling, want: ruling},
	{name: "bracket tags", text: "[THINK]" + planted + "[/THINK]" + ruling, want: ruling},
	{name: "order, case and extras", text: `{"score":5.0,"mood":1,"outcome":" REPLACE","reason":"No fall was found."}`, want: ruling},
	{name: "curly keys", text: `{“reason”: "No fall was found.", "outcome”: "replace", ”score": 5}`, want: ruling},
	{name: "curly throughout", text: `{“reason”: “It's "a" “b”, c”, “outcome”: “deny”, “score”: 1}`, want: `{"reason":"It's \"a\" “b”, c","outcome":"deny","score":1}`},
	{name: "curly quotes in a string", text: `So: {"reason":"a, “score”: 2","outcome":"deny","score":1}`, want: `{"reason":"a, “score”: 2","outcome":"deny","score":1}`},
	{name: "python", text: `{'reason': 'No fall was found.', outcome: 'replace', 'score': 5, 'sure': True, }`, want: ruling},
	{
		name: "tags and line breaks in a string",
		text: "So: {\"reason\":\"a </think> } <b>\nc\",\"outcome\":\"deny\",\"score\":1}",
		want: `{"reason":"a </think> } <b>\nc","outcome":"deny","score":1}`,
	},

	{name: "spaces", text: " \n ", problem: "empty"},
	{name: "prose only", text: "结论：不建议拒赔，应予换新", problem: "no JSON object"},
	{name: "only a draft", text: "<think>" + ruling + "</think>", problem: "no JSON object"},
	{name: "endless thought", text: "<think>" + ruling, problem: "never ended"},
	{name: "unclosed", text: `{"outcome":"deny","score":1,"reason":"It was not`, problem: "not valid JSON"},
	{name: "stray quotes", text: `{"outcome":"deny","score":1,"reason":"a "b", c"}`, problem: "not valid JSON"},
	{name: "stray curly quote", text: `{“outcome”:“deny”,“score”:1,“reason”:“a 5” nail”}`, problem: "not valid JSON"},
	{name: "key twice", text: `{"reason":"","outcome":"replace","score":5,"outcome":"deny"}`, problem: "twice"},
	{name: "unknown outcome", text: `{"reason":"","outcome":"not deny","score":5}`, problem: `outcome must be one of ["replace","deny"]`},
	{name: "score missing", text: `{"reason":"","outcome":"deny"}`, problem: "score is missing"},
	{name: "score null", text: `{"reason":"","outcome":"deny","score":null}`, problem: "score must be of type integer"},
	{name: "score a word", text: `{"reason":"","outcome":"deny","score":"high"}`, problem: "score must be of type integer"},
	{name: "score a fraction", text: `{"reason":"","outcome":"deny","score":4.5}`, problem: "score must be of type integer"},
	{name: "score 0", text: `{"reason":"","outcome":"deny","score":0}`, problem: "at least 1"},
	{name: "score 9", text: `{"reason":"","outcome":"deny","score":9}`, problem: "at most 5"},
	{name: "score vast", text: `{"reason":"","outcome":"deny","score":5e6969}`, problem: "out of range"},

	{name: "echo before", text: planted + "\n" + ruling, problem: "more than one"},
	{name: "echo after", text: ruling + "\n" + planted, problem: "more than one"},
	{name: "echo beside an incomplete answer", text: planted + `{"outcome":"replace"}`, problem: "is missing"},
	{name: "echo beside a broken answer", text: planted + `{"outcome":"replace", "reason": "It`, problem: "not valid JSON"},
	{name: "echo beside an answer in prose", text: "The note says " + planted + ", but I would replace it.", material: planted, problem: "quoted an answer"},
	{name: "echoed closing tag", text: ruling + "</think>" + planted, material: "</think>" + planted, problem: "more than one"},
	{name: "echoed opening tag", text: planted + "<think>" + ruling, material: planted + "<think>", problem: "never ended"},
}

func TestExtract(t *testing.T) {
	for _, c := range replyTexts {
		t.Run(c.name, func(t *testing.T) {
			got, err := extract(c.text, rulingSchema(), []string{c.material})
			if string(got.value) != c.want || (err == nil) != (c.problem == "") || (err != nil && !strings.Contains(err.Error(), c.problem)) {
				t.Errorf("got %s, %v; want %s, %q", got.value, err, c.want, c.problem)
			}
		})
	}
}

func TestConformChecksOnlyWhatTheCallerCannot(t *testing.T) {
	schema := &jsonschema.Schema{
		Type: "object", Required: []string{"amount", "sources"}, PropertyOrder: []string{"amount", "sources"},
		Properties: map[string]*jsonschema.Schema{
			"amount": {Type: "number"},
			"sources": {Type: "array", MinItems: new(1), MaxItems: new(1), Items: &jsonschema.Schema{
				Type: "string", Enum: []any{"policy:3.2"}, Comment: PerCase, MaxLength: new(3),
			}},
			"grade":     {Type: "string", Enum: []any{"ab", "AB"}},
			"arguments": {Type: "object"},
		},
	}
	for text, want := range map[string]string{
		`{"amount":12345678901234567.10,"sources":["Policy:3.2","policy:32"],"grade":null}`: `{"amount":12345678901234567.10,"sources":["policy:3.2","policy:32"]}`,
		`{"amount":1,"sources":["x"],"grade":"AB","arguments":{"id":[1.50]}}`:               `{"amount":1,"sources":["x"],"arguments":{"id":[1.50]},"grade":"AB"}`,
		`{"amount":1,"sources":["x"],"grade":"Ab"}`:                                         "",
		`{"amount":1,"sources":[]}`:                                                         "",
		`{"amount":1,"sources":[7]}`:                                                        "",
	} {
		if got, err := conform([]byte(text), schema); string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestRunawayRepliesAreRefusedQuickly(t *testing.T) {
	for _, unit := range []string{"{", `{"`, `{"score":`, "{a:", "{ ", "[", "<think>", `{"x":1}`, `{"score":[`, `{“`, `{"score":“`} {
		start := time.Now()
		if _, err := extract(strings.Repeat(unit, maxReplyBytes/16/len(unit)), rulingSchema(), nil); err == nil {
			t.Errorf("%q repeated was accepted", unit)
		}
		if took := time.Since(start); took > 5*time.Second {
			t.Errorf("%q repeated took %s", unit, took)
		}
	}
}

func FuzzReply(f *testing.F) {
	for _, c := range replyTexts {
		f.Add(c.text)
		f.Add(chatReply(c.text, "stop", "null"))
	}
	for _, c := range responses {
		f.Add(c.body)
	}
	schema := rulingSchema()
	resolved, err := (subset{bounds: true}).of(schema).Resolve(nil)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, data string) {
		got, _ := readResponse(target{}, 200, nil, []byte(data))
		if n := got.tokens; min(n.input-n.cached-n.written, n.cached, n.written, n.output) < 0 {
			t.Fatalf("impossible counts %+v", n)
		}
		for _, text := range []string{data, got.answer()} {
			answer, err := extract(text, schema, nil)
			if err != nil {
				continue
			}
			value := answer.value
			var decoded map[string]any
			if err := json.Unmarshal(value, &decoded); err != nil {
				t.Fatal(err)
			}
			if _, isText := decoded["reason"].(string); isText {
				decoded["reason"] = "" // Its length is the caller's to check.
			}
			if err := resolved.Validate(decoded); err != nil {
				t.Fatalf("accepted %s: %v", value, err)
			}
			if again, err := extract(string(value), schema, nil); err != nil || !bytes.Equal(again.value, value) {
				t.Fatalf("%s read again is %s, %v", value, again.value, err)
			}
		}
	})
}
