package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
)

// labelled writes cases numbered from 0, each of which should be replaced.
func (d *desk) labelled(count int) string {
	var lines strings.Builder
	for n := range count {
		fmt.Fprintf(&lines, `{"id": "c%d", "facts": {"order_id": "order-%[1]d"}, "expected": {"outcome": "Replace"}}`+"\n", n)
	}
	return d.write("labelled.jsonl", lines.String())
}

var orderNumber = regexp.MustCompile(`order-(\d+)`)

// byCase scripts the model by the number of the case that it is asked about.
func (d *desk) byCase(script func(n int, call *sim.Call)) {
	d.setScript(func(call *sim.Call) {
		n, _ := strconv.Atoi(orderNumber.FindStringSubmatch(call.Prompt + "order-0")[1])
		script(n, call)
	})
}

func rightIf(right bool, call *sim.Call) {
	if !call.Checking() {
		call.Answer["outcome"] = map[bool]string{true: "replace", false: "deny"}[right]
	}
}

func (d *desk) eval(args ...string) output {
	return d.gavel(append([]string{"eval"}, append(args, "--playbook", d.book, "--model-url", d.url, "--model", "sim")...)...)
}

// column gives one figure of each row of a table in a JSON report.
func (o output) column(table, figure string) string {
	var report map[string]any
	if err := json.Unmarshal([]byte(o.stdout), &report); err != nil {
		o.check(false, "stdout is not", "a report")
	}
	var values []string
	for _, row := range report[table].([]any) {
		values = append(values, fmt.Sprintf("%.4v", row.(map[string]any)[figure]))
	}
	return strings.Join(values, " ")
}

func (d *desk) wantNoEventsAndNoActivePlaybook() {
	d.gavel("backup", filepath.Join(d.dir, "all.tar")).exits(0).prints(" 0 events")
	d.gavel("playbook", "list").says("No playbook is stored")
}

func TestEvalCountsACaseWithNoAnswerAsNotRight(t *testing.T) {
	d := newDesk(t)
	// Every answer that is given is right, but one case is held and one fails.
	d.byCase(func(n int, call *sim.Call) {
		if rightIf(true, call); n == 0 {
			call.Answer["confident"] = false
		} else if n == 1 {
			call.Status, call.Text = http.StatusBadRequest, new(`{"error": {"message": "no"}}`)
		}
	})
	out := d.eval(d.labelled(4), "--arms", "direct", "--json").exits(0)
	for figure, want := range map[string]string{
		"accuracy": "0.5", "balanced_accuracy": "0.5", "coverage": "0.5", "released_error": "0", "held": "1", "failed": "1", "leaning_accuracy": "0.75",
	} {
		same(t, figure, out.column("arms", figure), want)
	}
	same(t, "grades", out.column("results", "grade"), "no a no a righ righ")
}

func TestEvalComparesArmsStatesItsCostAndResumes(t *testing.T) {
	d := newDesk(t)
	d.byCase(func(n int, call *sim.Call) {
		rightIf(call.Role == "judge" && n > 0 || call.Role == "blue" && n < 2, call)
	})
	cases, page := d.labelled(12), filepath.Join(d.dir, "report.html")
	args := []string{cases, "--arms", "direct,vote,debate", "--equal-tokens", "--model-price-input", "1"}

	d.eval(append(args, "--dry-run")...).exits(0).says("debate, 12 cases: likely 96 calls").omits("vote, 12 cases: likely 72 calls")
	d.wantCalls(0)
	out := d.eval(append(args, "--json")...).exits(0)
	same(t, "accuracy", out.column("arms", "accuracy"), "0.1667 0.1667 0.9167")
	same(t, "fixed", out.column("comparisons", "fixed")+" / "+out.column("comparisons", "broken"), "0 10 10 / 0 1 1")
	same(t, "p, of three", out.column("comparisons", "p_value"), "1 0.03516 0.03516")
	tokens := strings.Fields(out.column("arms", "tokens"))
	if ratio := must(strconv.ParseFloat(tokens[1], 64)) / must(strconv.ParseFloat(tokens[2], 64)); ratio < 0.85 || ratio > 1.15 {
		t.Errorf("the vote has %.2f of the debate's tokens", ratio)
	}
	paid := len(d.calls())
	d.eval(append(args, "--html", page)...).exits(0).prints("cannot tell vote from direct").prints("debate is right more often than direct")
	d.wantCalls(paid)
	same(t, "plots", strings.Count(d.read(page), "<svg"), 4)
	d.wantNoEventsAndNoActivePlaybook()

	d.eval(cases, "--arms", "direct", "--run", "again").exits(0)
	d.wantCalls(paid + 36)
}

