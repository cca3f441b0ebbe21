package worker_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
)

func everyRole(act func(*sim.Call)) script {
	s := script{}
	for _, role := range ledger.Roles() {
		s[role] = act
	}
	return s
}

func TestRolesAreAskedForTheCasesLanguageAndNoneIsGuessed(t *testing.T) {
	const english = "There is no sign of a fall"
	bed := start(t, testbed.Routed, everyRole(eachStep(say("?"), func(call *sim.Call) {
		if call.Role == "judge" {
			call.Answer["citations"] = []any{cite("evidence:inspection", english)}
		}
	})))
	c := testbed.Kettle("k")
	c.Evidence = append(c.Evidence, ledger.Evidence{ID: "留言", Text: "水壶用了二十天就不能加热了，我要求换一个新的。"})
	result := bed.Decide(c)
	wantStatus(t, result, ledger.Decided)
	equal(t, "quote", result.Citations[0].Quote, english)

	first := map[string]string{}
	for _, call := range arguing(bed) {
		// A re-ask must say it again, after its own English.
		if added := strings.TrimPrefix(call.Prompt, strings.TrimSpace(first[call.Step])); !strings.Contains(added, "the language of the case") {
			t.Errorf("%s is not asked for the case's language in:\n%s", call.Role, added)
		}
		first[call.Step] = call.Prompt
		equal(t, "the exhibit is as it was", strings.Contains(call.Prompt, english), true)
	}
	equal(t, "calls, with a re-ask for each step", len(arguing(bed)), 16)
	wantUnseen(t, bed.Calls(), "Chinese")
}

func TestPrivateTextReachesNoModel(t *testing.T) {
	bed := start(t, testbed.Routed+"roles: {red: {instructions: RED-MARKER}}\nmask: [buyer.phone, evidence.passport]", nil)
	c := testbed.Kettle("ID-MARKER")
	c.Expected, c.Metadata = object{"outcome": "EXPECTED-MARKER"}, object{"ticket": "METADATA-MARKER"}
	c.Facts["buyer"] = object{"phone": "555-0100-77", "town": "Ambridge"}
	c.Evidence = append(c.Evidence,
		ledger.Evidence{ID: "passport", Text: "PASSPORT-MARKER"}, ledger.Evidence{ID: "chat", Text: "Ring me on 555 0100 77."})
	wantStatus(t, bed.Decide(c), ledger.Decided)

	wantUnseen(t, bed.Calls(), "EXPECTED-MARKER", "METADATA-MARKER", "PASSPORT-MARKER", "0100")
	for _, call := range bed.Calls() {
		equal(t, string(call.Role)+" sees red's instructions", strings.Contains(call.Prompt, "RED-MARKER"), call.Role == ledger.Red)
		equal(t, "unmasked facts are shown", strings.Contains(call.Prompt, "Ambridge"), true)
		equal(t, "the step header holds the id", strings.Contains(call.Step, c.ID), false)
	}
}

func TestTruncatedPromptGivesNoVerdict(t *testing.T) {
	bed := start(t, testbed.Routed+"context_tokens: 40000", everyRole(func(call *sim.Call) { call.PromptTokens = 2000 }))
	c := testbed.Kettle("k")
	c.Evidence[0].Text = strings.Repeat("The lid was checked and it was found sound. ", 2000)
	wantStatus(t, bed.Decide(c), ledger.Failed, "context size")
	wantEvents(t, bed, ledger.EventFailed)
}

func TestEveryRequestIsCountedAndKeepsItsHeaders(t *testing.T) {
	busy := refuseWith(http.StatusTooManyRequests, "rate_limit_exceeded", "Slow down.")
	junk := say("junk")
	bed := start(t, testbed.Routed, script{
		ledger.Prefilter: inTurn(junk, nil),
		ledger.Blue:      inTurn(busy, busy, busy, busy, nil),
		ledger.Red:       inTurn(junk, junk, junk, nil),
		ledger.Judge:     eachStep(junk, nil),
	})
	failed := bed.Decide(testbed.Kettle("k"))
	wantStatus(t, failed, ledger.Failed, "red: ")
	equal(t, "calls counted at the failure", failed.Usage.Calls, len(bed.Calls()))

	result := retry(t, bed, "k")
	wantStatus(t, result, ledger.Decided)
	equal(t, "calls counted", result.Usage.Calls, len(bed.Calls()))
	equal(t, "unanswered calls", result.Usage.Unanswered, 4)

	var steps []string
	tries := map[string]int{}
	for _, call := range bed.Calls() {
		if tries[call.Step]++; tries[call.Step] == 1 {
			steps = append(steps, call.Step)
		}
	}
	var counts []int
	for _, step := range steps {
		counts = append(counts, tries[step])
	}
	equal(t, "requests under each step header", fmt.Sprint(counts), "[2 5 4 1 1 1 2 2 1]")
}

func TestLogsHoldNoCaseTextAndNoKey(t *testing.T) {
	const key, secret = "sk-test-7f3a91c2d4e5", "Zanzibar"
	t.Setenv("KETTLE_KEY", key)
	leak := "key " + key + " cannot read " + secret
	bed := testbed.New(t, testbed.Options{
		Playbook: testbed.Playbook + "models: {m: {url: $MODEL_URL, model: m, api_key_env: KETTLE_KEY}}\n" +
			"roles: {blue: {model: m}, red: {model: m}}",
		Script: script{
			ledger.Blue: inTurn(refuseWith(http.StatusUnauthorized, "invalid_api_key", leak), say(secret), nil),
			ledger.Red:  inTurn(refuseWith(http.StatusBadRequest, "invalid_request_error", leak), nil),
		}.run,
	})
	c := testbed.Kettle(secret + "-1")
	c.Facts["town"], c.Metadata = secret, object{"town": secret}
	wantStatus(t, bed.Decide(c), ledger.Failed)
	wantStatus(t, retry(t, bed, c.ID), ledger.Decided)

	logs := bed.Logs()
	equal(t, "the outage is logged", strings.Contains(logs, "KETTLE_KEY"), true)
	equal(t, "case text is logged", strings.Contains(logs, secret), false)
	equal(t, "the key is logged", strings.Contains(logs, key), false)
	equal(t, "the key is stored", strings.Contains(asJSON(bed.Records(c.ID)), key), false)
}
