package worker_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	withAmount = "    amount: {type: money}\noutputs: {amount: {type: money, description: WHAT-IS-OWED}}\n"
	bounded    = `release: {checks: [{check: outputs.amount <= amount, message: Too much.}, {check: outcome != "deny" || outputs.amount == 0}]}` + "\n"
	rewritten  = "An earlier answer was not released"
)

func grounds(outcome string, enough bool) func(*sim.Call) {
	return set(object{"grounds": object{"reason": "It failed in time.", "outcome": outcome, "enough": enough}})
}

func TestQuotesThatGiveAnotherOutcomeHoldEveryProtocol(t *testing.T) {
	bed := start(t, testbed.Playbook, script{sim.VerdictCheck: grounds("replace", true)})
	for _, name := range []string{"debate", "crossfire", "review", "committee", "direct", "vote", "selfcheck", "panel", "judge", "ensemble", "split", "pipeline"} {
		bed.Load(under(name)+"release: {verdict_check: false}\n"+map[string]string{
			"ensemble": "ensemble: {protocol: direct}", "split": "split: {protocol: direct}", "pipeline": "stages: {last: {task: Decide.}}",
		}[name], nil)
		wantStatus(t, bed.Decide(testbed.Kettle(name)), ledger.NeedsReview, "the outcome is deny, but the quoted words support replace")
		bed.Verify(name)
	}
}

func TestVerdictAtFaultIsAskedForAgainAndThenHeld(t *testing.T) {
	t.Parallel()
	pays := func(amount float64, decision string) func(*sim.Call) {
		return set(object{"outcome": "replace", "outputs": object{"amount": amount}, "decision": decision})
	}
	for name, tc := range map[string]struct {
		blue, check func(*sim.Call)
		reason      string
	}{
		"quotes beside the point":  {nil, grounds("deny", false), "the quoted words do not support the verdict"},
		"a text that says another": {nil, replace, "the outcome is deny, but the decision's text reads as replace"},
		"a text that hedges":       {nil, set(object{"definite": false}), "not definite"},
		"no words":                 {set(object{"decision": "..."}), nil, "the decision has no words"},
		"another amount":           {pays(15, "Pay 1.50."), nil, "outputs.amount is 15, but the decision's text gives 1.50"},
		"another figure, read":     {pays(15, "Of the 15, pay 5."), set(object{"figures": object{"amount": "5"}}), "outputs.amount is 15, but the decision's text gives 5"},
		"a check that fails":       {pays(60, "Pay it."), nil, "the playbook's check fails: Too much"},
	} {
		t.Run(name, func(t *testing.T) {
			bed := start(t, testbed.Routed+withAmount+bounded+"protocol: direct", script{ledger.Blue: tc.blue, sim.VerdictCheck: tc.check})
			wantStatus(t, bed.Decide(testbed.Kettle("k")), ledger.NeedsReview, tc.reason)
			equal(t, "answers", len(bed.Calls().Of(ledger.Blue)), 2)
		})
	}
}

func TestRewriteThatPassesIsReleased(t *testing.T) {
	bed := start(t, testbed.Playbook+`models: {light: {url: "$MODEL_URL", model: light}}`, script{
		ledger.Judge: shown(rewritten, replace), sim.VerdictCheck: grounds("replace", true),
	})
	result := bed.Decide(testbed.Kettle("k"))
	equal(t, "outcome and models", result.Outcome+" "+result.Models["judge"]+" "+result.Models["verdict_check"], "replace sim light")
	wantUnseen(t, bed.Calls().Of(sim.VerdictCheck), "Proposed outcome", "[policy:4.1]", "[evidence:", rewritten)
	wantEvents(t, bed, ledger.EventStop, ledger.EventVerdict)
}

func TestLowRiskAnswerNeedsASecondReadingInTheOppositeOrder(t *testing.T) {
	bed := start(t, testbed.Routed+"prefilter: {rules_only: true}", script{
		ledger.Blue: asked("confident", set(object{"decision": "FIRST-ANSWER"})), sim.SecondReading: replace, ledger.Judge: replace,
	})
	result := bed.Decide(testbed.Kettle("k"))
	equal(t, "outcome and route", result.Outcome+" "+result.Route, "replace debate")
	second := bed.Calls().Of(sim.SecondReading)
	wantUnseen(t, second, "FIRST-ANSWER", `"deny" or "replace"`)
	equal(t, "the exhibit comes first", strings.Index(second[0].Prompt, "[evidence:") < strings.Index(second[0].Prompt, "[fact:"), true)
}

