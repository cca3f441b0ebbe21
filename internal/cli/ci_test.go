package cli

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/pkg/ledger"
)

const reviewBook = `name: review
question: Can it be merged?
outcomes: [approve, request_changes]
outputs:
  findings: {type: list, of: {type: object, fields: {file: {type: string}, line: {type: number}, problem: {type: string}}}}
diffs: [patch]
protocol: direct
prefilter: {enabled: false}
context_tokens: 800
`

// reviewDesk has a model that faults line 70 of big.go if it is shown a defect there.
func reviewDesk(t *testing.T) (d *desk, seen func() string) {
	d = newDesk(t)
	d.book = d.write("review.yaml", reviewBook)
	var mu sync.Mutex
	var prompts strings.Builder
	d.setScript(func(call *sim.Call) {
		mu.Lock()
		defer mu.Unlock()
		prompts.WriteString(call.Prompt)
		switch {
		case strings.Contains(call.Prompt, "+unspeakable"):
			call.Status, call.Text = http.StatusBadRequest, new(`{"error": {"message": "no"}}`)
		case call.Role != "blue":
		case strings.Contains(call.Prompt, "big.go:70 +defect"):
			call.Answer["outcome"] = "request_changes"
			call.Answer["outputs"] = map[string]any{"findings": []any{map[string]any{"file": "big.go", "line": 70, "problem": "A defect"}}}
		default:
			call.Answer["outcome"], call.Answer["outputs"] = "approve", map[string]any{"findings": []any{}}
		}
	})
	return d, func() string {
		mu.Lock()
		defer mu.Unlock()
		return prompts.String()
	}
}

func (d *desk) bigDiff(line70 string) string {
	text := "--- /dev/null\n+++ b/big.go\n@@ -0,0 +1,120 @@\n"
	for n := 1; n <= 120; n++ {
		text += strings.Replace(fmt.Sprintf("+step %d\n", n), "step 70", line70, 1)
	}
	return d.write("change.diff", text)
}

func TestALargeChangeIsReadWholeAndGated(t *testing.T) {
	d, seen := reviewDesk(t)
	sarif := filepath.Join(d.dir, "out.sarif")
	review := func(line70 string) output {
		return d.decide(d.bigDiff(line70), "--diff", "--json", "--fail-on", "request_changes", "--sarif", sarif)
	}
	first := lines[ledger.Result](review("defect").exits(3).says("The gate fails", "is request_changes"))
	if log := string(must(os.ReadFile(sarif))); len(first) != 1 || len(first[0].Children) < 2 || !strings.Contains(log, `"startLine": 70`) {
		t.Fatalf("%+v\n%s", first, log)
	}
	for n := 1; n <= 120; n++ {
		if !strings.Contains(seen(), fmt.Sprintf("big.go:%d +", n)) {
			t.Errorf("no role saw line %d", n)
		}
	}
	paid := len(d.calls())
	review("defect").exits(3).prints(first[0].ID)
	d.wantCalls(paid)

	review("mended").exits(0).prints(`"outcome":"approve"`).omits(first[0].ID)
	d.wantCalls(paid + paid/len(first[0].Children))
	if log := string(must(os.ReadFile(sarif))); !strings.Contains(log, `"results": []`) || !strings.Contains(log, `"executionSuccessful": true`) {
		t.Error(log)
	}
	review("unspeakable").exits(1).prints(`"status":"failed"`)
}

func TestABinaryFileHoldsAChangeUntilItIsReviewed(t *testing.T) {
	d, _ := reviewDesk(t)
	gate := func(diff string) output {
		return d.decide(d.write("change.diff", diff), "--diff", "--json", "--fail-on", "request_changes")
	}
	uphold := func(held output) {
		d.gavel("review", lines[ledger.Result](held)[0].ID, "uphold", "--by", "ana", "--reason", "I built it.").exits(0)
	}
	const changed = "diff --git a/x.so b/x.so\nindex 1111111..2222222 100644\nBinary files a/x.so and b/x.so differ\n"
	uphold(gate(changed).exits(3).prints("nobody has read x.so in evidence:patch", `"cause":"binary"`))
	gate(changed).exits(0)
	gate(strings.Replace(changed, "2222222", "3333333", 1)).exits(3)
	gate("diff --git a/x.so b/x.so\ndeleted file mode 100644\nindex 1111111..0000000\nBinary files a/x.so and /dev/null differ\n").exits(0)

	const unhashed = "Binary files old/x.so and new/x.so differ\n"
	uphold(gate(unhashed).exits(3))
	gate(unhashed).exits(3).prints("no review can vouch for it")

	d.book = d.write("review.yaml", strings.Replace(reviewBook, "diffs: [patch]\n", "", 1))
	gate(strings.Replace(changed, "2222222", "4444444", 1)).exits(3).prints("nobody has read x.so in evidence:diff")
}

func TestAGateRefusesWhatItCannotEnforce(t *testing.T) {
	d, _ := reviewDesk(t)
	diff := d.bigDiff("fine")
	d.decide(diff, "--diff", "--fail-on", "request_change").exits(2).says("the nearest is request_changes")
	d.decide(diff, "--diff", "--fail-on", "").exits(2).says("an empty name")
	d.decide(diff, "--diff", "--sarif", filepath.Join(d.dir, "no", "such")).exits(2).says("--sarif")
	d.decide(d.write("log.txt", "fatal: bad revision"), "--diff").exits(2).says("log.txt: this is not a unified diff")
	d.decide(d.write("empty.diff", ""), "--diff", "--fail-on", "request_changes").exits(0).says("nothing to review")
	d.wantCalls(0)
}

func TestOnlyADecidedCasePassesAGate(t *testing.T) {
	d := newDesk(t)
	d.book = d.write("limit.yaml", `name: limit
question: Allowed?
outcomes: [allow, refuse]
gate: {hard: {n: {type: number}}}
rules: [{when: n < 5, outcome: allow}, {when: n < 10, then: review}, {outcome: refuse}]
`)
	for i, c := range []struct {
		facts, failOn string
		exit          int
	}{
		{`{"n": 1}`, "refuse", 0}, {`{"n": 20}`, "needs_info, refuse", 3}, {`{"n": 7}`, "refuse", 3}, {`{}`, "refuse", 3},
		{`7`, "refuse", 1}, {`7`, "rejected", 3},
	} {
		d.decide(d.write("case.jsonl", fmt.Sprintf(`{"id": "%d", "facts": %s}`, i, c.facts)), "--fail-on", c.failOn).exits(c.exit)
	}

	d.book = d.write("open.yaml", "name: open\nprotocol: direct\nprefilter: {enabled: false}")
	own := d.write("own.jsonl", `{"id": "a", "question": "Go?", "outcomes": ["go", "stay"], "facts": {"n": 1}}`)
	d.decide(own, "--fail-on", "go,stay").exits(3)
	d.decide(own, "--fail-on", "sty").exits(2).says("the nearest is stay")
}
