package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
)

func TestReviewListsAndResolvesHeldCases(t *testing.T) {
	d := newDesk(t)
	d.setScript(func(call *sim.Call) {
		if call.Role == "judge" {
			call.Answer["citations"] = []any{map[string]any{"source": "policy:4.1", "quote": "words of its own"}}
		}
	})
	file := d.cases("a", "b", "c")
	d.decide(file, "--json").exits(0).gives("a:needs_review", "b:needs_review", "c:needs_review")
	d.gavel("review").exits(0).prints("false citation of policy:4.1").says("3 cases held")

	review := func(args ...string) output {
		return d.gavel(append(append([]string{"review"}, args...), "--by", "Ana", "--reason", "Read the report.")...)
	}
	d.gavel("review", "a", "uphold", "--by", "Ana").exits(2).says("--reason")
	review("a", "approve").exits(2).says("uphold, override OUTCOME or ask WHAT")
	review("a", "override", "refund").exits(1).says("one of deny, replace")
	review("a", "override", "replace", "--cite", "policy:3.2").exits(0).prints("replace", "Ana", "policy:3.2")
	review("a", "uphold").exits(1).says("Ana has already reviewed")
	review("b", "uphold", "--json").exits(0).gives("b:decided")
	review("c", "ask", "evidence.photo", "--json").exits(0).gives("c:needs_info")
	d.gavel("review").exits(0).says("0 cases held")
	d.gavel("amend", "c", "--fact", "colour=red").exits(1).says("Ana asked for evidence.photo")
	d.gavel("show", "a").exits(0).prints("Read the report.")
	d.decide(file, "--json").exits(0).gives("a:decided", "b:decided", "c:needs_info")
}

func TestAmendNamesWhatItLeavesMissing(t *testing.T) {
	d := newDesk(t)
	d.decide(d.cases("blocked1", "blocked2")).exits(0)
	d.gavel("amend", "blocked1", "--fact", "ordr_id=7").exits(0).says("also asked for: order_id")
	d.gavel("amend", "blocked2", "--fact", "order_id=7").exits(0).omits("also asked")
}

func TestRaisingABudgetFreesAHeldCase(t *testing.T) {
	for tight, raised := range map[string]string{ //nolint:gosec // a model's tokens are no credentials
		"budget: {case: {tokens: 10}}": "budget: {case: {tokens: 1000000}}",
		"budget: {day: {tokens: 10}}":  "budget: {day: {tokens: 1000000}}",
		"budget: {case: {time: 1ns}}":  "",
	} {
		t.Run(tight, func(t *testing.T) {
			d := newDesk(t)
			d.write("kettle.yaml", testbed.Playbook+tight)
			d.decide(d.cases("a"), "--json").exits(0).gives("a:needs_review").says("gavel retry")
			d.write("kettle.yaml", testbed.Playbook+raised)
			d.gavel("retry", "a").exits(0)
			d.decide(d.cases("a"), "--json").exits(0).gives("a:decided")
		})
	}
}

func TestDecideFinishesItsShadows(t *testing.T) {
	d := newDesk(t)
	d.write("kettle.yaml", strings.Replace(testbed.Playbook, "prefilter: {enabled: false}", "prefilter: {shadow: 1}", 1))
	d.setScript(func(call *sim.Call) {
		if call.Role == "prefilter" {
			call.Answer["risk"] = "low"
		}
	})
	d.decide(d.cases("a", "b"), "--json").exits(0).prints(`"route":"direct"`)
	d.gavel("list", "--namespace", "shadow", "--json").exits(0).lists("a:decided", "b:decided")
}

func TestExportThenVerify(t *testing.T) {
	d := newDesk(t)
	result := d.decide(d.cases("a"), "--json").exits(0)
	hash, file := lines[ledger.Result](result)[0].RecordHash, filepath.Join(d.dir, "a.json")
	d.gavel("export", "a", file).exits(0)
	d.gavel("export", "a", file).exits(2).says("--force")
	d.gavel("export", "nobody").exits(1).says("no such case")
	same(t, "standard output", d.gavel("export", "a").exits(0).stdout, d.read(file))

	d.data = filepath.Join(d.dir, "elsewhere")
	d.gavel("verify", file).exits(0).prints("verified", "comes from the file itself")
	d.gavel("verify", file, "--hash", strings.ToUpper(hash)).exits(0).prints("matches your own copy")
	d.gavel("verify", file, "--event", d.write("event.json", result.stdout)).exits(0).prints("matches your own copy")
	other := strings.Replace(result.stdout, `"id":"a"`, `"id":"b"`, 1)
	d.gavel("verify", file, "--event", d.write("events.jsonl", other+result.stdout)).exits(0).prints("matches your own copy")
	d.gavel("verify", file, "--event", d.write("other.json", other)).exits(1).prints("no given event is about this case").omits("edited")
	d.gavel("verify", file, "--hash", strings.Repeat("0", 64)).exits(1).prints("NOT VERIFIED")
	d.gavel("verify", file, "--hash", "").exits(2).says("64 digits")
	d.gavel("verify", d.write("edited.json", strings.Replace(d.read(file), "order-a", "order-b", 1))).exits(1).prints("step 0, submit: it has been edited")
	d.gavel("verify", d.cases("a")).exits(2).says("not a file from `gavel export`")
	d.wantNoDataDirectory()
}

func TestRecallHearsVerdictsAgainOnce(t *testing.T) {
	d := newDesk(t)
	d.decide(d.cases("a", "b", "blocked")).exits(0)
	d.gavel("recall", "--cites", "policy:3.2").exits(0).says("0 verdicts recalled", "playbook activate")

	d.write("policy.md", strings.Replace(testbed.Policy, "30 days", "60 days", 1))
	d.gavel("recall", "--cites", "3.2", "--playbook", d.book).exits(2).says("not the active version")
	d.gavel("playbook", "activate", d.book).exits(0)
	d.gavel("recall", "--cites", "policy:9.9").exits(0).says("0 verdicts recalled")
	d.gavel("recall", "--cites", "3.2", "--dry-run").exits(0).says("2 verdicts would be recalled")
	heirs := lines[ledger.Result](d.gavel("recall", "--cites", "3.2", "--json").exits(0))
	same(t, "recalled", len(heirs), 2)
	d.gavel("recall", "--cites", "3.2").exits(0).says("0 verdicts recalled")
	d.gavel("recall", "a").exits(1).says("superseded already")

	d.serve().natsURL()
	d.gavel("watch", "--type", "verdict", "--from", "1", "--count", "4", "--json").exits(0).prints(`"supersedes":"a"`, `"supersedes":"b"`)
	d.gavel("list", "--status", "decided", "--current", "--json").exits(0).lists(heirs[0].ID+":decided", heirs[1].ID+":decided")
	d.gavel("show", heirs[0].ID).exits(0).prints("60 days", "Supersedes: "+heirs[0].Supersedes)
	d.gavel("show", "a").exits(0).prints("30 days")
	d.wantCalls(4 * debateCalls)
}
