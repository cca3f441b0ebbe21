package console

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
)

const ruled = testbed.Routed + `    amount: {type: money}
    failed_on_day: {type: number}
outputs: {amount: {type: money}}
findings:
  cause: {ask: 'What <b>damaged</b> it?', type: enum, values: {fall: It fell, nothing: It failed by itself}, clause: "4.1", unproven: nothing}
`

// withWear has a second finding, whose answers cannot be listed.
const withWear = ruled + `  wear: {ask: 'What is taken off for wear?', type: money}
rules:
  - {clause: "4.1", when: cause == "fall", outcome: deny, outputs: {amount: 0}}
  - {clause: "3.2", when: failed_on_day <= 30, outcome: replace, outputs: {amount: amount - wear}, reason: It failed in time}
  - {outcome: deny, outputs: {amount: 0}}
`

var (
	innerLink = regexp.MustCompile(`href="#([^"]+)"`)
	elementID = regexp.MustCompile(`\sid="([^"]+)"`)
)

// read checks that the page holds some texts, and that each link within it leads to just one place.
func (r *reader) read(address string, holds ...string) string {
	r.t.Helper()
	page, ids := r.ask(address, "", 200, holds...).Body.String(), map[string]int{}
	for _, id := range elementID.FindAllStringSubmatch(page, -1) {
		ids[id[1]]++
	}
	for _, link := range innerLink.FindAllStringSubmatch(page, -1) {
		if ids[link[1]] != 1 {
			r.t.Errorf("%s leads to %d places", link[1], ids[link[1]])
		}
	}
	return page
}

func answering(action string) string { return "do=review&action=" + url.QueryEscape(action) }

func TestAReviewerAnswersOneQuestionAfterAnother(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t, testbed.Options{Playbook: withWear, Workers: -1})
	bed.StartWorker(func(opts *worker.Options) { opts.Runner.Default = model.Config{} })
	bed.Decide(testbed.Kettle("a"))
	ana, ben := newReader(t, bed, auth.Tokens{}), newReader(t, bed, auth.Tokens{})
	ana.ask("/sign-in", "by=ana", 303)
	ben.ask("/sign-in", "by=ben", 303)
	const address = "/case?id=a"
	ana.ask("/review", "", 200, "What &lt;b&gt;damaged&lt;/b&gt; it?")
	page := ana.read(address, "What &lt;b&gt;damaged", `value="find:cause=fall"`, "Leads to deny (amount 0)", "Whose word counts: inspection",
		"The heating element has failed.", "1 more question", "Skipped, as no model is set", "Retry what was skipped", `value="override"`, `value="ask"`)
	if strings.Contains(page, "required checked") {
		t.Error("an answer is picked beforehand")
	}
	ana.ask(address, "do=review&action=override&outcome=deny&outputs.amount=0"+seenNow(bed, "a"), 422, `class="error">A review needs`)

	ana.ask(address, "do=claim", 303)
	first := answering("find:cause=unproven") + seenNow(bed, "a")
	ana.ask(address, first, 303)
	stored := len(bed.Records("a"))
	ana.ask(address, first, 303)
	ana.ask(address, answering("find:cause=fall")+"&"+first, 409, "ana has already found that cause is unproven")
	ana.read(address, "Yours until", `name="findings.wear"`, "Nothing is presumed", "so it counts as nothing", "by ana")
	ana.ask("/review", "", 200, "What is taken off for wear?")

	second := answering("find:wear") + seenNow(bed, "a") + "&reason=&findings.wear="
	ana.ask(address, second, 422, `aria-invalid="true"`)
	ana.ask(address, second+"plenty", 422, `value="plenty"`, `aria-invalid="true"`)
	if now := len(bed.Records("a")); now != stored {
		t.Fatalf("%d records became %d", stored, now)
	}
	ana.ask(address, second+"9.90", 303)
	ana.ask(address, second+"9.90", 303)
	ben.ask(address, second+"12", 409, "ana has already found that wear is 9.90", ">12</textarea>")
	if result := bed.Await("a"); result.Outcome != "replace" || fmt.Sprint(result.Outputs["amount"]) != "50" {
		t.Errorf("the verdict is %+v", result.Verdict)
	}
	ana.read(address, "How the rules decided", "Rule 2</a>: It failed in time", "failed on day is at most 30", "amount = amount - wear = 50",
		"had failed_on_day been 31", "had cause been found to be fall", "Next case")
}