func TestEvalComparesTwoPlaybooksOfOneName(t *testing.T) {
	d := newDesk(t)
	d.write("kettle.yaml", testbed.Playbook+"protocol: direct")
	candidate := d.write("candidate.yaml", testbed.Playbook+"protocol: direct\ngoal: BE-GENEROUS")
	d.setScript(func(call *sim.Call) { rightIf(strings.Contains(call.Prompt, "BE-GENEROUS"), call) })
	same(t, "accuracy", d.eval(d.labelled(2), "--playbook", candidate, "--json").exits(0).column("arms", "accuracy"), "1 0")
}

func TestEvalRefusesBadLabelsBeforeItPays(t *testing.T) {
	d := newDesk(t)
	d.eval(d.write("a.csv", "id,order_id,expected.outcome\n1,A,replace\n2,B,refund\n1,C,deny\n")).exits(2).says(`a.csv:3: expected.outcome is "refund"`).says("lines 2 and 4 have this id")
	d.eval(d.cases("a")).exits(2).says("no case to hear")
	d.eval(d.labelled(1), "--arms", "quarrel").exits(2).says("there is no arm")
	d.eval(d.labelled(1), "--arms", "vote,debate", "--equal-tokens").exits(2).says("needs the arms direct")
	d.wantCalls(0)
}

func TestEvalGivesRecallOfFindings(t *testing.T) {
	d := newDesk(t)
	d.book = "../../examples/code-review/playbook.yaml"
	d.setScript(func(call *sim.Call) {
		if strings.Contains(call.Prompt, "users.py") && call.Asks("outputs") {
			line := map[bool]int{true: 11, false: 10}[call.Asks("artefact")]
			findings := []any{map[string]any{"file": "users.py", "line": line, "problem": "Injection.", "severity": "high"}}
			if call.Answer["outputs"] = map[string]any{"findings": findings[:line-10]}; line == 11 {
				call.Answer["outcome"] = "request_changes"
			}
		} else if call.Asks("outputs") {
			call.Answer["outputs"] = map[string]any{"findings": []any{}}
		}
	})
	out := d.eval("../../examples/code-review/cases.jsonl", "--arms", "direct,panel,review", "--json").exits(0)
	same(t, "recall", out.column("arms", "findings_recall"), "0 0 0.5")
}

func TestRoundsCurveFindsTheKnee(t *testing.T) {
	d := newDesk(t)
	// Only a revised plan convinces the judge, and a cap of 1 allows none.
	d.setScript(func(call *sim.Call) { rightIf(strings.Contains(call.Prompt, "Simulated revision"), call) })
	out := d.eval("rounds", d.labelled(3), "--max", "3", "--json").exits(0).prints("The suggested cap is 3").prints("cannot tell")
	same(t, "curve", out.column("arms", "accuracy")+" / "+out.column("arms", "calls"), "0 1 1 / 6 8 8")
}

