package worker_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
)

// jurors says how each model departs from the simulator, which denies.
func jurors(acts map[string]func(*sim.Call)) script {
	return script{ledger.Judge: func(call *sim.Call) {
		if act := acts[call.Model]; act != nil {
			act(call)
		}
	}}
}

func TestSplitJuryWithATimeOutIsHeldInEverySeatOrder(t *testing.T) {
	t.Parallel()
	const models = `models:
  a: {url: "$MODEL_URL", model: a}
  b: {url: "$MODEL_URL", model: b}
  c: {url: "$MODEL_URL", model: c, timeout: 200ms}
`
	for _, seats := range []string{"a, b, c", "a, c, b", "b, a, c", "b, c, a", "c, a, b", "c, b, a"} {
		t.Run(seats, func(t *testing.T) {
			bed := start(t, testbed.Playbook+models+fmt.Sprintf("jury: {models: [%s], majority: true, wait: 1ms}", seats),
				jurors(map[string]func(*sim.Call){"a": replace, "c": func(call *sim.Call) { <-call.Gone }}))
			wantStatus(t, bed.Decide(testbed.Kettle("k")), ledger.NeedsReview, `a juror is missing: 1 "deny", 1 "replace", 1 missing`)
			wantEvents(t, bed, ledger.EventStop, ledger.EventReview)
		})
	}
}

func TestMissingJurorHoldsEvenTwoWhoAgreeAndIsAskedAloneOnARetry(t *testing.T) {
	var back atomic.Bool
	bed := start(t, testbed.Playbook+threeModels+"jury: {models: [a, b, c], majority: true}", jurors(map[string]func(*sim.Call){
		"c": func(call *sim.Call) {
			if !back.Load() {
				refuseWith(http.StatusBadRequest, "bad", "no")(call)
			}
		},
	}))
	wantStatus(t, bed.Decide(testbed.Kettle("k")), ledger.NeedsReview, `2 "deny", 1 missing`)
	before := len(bed.Calls())
	back.Store(true)
	wantStatus(t, retry(t, bed, "k"), ledger.Decided)
	equal(t, "calls after the retry", len(bed.Calls())-before, 3)
	bed.Verify("k")
}

func TestMajorityIsOptInAndCannotOutvoteASevereIssue(t *testing.T) {
	t.Parallel()
	const book = testbed.Playbook + threeModels + "jury: {models: [a, b, c], majority: true}"
	t.Run("dissent", func(t *testing.T) {
		bed := start(t, book, jurors(map[string]func(*sim.Call){"b": replace, "c": replace}))
		result := bed.Decide(testbed.Kettle("k"))
		equal(t, "outcome", result.Outcome, "replace")
		equal(t, "flags", fmt.Sprint(result.Flags), `[the jury decided by a majority: 2 "replace", 1 "deny"]`)
		equal(t, "a juror's model", result.Models["judge:b"], "b")
	})
	t.Run("severe", func(t *testing.T) {
		s := jurors(map[string]func(*sim.Call){
			"a": set(object{"issues": []any{object{"issue": "issue:1", "reason": "True.", "upheld": true, "addressed": false}}}),
		})
		s[ledger.Red] = raise(object{"claim": flaws[0], "severity": "high"})
		bed := start(t, book+"\ndebate: {rounds: 1}", s)
		wantStatus(t, bed.Decide(testbed.Kettle("k")), ledger.NeedsReview, "juror a: the severe issue:1 is upheld")
	})
}

func TestJurySitsByRuleAndAllowsNoShortcut(t *testing.T) {
	bed := start(t, testbed.Routed+threeModels+"prefilter: {rules_only: true}\njury: {models: [a, b, c], when: \"'costly' in tags\"}", nil)
	equal(t, "plain case's route", bed.Decide(testbed.Kettle("plain")).Route, "direct")
	costly := testbed.Kettle("costly")
	costly.Tags = []string{"costly"}
	equal(t, "costly case's route", bed.Decide(costly).Route, "debate")
	equal(t, "rulings", len(bed.Calls().Of(ledger.Judge)), 6)
}