func TestAnAnswerTypedToAQuestionThatHasGoneIsShownAgain(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t, testbed.Options{Playbook: withWear, Workers: -1})
	bed.StartWorker(func(opts *worker.Options) { opts.Runner.Default = model.Config{} })
	bed.Decide(testbed.Kettle("a"))
	newReader(t, bed, auth.Tokens{}).ask("/case?id=a", answering("find:wear")+"&seen=0&by=ana&reason=&findings.wear=12", 409, ">12</textarea>")
}

func TestEachFindingHasItsOwnDebate(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t, testbed.Options{Playbook: ruled + `  failed: {ask: 'Has it failed?', type: bool, unproven: false}
prefilter: {high: [{when: amount > 50, reason: It is dear.}]}
rules:
  - {clause: "3.2", when: cause == "nothing" && failed, outcome: replace, outputs: {amount: amount}}
  - {clause: "4.1", outcome: deny, outputs: {amount: 0}}
`, Script: func(call *sim.Call) {
		if yes := call.Letter("Yes"); yes != "" && call.Asks("answer") {
			call.Answer["answer"] = yes
		}
		if strings.Contains(call.Prompt, "\nCode derived the proposal") && call.Asks("nothing_new") {
			call.Answer["nothing_new"], call.Answer["issues"] = false, []any{call.Item("issues")}
		}
	}})
	if result := bed.Decide(testbed.Kettle("a")); result.Status != ledger.Decided {
		t.Fatalf("the case is %s: %v", result.Status, result.Reasons)
	}
	page := newReader(t, bed, auth.Tokens{}).read("/case?id=a", "On <code>cause</code>", "On <code>failed</code>", "On what the rules missed",
		"A chat model reads", `<code>failed</code> <span class="round">Round 2</span> Blue reads the evidence`, "Red looks for what the rules missed",
		"It failed by itself", "by a debate, ", "% sure", "<mark")
	if steps := strings.Count(page, "amount = 59.9<"); steps != 1 {
		t.Errorf("the amount is worked out %d times", steps)
	}
	if threads, rated := strings.Count(page, `class="issue"`), strings.Count(page, "It is dear."); threads != 3 || rated != 1 || strings.Contains(page, `id="rulings"`) {
		t.Errorf("the page has %d issues and %d ratings of the risk, or shows one finding's rulings as the case's", threads, rated)
	}
}

func TestSurenessIsNeverRoundedUp(t *testing.T) {
	for confidence, want := range map[float64]string{0.996: "99% sure", 1: "100% sure", 0.29: "29% sure", 0: "0% sure"} {
		if got := sureness(confidence); got != want {
			t.Errorf("%g is %s, want %s", confidence, got, want)
		}
	}
}

func TestAnAnswerMayLeaveTheCaseToAHearingAndOutlastsAnAmendment(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t, testbed.Options{Playbook: testbed.Routed + `findings: {dropped: {ask: 'Was it dropped?', type: bool}}
rules: [{clause: "4.1", when: dropped, then: debate}, {clause: "3.2", outcome: replace}]
`, Script: func(call *sim.Call) {
		if doubting(call); call.Asks("answer") {
			call.Answer["answer"], call.Answer["citations"] = call.Letter("The exhibits do not"), []any{}
		}
	}})
	bed.Decide(testbed.Kettle("a"))
	const address = "/case?id=a"
	r := newReader(t, bed, auth.Tokens{})
	r.read(address, "The evidence is silent", "Leads to a hearing by debate")
	r.ask(address, answering("find:dropped=true")+"&by=ana"+seenNow(bed, "a"), 303)
	bed.Await("a")
	r.read(address, "Your review", `id="rulings"`, `id="issues"`, "<bdi>ana</bdi> finds that dropped is true", "by ana")
	r.ask(address, "do=review&action=ask&missing=evidence.photo&reason=Unclear"+seenNow(bed, "a"), 303)
	r.ask(address, "do=amend&evidence.photo=A+dent."+seenNow(bed, "a"), 303)
	bed.Await("a")
	r.read(address, "has changed since ana answered it", `value="find:dropped=true"`, "An earlier hearing")
}
