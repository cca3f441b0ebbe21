package estimate_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/eval/estimate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
)

var priced = model.Config{Price: model.Price{Input: 1, Output: 4}}

func reportOn(t *testing.T, yaml string, config model.Config, cases ...ledger.Case) estimate.Report {
	t.Helper()
	e, err := estimate.New(testbed.LoadPlaybook(t, yaml, nil), config)
	if err == nil && len(cases) == 0 {
		err = e.Blank(t.Context())
	}
	for _, c := range cases {
		if err == nil {
			err = e.Add(t.Context(), c)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return e.Report()
}

func TestCallsFollowThePlaybook(t *testing.T) {
	for name, tc := range map[string]struct {
		settings string
		// want is the calls at low risk, at high risk and at most.
		want [3]float64
	}{
		"routed by a model": {"", [3]float64{4, 9, 72}},
		"raised by a rule":  {"prefilter: {high: [{when: 'has(order_id)'}]}", [3]float64{8, 8, 72}},
		"rules only":        {"prefilter: {rules_only: true}", [3]float64{3, 3, 69}},
		"one round":         {"prefilter: {enabled: false}\ndebate: {rounds: 1}", [3]float64{6, 6, 39}},
		"a pool of two":     {"prefilter: {enabled: false}\nred_pool: {logic: {}, fact: {}}", [3]float64{10, 10, 60}},
		"no prefilter":      {"prefilter: {enabled: false}", [3]float64{8, 8, 51}},
		"a jury": {"prefilter: {enabled: false}\njury: {models: [a, b, c]}\nmodels: {a: {provider: openai, model: a}, " +
			"b: {provider: openai, model: b}, c: {provider: openai, model: c}}", [3]float64{12, 12, 87}},
		"direct":            {"protocol: direct", [3]float64{3, 3, 18}},
		"a budget of calls": {"budget: {case: {calls: 9}}", [3]float64{4, 9, 9}},
	} {
		t.Run(name, func(t *testing.T) {
			one := reportOn(t, testbed.Routed+tc.settings, priced, testbed.Kettle("a")).PerCase
			if got := [3]float64{one.Low.Calls, one.High.Calls, one.Ceiling.Calls}; got != tc.want {
				t.Errorf("got %v, want %v", got, tc.want)
			}
		})
	}
}

func TestTextCountsAndBlockedCasesDoNot(t *testing.T) {
	long := testbed.Kettle("long")
	long.Evidence = append(long.Evidence, ledger.Evidence{ID: "letter", Text: strings.Repeat("The lid is loose. ", 200)})
	blank, report := reportOn(t, testbed.Playbook, priced), reportOn(t, testbed.Playbook, priced, long, ledger.Case{ID: "blocked"})
	// The letter has 800 words, and is in each of 7 prompts.
	if added := report.PerCase.High.Tokens - blank.PerCase.High.Tokens; added < 7*800 || added > 2*7*800 {
		t.Errorf("the letter adds %v tokens", added)
	}
	if report.Cases != 2 || report.Blocked != 1 || report.Total != report.PerCase {
		t.Errorf("the blocked case was counted: %+v", report)
	}
}

func TestPricesComeFromEachRolesModels(t *testing.T) {
	const flat = "{url: 'http://model.invalid', model: flat, api_key_env: UNSET_KEY, price: {input: 2, output: 2}"
	direct := testbed.Routed + "protocol: direct\nroles: {blue: {model: own}, judge: {model: own}}\n"
	own := reportOn(t, direct+"models: {own: "+flat+"}}", priced).PerCase
	if own.High.Cost != 2*own.High.Tokens/1e6 {
		t.Errorf("at 2 a million, got %+v", own.High)
	}
	backed := reportOn(t, direct+"models: {own: "+flat+", fallbacks: [dear]}, dear: {provider: anthropic, model: dear, price: {input: 20, output: 20}}}", priced).PerCase
	if backed.High != own.High || backed.Ceiling.Cost < 9*own.Ceiling.Cost {
		t.Errorf("a dear fallback should raise only the ceiling: got %+v, without it %+v", backed, own)
	}
	if got := reportOn(t, testbed.Playbook, model.Config{Model: "free"}).Unpriced; !slices.Equal(got, []string{"free"}) {
		t.Errorf("unpriced models: %v", got)
	}
}

func TestBudgetsCutTheFigures(t *testing.T) {
	report := reportOn(t, testbed.Playbook+"budget: {case: {tokens: 6000}}", priced, testbed.Kettle("a"))
	if one := report.PerCase; report.Held != 1 || one.Ceiling.Tokens != 6000 || one.High.Tokens > 6000 || one.Ceiling.Cost > 6000*4/1e6 {
		t.Errorf("under 6,000 tokens: %+v", report)
	}
	if got := reportOn(t, testbed.Playbook+"budget: {day: {calls: 100, cost: 1000}}", priced).CasesPerDay; got == nil || *got != 100/8 {
		t.Errorf("cases in a day of 100 calls: %v", got)
	}
}

func TestCeilingHoldsForARunOfCutOffReplies(t *testing.T) {
	asks := make(chan struct{}, 100)
	bed := testbed.New(t, testbed.Options{Playbook: testbed.Routed + "protocol: direct\n", Script: func(call *sim.Call) {
		asks <- struct{}{}
		reply, _ := json.Marshal(map[string]any{"choices": []any{map[string]any{"finish_reason": "length", "message": map[string]any{"content": ""}}}})
		call.Status, call.Text = http.StatusOK, new(string(reply))
	}})
	used := bed.Decide(testbed.Kettle("a")).Usage
	ceiling := reportOn(t, testbed.Routed+"protocol: direct\n", priced, testbed.Kettle("a")).PerCase.Ceiling
	// The run fails at the first of the six steps that the ceiling allows for.
	if tokens := float64(used.InputTokens + used.OutputTokens); float64(6*len(asks)) != ceiling.Calls || 6*tokens > ceiling.Tokens || 12*tokens < ceiling.Tokens {
		t.Errorf("the worst run used %+v, and the ceiling is %+v", used, ceiling)
	}
}
