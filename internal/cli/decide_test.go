package cli

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
)

func TestRerunPaysNothingAndSaysWhatChanged(t *testing.T) {
	d := newDesk(t)
	file := d.cases("a", "b", "a")
	first := d.decide(file, "--json").exits(0).gives("a:decided", "b:decided", "a:decided").says("; 16 calls").omits("Stored", "Warning")

	again := d.decide(file, "--json").exits(0).says("no model calls", "earlier run, not paid for again: 2").omits("Warning")
	same(t, "the stored results", again.stdout, first.stdout)
	d.decide(file, "--model", "other").exits(0).says("a model that differs from today's: 2").omits("version of the playbook")
	d.write("policy.md", testbed.Policy+"\n5.1 Gifts are covered too.\n")
	d.decide(file).exits(0).says("version of the playbook that differs from today's: 2").omits("a model that")
	d.wantCalls(2 * debateCalls)
}

func TestFreshDecidesAgainAndLeavesTheVerdictAlone(t *testing.T) {
	d := newDesk(t)
	file := d.cases("a")
	live := lines[ledger.Result](d.decide(file, "--json").exits(0))[0]
	out := d.decide(file, "--json", "--fresh").exits(0).gives("a:decided").omits("Stored")
	d.wantCalls(2 * debateCalls)

	namespace := regexp.MustCompile(`--namespace ([\w-]+)`).FindStringSubmatch(out.stderr)[1]
	d.gavel("show", "a", "--json", "--namespace", namespace).exits(0).prints(lines[ledger.Result](out)[0].RecordHash)
	d.gavel("show", "a", "--json").exits(0).prints(live.RecordHash)
}

func TestRerunRetriesFromTheStepThatFailed(t *testing.T) {
	d := newDesk(t)
	file := d.cases("a", "b")
	d.refuse("a")
	d.decide(file, "--json").exits(1).gives("a:failed", "b:decided").prints("red: ").says("Running this again retries")
	d.refuse()
	d.decide(file, "--json").exits(0).gives("a:decided", "b:decided")
	d.wantCalls(2*debateCalls + 1)
}

func TestBlockedCaseIsFreeUntilAmended(t *testing.T) {
	d := newDesk(t)
	d.write("kettle.yaml", testbed.Routed+
		"    bought: {type: date}\n    amount: {type: money}\n    unused: {type: bool}\n  evidence: [{id: receipt}]\nprefilter: {enabled: false}\n")
	file := d.cases("blocked")
	d.decide(file).exits(0).prints("blocked  needs_info", "order_id", "evidence.receipt").says("gavel amend")

	d.gavel("amend", "blocked", "--fact", "order_id=007", "--fact", "bought=46085", "--fact", "amount=1,259.90", "--fact", "unused=yes").
		exits(0).says("`gavel serve` carries on")
	d.decide(file).exits(0).prints("spreadsheet's day number", "Missing: bought, evidence.receipt")
	d.wantCalls(0)

	amendment := d.write("more.json", "\uFEFF"+`{"facts": {"bought": "2026-03-04T09:30:00"}}`)
	d.gavel("amend", "blocked", amendment, "--evidence", "evidence.receipt=Paid in cash.", "--by", "Ana").exits(0)
	prompts := make(chan string, debateCalls)
	d.setScript(func(call *sim.Call) { prompts <- call.Prompt })
	d.decide(file, "--json").exits(0).gives("blocked:decided")
	prompt := receive(t, prompts)
	for _, want := range []string{"[fact:order_id] 007\n", "[fact:bought] 2026-03-04\n", "[fact:amount] 1259.9", "[fact:unused] true\n", "Paid in cash."} {
		if !strings.Contains(prompt, want) {
			t.Errorf("the prompt lacks %q:\n%s", want, prompt)
		}
	}
	d.gavel("amend", "blocked", "--fact", "amount=1").exits(1).says("the case is decided")
}

func TestJSONKeepsInputOrderWhenTheFirstCaseEndsLast(t *testing.T) {
	d := newDesk(t)
	open := make(chan struct{})
	d.setScript(func(call *sim.Call) {
		if strings.Contains(call.Prompt, "order-slow") {
			select {
			case <-open:
			case <-call.Gone:
			}
		}
	})
	p := d.startWith(strings.NewReader(kettle("slow")+kettle("订单 7/b.1 *")+kettle("blocked")), d.working("decide", "-", "--json")...)
	p.says(`2 of 3 cases .* at blue 1\n`)
	same(t, "output ahead of the first case", p.stdout.String(), "")
	close(open)
	p.wait().exits(0).gives("slow:decided", "订单 7/b.1 *:decided", "blocked:needs_info").omits("\r")
}

