package worker_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

func under(protocol string) string { return testbed.Playbook + "protocol: " + protocol + "\n" }

func TestEveryProtocolDecidesOnTheSimulatorAndVerifies(t *testing.T) {
	bed := start(t, testbed.Playbook, nil)
	calls := map[string]int{
		"debate": 8, "crossfire": 9, "review": 7, "committee": 7, "direct": 3, "vote": 6, "selfcheck": 4, "react": 5, "panel": 8, "judge": 3,
		"ensemble": 24, "split": 20, "pipeline": 26,
	}
	url, _ := records(t, http.StatusOK, "Order A-7 is paid.")
	for _, name := range playbook.Protocols() {
		bed.Load(under(name)+map[string]string{
			"react":    "tools: {orders: {args: {id: {type: string}}, http: {url: '" + url + "/{id}'}}}",
			"pipeline": "stages: {note: {task: Note it.}, last: {protocol: ensemble, reads: note}}",
		}[name], nil)
		before := len(bed.Calls())
		result := bed.Decide(testbed.Kettle(name))
		wantStatus(t, result, ledger.Decided)
		equal(t, name, fmt.Sprint(result.Route, result.Usage.Calls, len(bed.Calls())-before), fmt.Sprint(name, calls[name], calls[name]))
		bed.Verify(name)
	}
	equal(t, "verdict events", len(bed.Events(ledger.EventVerdict)), len(calls))
}

// meet opens a latch once so many calls are in flight at once.
func meet(t *testing.T, bed *testbed.Bed, together *latch, calls int) {
	t.Helper()
	for range calls {
		together.await(t, bed)
	}
	together.open()
}

func TestCrossfireOpensInParallelAndUnseen(t *testing.T) {
	together := newLatch()
	opening := func(text string) func(*sim.Call) {
		return inTurn(all(together.hold, set(object{"inferences": []any{text}})), nil)
	}
	bed := start(t, under("crossfire")+"crossfire: {restate: true}", script{
		ledger.Prefilter: set(object{"restatement": "Is it covered?"}),
		ledger.Blue:      opening("BLUE-OPENING"),
		ledger.Red: all(opening("RED-OPENING"), inTurn(set(object{"facts": []any{object{"point": "It fell.", "citations": []any{cite("plan:9", "")}}}}),
			set(object{"facts": []any{object{"point": "It fell.", "citations": []any{cite("plan:9", "")}}}}), nil)),
		ledger.Judge: asked("turns", set(object{"turns": []any{"turn:2", "turn:3"}})),
	})
	bed.Submit(testbed.Kettle("k"))
	meet(t, bed, together, 2)
	result := bed.Await("k")
	wantStatus(t, result, ledger.Decided)

	blue, red := bed.Calls().Of(ledger.Blue), bed.Calls().Of(ledger.Red)
	wantUnseen(t, append(blue[:1:1], red[:2]...), "-OPENING", "<debate>\n")
	equal(t, "the reply sees the opening", strings.Contains(blue[1].Prompt, "Inference: It fell."), true)
	equal(t, "the question and its restatement", strings.Contains(blue[0].Prompt, "Must the shop replace the kettle?\nIn neutral words (the question above is what counts): Is it covered?"), true)
	equal(t, "turns relied on", fmt.Sprint(result.Turns), "[{0 red} {1 blue}]")
	equal(t, "rounds scored", fmt.Sprint(bed.Ledger("k").Totals), "[5]")
	wantUnseen(t, bed.Calls().Of(ledger.Judge), "blue", "red ")
}

// A seat that runs late still gets the ledger as it was when its task was queued.
func TestLateSeatsDoNotSeeTheirPeers(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"crossfire", "committee"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bed := testbed.New(t, testbed.Options{Playbook: under(name), Workers: -1})
			bed.StartWorker(only(ledger.Gate, ledger.Blue))
			bed.Submit(testbed.Kettle("k"))
			bed.Until("blue has opened", func() bool { return len(bed.Ledger("k").Speeches) == 1 })
			bed.StartWorker()
			wantStatus(t, bed.Await("k"), ledger.Decided)
			wantUnseen(t, bed.Calls().Of(ledger.Red)[:1], "Simulated answer")
		})
	}
}

func TestCommitteeArguesAndRebutsInParallel(t *testing.T) {
	first, second := newLatch(), newLatch()
	member := func(name string) func(*sim.Call) {
		points := func(text string) func(*sim.Call) {
			return set(object{"points": []any{object{"point": text, "citations": []any{}}, object{"point": "Also.", "citations": []any{}}}})
		}
		return inTurn(all(first.hold, points(name+"-OPENING")), all(second.hold, points(name+"-REBUTTAL")))
	}
	bed := start(t, under("committee")+"committee: {criteria: {risk: 3, plan: 1}}", script{
		ledger.Blue: member("FOR"), ledger.Red: member("AGAINST"),
		ledger.Judge: set(object{"criteria": object{"risk": object{"reason": "", "score": 20}, "plan": object{"reason": "", "score": 100}}, "recommended": false}),
	})
	bed.Submit(testbed.Kettle("k"))
	meet(t, bed, first, 2)
	meet(t, bed, second, 2)
	result := bed.Await("k")
	equal(t, "assessment", fmt.Sprint(result.Outcome, result.Assessment.Recommended, result.Assessment.Score), fmt.Sprint("deny", false, 40))
	calls := bed.Calls()
	wantUnseen(t, calls[:2], "-OPENING")
	wantUnseen(t, calls[2:4], "-REBUTTAL")
	equal(t, "rebuttals see openings", strings.Count(calls[2].Prompt+calls[3].Prompt, "-OPENING"), 4)
	equal(t, "the chair sees all", strings.Count(calls[4].Prompt, "-OPENING")+strings.Count(calls[4].Prompt, "-REBUTTAL"), 4)
}