func TestPilotNamesEachSymptomAndKeepsTextAsText(t *testing.T) {
	d := newDesk(t)
	d.byCase(func(n int, call *sim.Call) {
		if rightIf(n%2 == 0, call); call.Asks("answers") {
			call.Answer["plan"] = []any{"Simulated answer: it means nothing."}
		}
		call.Answer["decision"] = "<script>alert(1)</script>"
	})
	page := filepath.Join(d.dir, "pilot.html")
	out := d.eval("pilot", d.labelled(8), d.cases("blocked"), "--html", page).exits(0).prints("Blue does not change its plan").prints("Blue adopts everything").prints("always sides with blue")
	same(t, "false alarms", strings.Contains(out.stdout, "Red repeats") || strings.Contains(out.stdout, "one outcome. Unless") || strings.Contains(out.stdout, "never reach"), false)
	same(t, "transcripts", strings.Count(d.read(page), "<details>"), 9)
	same(t, "a script in the page", strings.Contains(d.read(page), "<script"), false)
}

func TestJudgeAuditTellsBiasesApart(t *testing.T) {
	exhibit := regexp.MustCompile(`\[evidence:(\w)\] (.*)`)
	for bias, want := range map[string]string{"none": "0 0 0 0", "position": "0 1 0 0", "label": "0 1 1 0", "length": "0 0 0 1"} {
		t.Run(bias, func(t *testing.T) {
			d := newDesk(t)
			d.write("kettle.yaml", "name: pairs\nquestion: Which is better?\noutcomes: [a, b]")
			d.setScript(func(call *sim.Call) {
				if call.Checking() {
					return
				}
				both := exhibit.FindAllStringSubmatch(call.Prompt, -1)
				first := map[string]bool{
					"none": strings.HasPrefix(both[0][2], "Good"), "position": true, "label": both[0][1] == "a", "length": len(both[0][2]) > len(both[1][2]),
				}[bias]
				call.Answer["outcome"] = both[map[bool]int{false: 1}[first]][1]
			})
			cases := d.write("pairs.jsonl", `{"id": "p", "evidence": [{"id": "a", "text": "Good one."}, {"id": "b", "text": "Poor."}], "expected": {"outcome": "a"}}`)
			same(t, "flips", d.eval("judge", cases, "--json").exits(0).column("variants", "flip_rate"), "<nil> "+want)
		})
	}
}

func TestPrefilterAuditFromLabelsAndFromShadows(t *testing.T) {
	d := newDesk(t)
	d.write("kettle.yaml", testbed.Routed+"prefilter: {rules_only: true, shadow: 1, high: [{when: order_id == 'order-3'}]}")
	d.byCase(func(n int, call *sim.Call) { rightIf(call.Role == "judge" || n > 0, call) })
	out := d.eval("prefilter", d.labelled(4), "--json").exits(0)
	same(t, "from labels", out.column("prefilter", "calls_saved")+" "+out.column("prefilter", "errors_let_through"), "0.4688 1")

	d.eval("prefilter").exits(2).says("no finished shadow debates")
	d.decide(d.labelled(4)).exits(0)
	out = d.eval("prefilter", "--json").exits(0)
	same(t, "from shadows", out.column("prefilter", "differ_rate")+" "+out.column("differing", "name"), "0.3333 c0")
}

func TestCalibratedThresholdIsWrittenAndHolds(t *testing.T) {
	d := newDesk(t)
	d.write("kettle.yaml", testbed.Playbook+"protocol: judge")
	// Every third ruling is wrong, and has low scores.
	d.byCase(func(n int, call *sim.Call) {
		if rightIf(n%3 > 0, call); n%3 == 0 && call.Asks("scores") {
			for _, score := range call.Answer["scores"].(map[string]any) {
				score.(map[string]any)["score"] = 3
			}
		}
	})
	d.eval("calibrate", d.labelled(21), "--error", "20%", "--write").exits(1).prints("about 12 more labelled cases")
	d.eval("calibrate", d.labelled(33), "--error", "20%", "--write").exits(0).prints("keeps 22 of its 33")
	same(t, "written", strings.Contains(d.read(d.book), "min_confidence: {judge: 0.625}"), true)

	d.decide(d.write("live.jsonl", kettle("40")+kettle("42")+kettle("45")), "--json").exits(0).gives("40:decided", "42:needs_review", "45:needs_review").prints("confidence is 0.5, under 0.625")
	d.gavel("review", "42", "override", "replace", "--by", "ana", "--reason", "In time.").exits(0)
	d.gavel("review", "45", "uphold", "--by", "ana", "--reason", "It fell.").exits(0)
	out := d.eval("calibrate", d.labelled(33), "--error", "0.2", "--json").exits(0)
	same(t, "with the reviews", out.column("thresholds", "released")+" / "+out.column("thresholds", "wrong"), "35 35 22 22 22 22 / 12 12 0 0 0 0")
}

