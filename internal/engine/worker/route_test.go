package worker_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
)

var lowRisk = set(object{"risk": "low"})

func amend(t *testing.T, bed *testbed.Bed, id string, amendment ledger.Amendment) ledger.Result {
	t.Helper()
	if _, err := bed.Client.Amend(bed.Ctx, bed.Book.Name, id, amendment, ledger.Act{}); err != nil {
		t.Fatal(err)
	}
	return bed.Await(id)
}

func TestBlockedCaseCostsNoCallUntilAmended(t *testing.T) {
	bed := start(t, testbed.Routed, nil)
	c := testbed.Kettle("k")
	c.Facts["order_id"] = "  "
	result := bed.Decide(c)
	wantStatus(t, result, ledger.NeedsInfo)
	equal(t, "missing", strings.Join(result.Missing, ","), "order_id")
	equal(t, "the form asks for it", strings.Contains(string(result.Form), "order_id"), true)

	wantStatus(t, amend(t, bed, "k", ledger.Amendment{Facts: object{"colour": "red"}}), ledger.NeedsInfo)
	wantCalls(t, bed, "")

	wantStatus(t, amend(t, bed, "k", ledger.Amendment{Facts: object{"order_id": "B-9"}}), ledger.Decided)
	for _, call := range bed.Calls() {
		equal(t, string(call.Role)+" sees the amendment", strings.Contains(call.Prompt, "B-9"), true)
	}
	wantEvents(t, bed, ledger.EventBlocked, ledger.EventBlocked, ledger.EventStop, ledger.EventVerdict)
}

func TestRoutes(t *testing.T) {
	t.Parallel()
	const (
		over50  = "prefilter: {high: [{when: amount > 50}]"
		over500 = "prefilter: {high: [{when: amount > 500}]"
	)
	for name, tc := range map[string]struct {
		playbook     string
		prefilter    func(*sim.Call)
		route, calls string
	}{
		"low risk":                     {"", lowRisk, "direct", "prefilter " + directAnswer},
		"high risk":                    {"", nil, "debate", "prefilter " + wholeDebate},
		"a model cannot lower a floor": {over50 + "}", lowRisk, "debate", wholeDebate},
		"a model can raise a floor":    {over500 + "}", nil, "debate", "prefilter " + wholeDebate},
		"rules alone":                  {over500 + ", rules_only: true}", nil, "direct", directAnswer},
		"an unusable rating":           {"", say("low"), "debate", "prefilter prefilter prefilter " + wholeDebate},
		"a rule that cannot be read":   {"prefilter: {high: [{when: order_id.size() / 0 > 1}]}", lowRisk, "debate", wholeDebate},
		"direct by playbook":           {"protocol: direct", nil, "direct", directAnswer},
	} {
		t.Run(name, func(t *testing.T) {
			bed := start(t, testbed.Routed+"    amount: {type: money}\n"+tc.playbook, script{ledger.Prefilter: tc.prefilter})
			result := bed.Decide(testbed.Kettle("k"))
			wantStatus(t, result, ledger.Decided)
			equal(t, "route", result.Route, tc.route)
			wantCalls(t, bed, tc.calls)
			equal(t, "stop events", len(bed.Events(ledger.EventStop)), strings.Count(tc.route, "debate"))
		})
	}
}

func TestDoubtfulDirectAnswerIsDebatedAfresh(t *testing.T) {
	t.Parallel()
	const hasty = "A hasty answer."
	for name, tc := range map[string]struct {
		direct func(*sim.Call)
		why    string
	}{
		"unsure":           {set(object{"confident": false}), "unsure"},
		"a false citation": {set(object{"citations": []any{cite("policy:3.2", "within 15 days")}}), "false citation"},
		"no citation":      {set(object{"citations": []any{}}), "no verified citation"},
		"no usable reply":  {say("Replace it."), "no usable reply"},
		"refused":          {refuseWith(http.StatusBadRequest, "content_filter", "No."), "content filter"},
	} {
		t.Run(name, func(t *testing.T) {
			bed := start(t, testbed.Routed, script{ledger.Prefilter: lowRisk, ledger.Blue: func(call *sim.Call) {
				if call.Asks("confident") {
					call.Answer["decision"] = hasty
					tc.direct(call)
				}
			}})
			result := bed.Decide(testbed.Kettle("k"))
			wantStatus(t, result, ledger.Decided)
			equal(t, "route", result.Route, "debate")
			if why := bed.Ledger("k").Escalation; !strings.Contains(why, tc.why) {
				t.Errorf("the escalation %q lacks %q", why, tc.why)
			}
			wantUnseen(t, bed.Calls(), hasty)
			wantEvents(t, bed, ledger.EventStop, ledger.EventVerdict)
		})
	}
}

func TestDoubtfulDirectAnswerWithNowhereToGoIsHeld(t *testing.T) {
	bed := start(t, testbed.Routed+"protocol: direct", script{ledger.Blue: set(object{"confident": false})})
	wantStatus(t, bed.Decide(testbed.Kettle("k")), ledger.NeedsReview, "unsure")
}

func TestHeldDebateNeverFallsToADirectAnswer(t *testing.T) {
	bed := start(t, testbed.Routed+"protocol: direct\nprefilter: {low_route: debate}",
		script{ledger.Prefilter: lowRisk, ledger.Judge: score("facts", 1)})
	wantStatus(t, bed.Decide(testbed.Kettle("k")), ledger.NeedsReview, "facts score")
}

func TestBarePlaybookDecidesAnOpenQuestion(t *testing.T) {
	bed := start(t, "name: general", nil)
	result := bed.Decide(ledger.Case{ID: "q", Question: "Should the office move north?"})
	equal(t, "status", result.Status, ledger.Decided)
	equal(t, "has a decision", result.Decision != "", true)
}