func TestBallotsAndOpinionsAreGivenInParallel(t *testing.T) {
	t.Parallel()
	for name, role := range map[string]ledger.Role{"vote": ledger.Blue, "panel": ledger.Red} {
		t.Run(name, func(t *testing.T) {
			together := newLatch()
			bed := start(t, under(name)+name+": {size: 3}", script{role: together.hold})
			bed.Submit(testbed.Kettle("k"))
			meet(t, bed, together, 3)
			wantStatus(t, bed.Await("k"), ledger.Decided)
		})
	}
}

func TestRejectedProducerStartsAfreshAndIsToldWhy(t *testing.T) {
	const code = "func main() {\n\t// See clause 9.9.\n}"
	bed := start(t, "name: copy\nquestion: Write it.\nprotocol: review\nred_pool: {logic: {}, fact: {}}", script{
		ledger.Blue:  inTurn(set(object{"artefact": "FIRST-TRY"}), set(object{"artefact": code})),
		ledger.Judge: inTurn(set(object{"answer": "reject", "reason": "WRONG-APPROACH"}), set(object{"answer": "accept"})),
	})
	result := bed.Decide(ledger.Case{ID: "k"})
	equal(t, "result", fmt.Sprint(result.Status, " ", result.StopReason, " ", result.Decision), "decided accepted "+code)
	wantCalls(t, bed, "blue red red judge blue red red judge")
	afresh := bed.Calls().Of(ledger.Blue)[1:]
	wantUnseen(t, afresh, "FIRST-TRY")
	equal(t, "told why", strings.Contains(afresh[0].Prompt, "WRONG-APPROACH"), true)
}

const (
	reviewOfDiffs = `name: code
question: Review it.
protocol: direct
diffs: [patch]
outputs:
  findings: {type: list, of: {type: object, fields: {file: {type: string}, line: {type: number}}}}
`
	patch = "diff --git a/pay.go b/pay.go\n--- a/pay.go\n+++ b/pay.go\n@@ -40,3 +41,3 @@\n func pay() {\n-\tcheck()\n+\tcharge()\n }\n"
)

func TestFindingsMustPointIntoTheDiff(t *testing.T) {
	finding := func(file string, line int) func(*sim.Call) {
		return set(object{"outputs": object{"findings": []any{object{"file": file, "line": line}}}})
	}
	bed := start(t, reviewOfDiffs, script{ledger.Blue: inTurn(finding("pay.go", 7), finding("b/pay.go", 42), finding("other.go", 42))})
	withPatch := func(id, text string) ledger.Case {
		return ledger.Case{ID: id, Evidence: []ledger.Evidence{{ID: "patch", Text: text}}}
	}
	equal(t, "findings", fmt.Sprint(bed.Decide(withPatch("a", patch)).Outputs), "map[findings:[map[file:pay.go line:42]]]")
	equal(t, "numbered", strings.Contains(bed.Calls()[0].Prompt, "pay.go:42 +\tcharge()"), true)
	bed.Verify("a")
	wantStatus(t, bed.Decide(withPatch("b", patch)), ledger.Failed, "the diff shows no line 42 of other.go")
	blocked := bed.Decide(withPatch("c", "Please look at pay.go."))
	wantStatus(t, blocked, ledger.NeedsInfo, "not a unified diff")
	equal(t, "the form asks for it", strings.Contains(string(blocked.Form), `"const":"patch"`), true)
}

func TestReactReadsWhatItLookedUpAndKeepsMaskedFactsOut(t *testing.T) {
	url, requests := records(t, http.StatusOK, "The parcel was dropped.")
	bed := start(t, under("react")+"mask: [order_id]\ntools: {track: {args: {order: {type: string, from: order_id}, leg: {type: number}}, http: {url: '"+url+"/{order}/{leg}'}}}", script{
		ledger.Blue: asked("calls", inTurn(set(object{"calls": object{"track": []any{object{"leg": 2}}}}), set(object{"calls": object{"track": []any{}}}))),
	})
	wantStatus(t, bed.Decide(testbed.Kettle("k")), ledger.Decided)
	wantCalls(t, bed, "blue blue "+directAnswer)
	equal(t, "requests", requests(), "/A-7/2")
	wantUnseen(t, bed.Calls()[:1], "dropped")
	wantUnseen(t, bed.Calls(), "A-7")
	equal(t, "seen", strings.Count(bed.Calls()[1].Prompt+bed.Calls()[2].Prompt, "The parcel was dropped."), 2)
	bed.Verify("k")
}