func TestBacktestListsFlipsAsOfEachCasesDate(t *testing.T) {
	d := newDesk(t)
	d.write("kettle.yaml", testbed.Playbook+"protocol: direct")
	d.decide(d.labelled(3)).exits(0)
	active := d.gavel("playbook", "list").stdout
	d.eval("backtest").exits(0).prints("0 flip")

	d.write("kettle.yaml", testbed.Playbook+"protocol: direct\ngoal: BE-GENEROUS")
	d.byCase(func(n int, call *sim.Call) {
		rightIf(n == 1, call)
		call.Answer["confident"] = n != 2
	})
	out := d.eval("backtest", "--json").exits(1)
	same(t, "changes", out.column("flips", "name")+" "+out.column("undecided", "name"), "c1 c2")
	d.eval("backtest", "--allow", "2").exits(0)
	d.eval("backtest", "--metadata", "no=such").exits(2).says("nothing to test")
	same(t, "the active version", d.gavel("playbook", "list").stdout, active)
	d.gavel("backup", filepath.Join(d.dir, "all.tar")).prints(" 3 events")

	namespace := regexp.MustCompile(`eval-\w+`).FindString(out.stdout)
	submitted := regexp.MustCompile(`"submitted":("[^"]+")`).FindStringSubmatch(d.gavel("show", "c1", "--json").stdout)[1]
	d.gavel("show", "c1", "--json", "--namespace", namespace).prints(`"dated":` + submitted)
	d.gavel("export", "c1", filepath.Join(d.dir, "c1.json"), "--namespace", namespace).exits(0)
	d.gavel("verify", filepath.Join(d.dir, "c1.json")).exits(0)
}

func TestReviewsComeOutAsLabelsAndGoodTurnsAsTuningData(t *testing.T) {
	d := newDesk(t)
	d.write("kettle.yaml", testbed.Playbook+"release: {min_confidence: {debate: 2}}")
	// Blue's revision puts the outcome right, and the judge follows it in case 1 alone.
	d.byCase(func(n int, call *sim.Call) { rightIf(call.Asks("answers") || call.Role == "judge" && n == 1, call) })
	d.decide(d.cases("1", "2", "3")).exits(0)
	d.gavel("review", "1", "uphold", "--by", "ana", "--reason", "Right.").exits(0)
	d.gavel("review", "2", "override", "replace", "--by", "ana", "--reason", "In time.").exits(0)

	labels := d.gavel("eval", "labels").exits(0).says("2 labelled cases").stdout
	same(t, "the set is read back", d.eval(d.write("set.jsonl", labels), "--arms", "judge", "--json").exits(0).column("arms", "leaning_accuracy"), "0.5")

	var kinds []string
	for line := range strings.Lines(d.gavel("eval", "tuning").exits(0).stdout) {
		var example struct{ Messages []sim.Message }
		same(t, "a line", json.Unmarshal([]byte(line), &example), nil)
		reply := example.Messages[len(example.Messages)-1]
		same(t, "roles", example.Messages[0].Role+" "+example.Messages[1].Role+" "+reply.Role, "system user assistant")
		same(t, "the reply is right", strings.Contains(reply.Content, `"outcome": "replace"`), true)
		kinds = append(kinds, strings.Split(reply.Content, `"`)[1])
	}
	same(t, "examples, by their first field", kinds, "[answers citations citations answers]")
}
