package worker_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/protocol"
)

func TestDebateEndsInOneCheckedVerdict(t *testing.T) {
	bed := start(t, testbed.Playbook, script{ledger.Judge: set(object{"outcome": "replace"})})
	c := testbed.Kettle("订单 7/b.1 *")
	c.Metadata = object{"ticket": "T-19"}
	result := bed.Decide(c)

	wantStatus(t, result, ledger.Decided)
	equal(t, "outcome", result.Outcome, "replace")
	equal(t, "citation", result.Citations[0].Verified, true)
	wantCalls(t, bed, wholeDebate)
	wantEvents(t, bed, ledger.EventStop, ledger.EventVerdict)
	published := testbed.Body[ledger.Result](bed, bed.Events(ledger.EventVerdict)[0])
	equal(t, "id", published.ID, c.ID)
	equal(t, "metadata", published.Metadata["ticket"], "T-19")

	previous := ""
	for _, record := range bed.Records(c.ID) {
		equal(t, "previous hash", record.Prev, previous)
		previous = record.Hash
	}
	equal(t, "record hash", published.RecordHash, previous)
}

func TestRewordedObjectionIsOneIssue(t *testing.T) {
	bed := start(t, testbed.Playbook, script{ledger.Blue: rewriting(), ledger.Red: inTurn(
		raise(object{"severity": "high", "claim": "The plan does not rule out that the kettle was dropped."}),
		raise(
			object{"severity": "high", "claim": "Nothing shows that the customer did not drop the kettle.", "type": "fact"},
			object{"severity": "high", "claim": "A dropped kettle has still not been ruled out."},
		),
	)})
	result := bed.Decide(testbed.Kettle("k"))
	equal(t, "issues", len(bed.Ledger("k").Issues), 1)
	equal(t, "stop reason", result.StopReason, "no_new_issues")
	wantCalls(t, bed, wholeDebate)
}

func TestSilentRedFailsTheCase(t *testing.T) {
	t.Parallel()
	for name, act := range map[string]func(*sim.Call){
		"spaces":            say("   \n "),
		"an error sentence": say("Error: the upstream service is busy, please try again."),
		"an empty attack":   set(object{"issues": []any{}, "nothing_new": false}),
		"nothing checked":   set(object{"issues": []any{}, "nothing_new": true, "checked": []any{" "}}),
	} {
		t.Run(name, func(t *testing.T) {
			bed := start(t, testbed.Playbook, script{ledger.Red: act})
			wantStatus(t, bed.Decide(testbed.Kettle("k")), ledger.Failed, "red: ", "no usable reply")
			wantCalls(t, bed, "blue"+strings.Repeat(" red", model.MaxAsks))
			wantEvents(t, bed, ledger.EventFailed)
		})
	}
}

func TestQuotedStopPhraseStopsNothing(t *testing.T) {
	t.Parallel()
	for _, phrase := range []string{"no new issues", "无新增质疑"} {
		t.Run(phrase, func(t *testing.T) {
			claim := fmt.Sprintf("The note says %q, yet it reports a dent.", phrase)
			bed := start(t, testbed.Playbook, script{ledger.Red: inTurn(
				raise(object{"claim": claim, "citations": []any{cite("evidence:note", phrase)}}), nil,
			)})
			c := testbed.Kettle("k")
			c.Evidence = append(c.Evidence, ledger.Evidence{ID: "note", Text: "There is a dent, but " + phrase + "."})
			bed.Decide(c)
			issues := bed.Ledger("k").Issues
			if len(issues) != 1 || issues[0].Claim != claim || issues[0].Answer == nil {
				t.Errorf("the issue was not recorded and answered: %+v", issues)
			}
			wantCalls(t, bed, wholeDebate)
		})
	}
}

func TestUnknownIssueNeverReachesTheJudge(t *testing.T) {
	t.Parallel()
	answer := object{"issue": "issue:7", "response": "reject", "reason": "A phantom rebuttal."}
	for name, blue := range map[string]func(*sim.Call){
		"among the answers": set(object{"answers": []any{answer}}),
		"in the plan":       inTurn(set(object{"plan": []any{"A phantom rebuttal of issue:7."}}), nil),
		"as a citation":     set(object{"citations": []any{cite("policy:3.2", ""), cite("issue:7", "")}}),
		"in a reason": inTurn(nil, set(object{"answers": []any{
			object{"issue": "issue:1", "response": "reject", "reason": "A phantom, like issue:7."},
		}}), nil),
	} {
		t.Run(name, func(t *testing.T) {
			bed := start(t, testbed.Playbook, script{ledger.Blue: blue})
			wantStatus(t, bed.Decide(testbed.Kettle("k")), ledger.Decided)
			wantUnseen(t, bed.Calls().Of(ledger.Judge), "issue:7", "phantom")
			equal(t, "issues", len(bed.Ledger("k").Issues), 1)
		})
	}
}

func TestTheWordIssueInProseIsNoID(t *testing.T) {
	bed := start(t, testbed.Playbook, script{ledger.Blue: set(object{"summary": "The only issue: 20 days is within the limit."})})
	wantStatus(t, bed.Decide(testbed.Kettle("k")), ledger.Decided)
	wantCalls(t, bed, wholeDebate)
}

// longPlan has over 400 words, and ends with the given sentence.
func longPlan(last string) func(*sim.Call) {
	filler := strings.Repeat("The clerk files the paperwork and then tells the customer. ", 10)
	return set(object{"plan": []any{filler, filler, filler, filler, last}})
}

