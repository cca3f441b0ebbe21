package cli

import (
	"path/filepath"
	"strings"
	"testing"
)

const ruledKettle = `name: kettle
question: Must the shop replace the kettle?
outcomes: [deny, replace]
outputs: {amount: {type: money}}
policy: [policy.md]
gate: {hard: {price: {type: money}, day: {type: number}}}
findings:
  fell: {ask: Did the kettle fall?, type: bool, says: [It was dropped.], unproven: false}
rules:
  - {clause: "4.1", when: fell, outcome: deny, outputs: {amount: 0}}
  - {clause: "3.2", when: day > 30, outcome: deny, outputs: {amount: 0}}
  - {clause: "3.2", outcome: replace, outputs: {amount: price}}
tests:
  - {facts: {day: 31}, expected: {outcome: deny}}
`

const ruledCases = `{"id": "late", "facts": {"price": 10, "day": 31}, "evidence": [{"id": "note", "text": "It broke today."}], "expected": {"outcome": "deny"}}
{"id": "open", "facts": {"price": 59.9, "day": 20}, "evidence": [{"id": "note", "text": "It has a small dent."}], "expected": {"outcome": "replace", "found": {"fell": false}}}
`

func ruledDesk(t *testing.T) (d *desk, cases string) {
	d = newDesk(t)
	d.book = d.write("kettle.yaml", ruledKettle)
	return d, d.write("cases.jsonl", ruledCases)
}

func TestRulesNeedNoModelAndAskAPersonWhatIsOpen(t *testing.T) {
	d, cases := ruledDesk(t)
	d.gavel("decide", cases, "--playbook", d.book, "--reader", "off").exits(0).
		prints("late  decided: deny", "open  needs_review", "Question: Did the kettle fall?", "fell=false leads to replace (amount 59.9)")
	d.gavel("review", "open", "find", "fel=no", "--by", "ana").exits(1).says("the nearest is fell")
	d.gavel("review", "open", "find", "fell=no", "--by", "ana").exits(0).prints("decided: replace (amount 59.9)", "Finding fell: false, by ana")
	d.gavel("show", "open").exits(0).prints("amount = price = 59.9", "deny (amount 0), had day been 31", "deny (amount 0), had fell been found to be true")
	d.gavel("eval", "labels").exits(0).prints(`"found":{"fell":"false"}`)
	d.wantCalls(0)
}

func TestARerunTakesAHeldCaseUpTheRungThatItSkipped(t *testing.T) {
	d, cases := ruledDesk(t)
	d.gavel("decide", cases, "--playbook", d.book, "--reader", "off").exits(0).prints("open  needs_review")
	d.decide(cases, "--reader", "off").exits(0).prints("open  decided: replace", "by a chat model")
}

func TestBacktestAppliesChangedRulesToStoredFindings(t *testing.T) {
	d, cases := ruledDesk(t)
	d.decide(cases, "--reader", "off").exits(0)
	paid := len(d.calls())

	d.write("kettle.yaml", strings.Replace(ruledKettle, "amount: price}", "amount: price - 9.9}", 1))
	out := d.eval("backtest", "--reader", "off", "--json").exits(1)
	same(t, "flips", out.column("flips", "name"), "open")
	same(t, "change", out.column("amounts", "change"), "-9.9")
	d.wantCalls(paid)

	d.write("kettle.yaml", strings.Replace(ruledKettle, "Did the kettle fall?", "Was it dropped?", 1))
	same(t, "calls for a reworded finding", d.eval("backtest", "--reader", "off", "--json").exits(0).column("summary", "calls"), paid)
}

func TestEvalScoresEachFinding(t *testing.T) {
	d, cases := ruledDesk(t)
	out := d.eval(cases, "--reader", "off", "--json").exits(0).says("likely 2 calls")
	same(t, "found", out.column("found", "name")+" "+out.column("found", "settled_error")+" "+out.column("found", "by_reading"), "fell 0 1")
	same(t, "curve", out.column("curve", "released"), "2 2 2 2 2 2 2")
}

func TestPlaybookTestNeedsNoServer(t *testing.T) {
	d, _ := ruledDesk(t)
	d.gavel("playbook", "test", d.book).exits(0).prints("1 passed, 0 failed", "No test reaches: rule 1 (4.1); rule 3 (3.2)")
	d.gavel("playbook", "test", d.write("late.yaml", strings.Replace(ruledKettle, "day > 30", "day > 31", 1))).exits(1).prints("FAIL test 1: got needs_info: price, want deny")
	d.gavel("playbook", "init", filepath.Join(d.dir, "returns"), "--protocol", "rules").exits(0)
	d.gavel("playbook", "test", filepath.Join(d.dir, "returns", "playbook.yaml")).exits(0).prints("2 passed")
	d.gavel("decide", "-", "--playbook", d.book, "--reader", "nli").exits(2).says("nli is not a folder, off, or one of cross-encoder/")
	d.wantNoDataDirectory()
}