func TestWhatWasNotReadIsNotApproved(t *testing.T) {
	t.Parallel()
	const buried = "Zebras trampled the plug."
	long := func(sentences int) ledger.Case {
		c := testbed.Kettle("k")
		filler := strings.Repeat("The shop must replace the kettle on this order. ", sentences)
		c.Evidence = []ledger.Evidence{{ID: "log", Text: filler + strings.Repeat("Nothing else happened. ", 150) + buried}}
		return c
	}
	book := under("direct") + "context_tokens: 700"
	finds := shown(buried, set(object{"stands": false, "reason": "It was trampled.", "citations": []any{cite("evidence:log", buried)}}))
	t.Run("what a sweep finds is put before the decider", func(t *testing.T) {
		bed := start(t, book, script{ledger.Blue: all(replace, shown(buried, set(object{"outcome": "deny"}))), sim.Sweep: finds})
		equal(t, "outcome", bed.Decide(long(150)).Outcome, "deny")
		wantUnseen(t, bed.Calls()[:1], buried)
		bed.Verify("k")
	})
	t.Run("an objection that stays holds the case", func(t *testing.T) {
		bed := start(t, book, script{sim.Sweep: set(object{"stands": false, "reason": "It was trampled."})})
		wantStatus(t, bed.Decide(long(150)), ledger.NeedsReview, "left out of the prompt", "It was trampled.")
	})
	t.Run("too much to read holds the case", func(t *testing.T) {
		bed := start(t, book, nil)
		wantStatus(t, bed.Decide(long(3000)), ledger.NeedsReview, "evidence was not read")
		wantCalls(t, bed, "blue")
	})
}

func TestStageThatOnlyWritesKeepsTheRuling(t *testing.T) {
	bed := start(t, under("pipeline")+"stages: {ruling: {protocol: judge, outcomes: [deny, replace]}, letter: {task: Word it., reads: ruling.decision}}",
		script{ledger.Judge: replace, ledger.Blue: shown("A-8", replace)})
	wantStatus(t, bed.Decide(testbed.Kettle("k")), ledger.NeedsReview, "the stage ruling ruled that the outcome is replace")
	bed.Verify("k")
	faithful := testbed.Kettle("faithful")
	faithful.Facts["order_id"] = "A-8"
	equal(t, "outcome", bed.Decide(faithful).Outcome, "replace")
}

func TestNoCitationIsCut(t *testing.T) {
	var citations []any
	text := strings.Fields("The heating element has failed. There is no sign of a fall.")
	for i := range text {
		citations = append(citations, cite("evidence:inspection", strings.Join(text[:i+1], " ")))
	}
	citations = append(citations, cite("policy:4.1", ""))
	bed := start(t, testbed.Playbook, script{ledger.Judge: set(object{"citations": citations}), ledger.Facts: find(ledger.Supported, "It failed.", citations[2:7]...)})
	equal(t, "the verdict's", len(bed.Decide(testbed.Kettle("k")).Citations), 13)
	equal(t, "the check's", len(bed.Ledger("k").Checks[0].Citations), 5)
}

func TestEveryRoleIsToldWhatOutcomesAndOutputsMean(t *testing.T) {
	bed := start(t, strings.Replace(testbed.Routed, "[deny, replace]", "{deny: NOTHING-OWED, replace: NEW-GOODS}", 1)+withAmount, nil)
	bed.Decide(testbed.Kettle("k"))
	for _, call := range bed.Calls() {
		equal(t, string(call.Role)+" is told", strings.Contains(call.Prompt, "Outcome replace: NEW-GOODS\nOutput amount: WHAT-IS-OWED\n"), true)
	}
}

func TestChecksBindAPersonAndTheReasonStaysInternal(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ checks, tooMuch, denied string }{
		"declared":   {bounded, "Too much", "the playbook's check fails: outcome"},
		"by default": {"", "more than any amount in the case", "beside the outcome deny"},
	} {
		t.Run(name, func(t *testing.T) {
			bed := start(t, testbed.Routed+withAmount+tc.checks+"protocol: direct", script{
				ledger.Blue: set(object{"outcome": "replace", "outputs": object{"amount": 5}, "decision": "Pay $50."}),
			})
			wantStatus(t, bed.Decide(testbed.Kettle("k")), ledger.NeedsReview)
			review := func(action, outcome string, outputs object) string {
				_, err := bed.Client.Review(bed.Ctx, bed.Book.Name, "k", ledger.Resolution{Action: action, By: "ana", Reason: "A known fraud.", Outcome: outcome, Outputs: outputs})
				return fmt.Sprint(err)
			}
			for want, got := range map[string]string{
				"cannot be upheld": review(ledger.Uphold, "", nil),
				tc.tooMuch:         review(ledger.Override, "replace", object{"amount": "5990"}),
				tc.denied:          review(ledger.Override, "deny", object{"amount": "59.90"}),
			} {
				if !strings.Contains(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
			}
			equal(t, "a sound override", review(ledger.Override, "replace", object{"amount": "29.95"}), "<nil>")
			result := bed.Await("k")
			equal(t, "decision and summary", result.Decision+result.Summary, "replace. The amount is 29.95.")
			bed.Verify("k")
		})
	}
}

func TestAmendmentOfWhatAStageSawHasItHeardAgain(t *testing.T) {
	bed := start(t, under("pipeline")+"stages: {first: {task: FIRST}, last: {task: Decide., reads: first, gate: {hard: {email: {type: string}}}}}", nil)
	wantStatus(t, bed.Decide(testbed.Kettle("k")), ledger.NeedsInfo)
	amend(t, bed, "k", ledger.Amendment{Facts: object{"email": "a@example.com", "failed_on_day": 99, "first.note": "FORGED"}})
	// A user's fact cannot stand in for a stage's output.
	wantUnseen(t, bed.Calls(), "FORGED")
	calls := bed.Calls().Of(ledger.Blue)
	equal(t, "the first stage sees the new fact", len(calls) > 1 && strings.Contains(calls[1].Prompt, "FIRST") && strings.Contains(calls[1].Prompt, "99"), true)
}