func TestStopSignals(t *testing.T) {
	t.Parallel()
	minor := func(i int, kind string) func(*sim.Call) {
		return raise(object{"claim": flaws[i], "severity": "low", "type": kind})
	}
	unmoved := func(call *sim.Call) {
		raise()(call)
		call.Answer["reviews"].([]any)[0].(object)["resolved"] = false
	}
	for name, tc := range map[string]struct {
		playbook       string
		script         script
		reason, signal string
		rounds         int
	}{
		"red finds nothing": {"", script{ledger.Red: raise()}, "no_new_issues", "no_new_issues", 1},
		"red is satisfied":  {"", nil, "no_new_issues", "no_new_issues", 2},
		"only more of the same minor kind": {
			"", script{ledger.Red: inTurn(minor(0, "logic"), minor(1, "logic"))}, "minor_issues", "minor_issues", 2,
		},
		"new kinds until the cap": {
			"", script{ledger.Blue: rewriting(), ledger.Red: inTurn(minor(0, "logic"), minor(1, "fact"), minor(2, "goal"))},
			"round_cap", "round_cap", 3,
		},
		"one harmless word changes": {"", script{
			ledger.Blue: inTurn(longPlan("The fault is covered."), longPlan("The defect is covered.")),
			ledger.Red:  inTurn(minor(0, "logic"), minor(1, "fact"), raise()),
		}, "plan_stable", "plan_stable", 2},
		"one negation changes, so the debate goes on": {"", script{
			ledger.Blue: inTurn(longPlan("The fault is covered."), longPlan("The fault is not covered.")),
			ledger.Red:  inTurn(minor(0, "logic"), minor(1, "fact"), raise()),
		}, "no_new_issues", "no_new_issues", 3},
		"calls for the judge only":  {"budget: {case: {calls: 6}}", nil, "budget", "budget", 1},
		"tokens for the judge only": {"budget: {case: {tokens: 13000}}", nil, "budget", "budget", 1},
		"a severe issue stays open": {
			"", script{ledger.Red: inTurn(raise(object{"severity": "high"}), unmoved)}, "stalemate", "no_new_issues", 2,
		},
	} {
		t.Run(name, func(t *testing.T) {
			bed := start(t, testbed.Playbook+tc.playbook, tc.script)
			result := bed.Decide(testbed.Kettle("k"))
			wantStatus(t, result, ledger.Decided)
			equal(t, "stop reason", result.StopReason, tc.reason)
			wantEvents(t, bed, ledger.EventStop, ledger.EventVerdict)
			stop := testbed.Body[ledger.Stopped](bed, bed.Events(ledger.EventStop)[0])
			equal(t, "reason", stop.Reason, tc.reason)
			equal(t, "signal", stop.Signal, tc.signal)
			equal(t, "rounds", stop.Rounds, tc.rounds)
		})
	}
}

func TestRoundCapBoundsTheCalls(t *testing.T) {
	t.Parallel()
	for rounds, calls := range map[int]int{1: 6, 3: 10} {
		t.Run(fmt.Sprint(rounds), func(t *testing.T) {
			bed := start(t, testbed.Playbook+fmt.Sprintf("debate: {rounds: %d}", rounds),
				script{ledger.Blue: rewriting(), ledger.Red: relentless()})
			result := bed.Decide(testbed.Kettle("k"))
			equal(t, "calls", len(bed.Calls()), calls)
			equal(t, "stop reason", result.StopReason, "stalemate")
			equal(t, "signal", bed.Ledger("k").Stop.Signal, "round_cap")
			if ceiling := len(protocol.PathsOf(bed.Book).Most); calls > ceiling {
				t.Errorf("%d calls pass the stated ceiling of %d", calls, ceiling)
			}
		})
	}
}

func TestUncheckedClaimIsLookedUp(t *testing.T) {
	const claim = "Limescale voids the guarantee."
	var policy strings.Builder
	for i := range 60 {
		fmt.Fprintf(&policy, "%d.1 The shop must replace a kettle of series %d after a failed order.\n\n", i+1, i)
	}
	policy.WriteString("61.1 Limescale never voids a guarantee.\n")
	facts := func(call *sim.Call) {
		check := object{"claim": claim, "finding": "unchecked", "citations": []any{}}
		if strings.Contains(call.Prompt, "[policy:61.1]") {
			check["finding"], check["citations"] = "contradicted", []any{cite("policy:61.1", "never voids")}
		}
		call.Answer["claims"] = []any{check}
	}
	t.Parallel()
	bed := testbed.New(t, testbed.Options{
		Playbook: testbed.Playbook + "context_tokens: 200", Files: map[string]string{"policy.md": policy.String()},
		Script: script{ledger.Facts: facts}.run,
	})
	wantStatus(t, bed.Decide(testbed.Kettle("k")), ledger.Decided)
	wantCalls(t, bed, "blue red blue red facts facts judge judge verdict_check")
	if checks := bed.Ledger("k").Checks; len(checks) != 1 || checks[0].Finding != ledger.Contradicted {
		t.Errorf("checks: %+v", checks)
	}
	for _, record := range bed.Records("k") {
		if record.Turn.Task.Step == ledger.StepRule && !slices.Contains(record.Turn.Shown, "policy:61.1") {
			t.Errorf("the judge was not shown the clause that was found, only %v", record.Turn.Shown)
		}
	}
}