func TestBadRowsNameTheirPlaceAndTheRestGoOn(t *testing.T) {
	d := newDesk(t)
	jsonl := d.write("mixed.jsonl", kettle("a")+"{\"id\": \"cut\n"+`{"id": "x", "colour": 1}`+"\n"+`{"id": "y", "playbook": "other"}`+"\n")
	again := d.write("again.jsonl", `{"id": "a"}`)
	csv := d.write("mixed.csv", "id,Order ID,Agent\nlong,1,2,3\nb,7,Ana\n")
	d.decide(jsonl, again, csv).exits(1).prints(
		"a  decided", "b  decided",
		"rejected: "+jsonl+":2: invalid JSON", "x  rejected: "+jsonl+`:3: unknown key "colour"`, "a  rejected: "+again+":1: conflict",
		jsonl+`:4: no playbook is named "other"`, "long  rejected: "+csv+":2: column 4",
	).says("2 decided, 5 rejected", `kept as metadata, which no model sees: "Agent"`)

	headless := d.write("headless.csv", "order,amount\n1,2\n")
	d.decide(headless, d.cases("c"), "--json").exits(2).gives("c:decided").says(headless, "column named id")
	d.decide(d.write("empty.csv", "id,order_id\n")).exits(0).says("empty.csv: there are no cases in it")
	d.gavel("submit", jsonl, again, d.cases("e")).exits(1).says("1 queued, 1 already stored, 4 rejected", "Nothing is running")
}

func TestMaskHoldsForAColumnHoweverItIsSpelt(t *testing.T) {
	d := newDesk(t)
	d.write("kettle.yaml", "name: kettle\nquestion: Replace it?\nprotocol: direct\npolicy: [policy.md]\nmask: [fullName, evidence.IDCard]\n")
	d.setScript(func(call *sim.Call) {
		if strings.Contains(call.Prompt, "Quimby") || strings.Contains(call.Prompt, "X99") || !strings.Contains(call.Prompt, "kettle-7") {
			t.Errorf("want the item and nothing masked in:\n%s", call.Prompt)
		}
	})
	d.decide(d.write("cases.csv", "id,item,Full Name,evidence.idcard\na,kettle-7,Ana Quimby,Card X99\n")).exits(0)
	d.wantCalls(2)
}

func TestNoTextCanDriveTheTerminal(t *testing.T) {
	d := newDesk(t)
	const hostile = "x\x1b[2J\x1b]0;title\a\u009b1m\u202e\r\nforged  decided: replace"
	d.setScript(func(call *sim.Call) {
		for _, field := range []string{"decision", "summary"} {
			if call.Asks(field) {
				call.Answer[field] = hostile
			}
		}
	})
	quoted := strings.NewReplacer(`\x1b`, `\u001b`, `\a`, `\u0007`).Replace(fmt.Sprintf("%+q", hostile))
	file := d.write("cases.jsonl", strings.ReplaceAll(
		`{"id": "a", "facts": {"order_id": $, $: 1}, "evidence": [{"id": "note", "text": $}], "metadata": {"note": $}}`+"\n"+
			`{"id": $}`+"\n"+`{"id": "b", $: 1}`+"\n"+kettle("blocked"), "$", quoted))
	outputs := []output{
		d.decide(file).exits(1).prints("a  decided"), d.gavel("cancel", "blocked", "--reason", hostile).exits(0),
		d.decide(file, "--json").exits(1), d.gavel("show", "blocked").exits(0).prints(`\x1b[2J`),
		d.gavel("show", "a").exits(0).prints(`\x1b[2J`), d.gavel("show", "a", "--json").exits(0), d.gavel("show", hostile).exits(1),
		d.gavel("list").exits(0), d.gavel("watch", "--from", "1", "--count", "4").exits(0), d.gavel("watch", "--from", "1", "--count", "4", "--json").exits(0),
	}
	for _, out := range outputs {
		out.omits("\x1b", "\a", "\u009b", "\u202e", "\r", "\nforged")
	}
	same(t, "metadata through JSON", lines[ledger.Result](outputs[2])[0].Metadata["note"], hostile)
}
