package worker_test

import (
	"fmt"
	"math"
	"net/http"
	"testing"
	"time"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/ledger"
)

// onModel puts every role on one model with the given settings.
func onModel(settings string) string {
	return "models: {m: {url: $MODEL_URL, model: m, " + settings + "}}\n" +
		"roles: {blue: {model: m}, red: {model: m}, facts: {model: m}, judge: {model: m}}\n"
}

// A token costs 0.001.
const priced = "price: {input: 1000, output: 1000}"

func tokensOf(usage ledger.Usage) int { return usage.InputTokens + usage.OutputTokens }

func TestSpentCaseBudgetHoldsAndRetryResumes(t *testing.T) {
	t.Parallel()
	// Each budget lets the two rulings run side by side, but not on top of the steps before them.
	costly := func(call *sim.Call) {
		if call.Role != "judge" {
			call.PromptTokens = 4000
		}
	}
	for budget, within := range map[string]func(ledger.Usage) bool{
		"calls: 4":      func(u ledger.Usage) bool { return u.Calls <= 4 },
		"tokens: 14000": func(u ledger.Usage) bool { return tokensOf(u) <= 14000 },
		"cost: 14":      func(u ledger.Usage) bool { return u.Cost > 0 && u.Cost <= 14 },
	} {
		t.Run(budget, func(t *testing.T) {
			bed := start(t, testbed.Playbook+onModel(priced)+"budget: {case: {"+budget+"}}", everyRole(costly))
			held := bed.Decide(testbed.Kettle("k"))
			wantStatus(t, held, ledger.NeedsReview, "budget")
			if !within(held.Usage) {
				t.Errorf("the usage %+v passes the budget", held.Usage)
			}
			wantEvents(t, bed, ledger.EventStop, ledger.EventReview)

			result := retry(t, bed, "k")
			wantStatus(t, result, ledger.Decided)
			wantCalls(t, bed, "blue red facts judge judge verdict_check")
			if want := float64(tokensOf(result.Usage)) / 1000; math.Abs(result.Usage.Cost-want) > 1e-9 {
				t.Errorf("cost: got %v, want %v", result.Usage.Cost, want)
			}
		})
	}
}

func TestReasksCountAgainstTheBudget(t *testing.T) {
	bed := start(t, testbed.Playbook+"budget: {case: {calls: 2}}", script{ledger.Blue: say("junk")})
	wantStatus(t, bed.Decide(testbed.Kettle("k")), ledger.NeedsReview, "budget of 2 calls")
	wantCalls(t, bed, "blue blue")
}

func TestSeatThatIsPutOffGetsNoSecondShare(t *testing.T) {
	// Seven calls reach the judge, which leaves three for each seat.
	junk, down := say("junk"), refuseWith(http.StatusPaymentRequired, "", "Top up.")
	last := newLatch()
	slow, putOff := inTurn(junk, junk, last.hold), inTurn(func(call *sim.Call) {
		// The other seat has now used its whole share.
		select {
		case <-last.arrived:
		case <-call.Gone:
		}
		junk(call)
	}, junk, down, junk, nil)
	seats := make(chan func(*sim.Call), 2)
	seats <- slow
	seats <- putOff
	bed := start(t, testbed.Playbook+"budget: {case: {calls: 13}}", script{
		ledger.Facts: inTurn(junk, junk, nil),
		ledger.Judge: perStep(func() func(*sim.Call) { return <-seats }),
	})
	bed.Submit(testbed.Kettle("k"))
	bed.Until("one seat is finished", func() bool {
		l := bed.Ledger("k")
		return len(l.Stalled)+len(l.Rulings) > 0
	})
	last.open()
	result := bed.Await("k")
	wantStatus(t, result, ledger.NeedsReview, "budget")
	equal(t, "answered calls", result.Usage.Calls-result.Usage.Unanswered, 13)
}

func TestTimeBudgetCutsASlowCallShort(t *testing.T) {
	bed := start(t, testbed.Playbook+"budget: {case: {time: 5s}}", script{ledger.Red: inTurn(newLatch().hold, raise())})
	held := bed.Decide(testbed.Kettle("k"))
	wantStatus(t, held, ledger.NeedsReview, "time budget")
	equal(t, "calls counted", held.Usage.Calls, len(bed.Calls()))
	wantStatus(t, retry(t, bed, "k"), ledger.Decided)
	equal(t, "drafts", len(bed.Calls().Of(ledger.Blue)), 1)
}

func TestCostLimitWithNoPriceHolds(t *testing.T) {
	bed := start(t, testbed.Playbook+"budget: {case: {cost: 1}}", nil)
	wantStatus(t, bed.Decide(testbed.Kettle("k")), ledger.NeedsReview, "has no price")
	wantCalls(t, bed, "")
}

func TestCostLimitAllowsAModelDeclaredFree(t *testing.T) {
	bed := start(t, testbed.Playbook+`budget: {case: {cost: 1}}
models: {free: {url: "$MODEL_URL/", model: local, price: {input: 0}}}
roles: {blue: {model: free}, red: {model: free}, facts: {model: free}, judge: {model: free}}`, nil)
	wantStatus(t, bed.Decide(testbed.Kettle("k")), ledger.Decided)
}

// twoWorkers splits the roles, so that both are sure to make calls.
func twoWorkers(t *testing.T, playbook string, s script) *testbed.Bed {
	t.Helper()
	t.Parallel()
	bed := testbed.New(t, testbed.Options{Playbook: playbook, Script: s.run, Workers: -1})
	bed.StartWorker(serving(ledger.Gate, ledger.Blue, ledger.Converge, ledger.Judge))
	bed.StartWorker(serving(ledger.Red, ledger.Facts, ledger.Judge))
	return bed
}

func serving(roles ...ledger.Role) func(*worker.Options) {
	return func(opts *worker.Options) { opts.Roles = roles }
}

func TestDailyBudgetIsSharedByWorkers(t *testing.T) {
	t.Parallel()
	for budget, within := range map[string]func(ledger.Usage) bool{
		"calls: 17":     func(u ledger.Usage) bool { return u.Calls == 17 },
		"tokens: 15000": func(u ledger.Usage) bool { return u.Calls > 0 && tokensOf(u) <= 15000 },
		"cost: 15":      func(u ledger.Usage) bool { return u.Cost > 0 && u.Cost <= 15 },
	} {
		t.Run(budget, func(t *testing.T) {
			bed := twoWorkers(t, testbed.Playbook+onModel(priced)+"budget: {day: {"+budget+"}}", nil)
			today := time.Now().UTC().Format(time.DateOnly)
			ids := submitKettles(bed, 5)
			var total ledger.Usage
			bed.Until("the cases wait, and every call is stored", func() bool {
				waiting, settled := waitingSteps(t, bed), idle(t, bed)
				total = ledger.Usage{}
				for _, id := range ids {
					total = total.Plus(bed.Ledger(id).Usage)
				}
				return waiting > 0 && settled && within(total) && total.Calls == len(bed.Calls())
			})
			if time.Now().UTC().Format(time.DateOnly) != today {
				t.Skip("the day changed during the test")
			}
			equal(t, "review events", len(bed.Events(ledger.EventReview)), 0)

			// A new day starts from nothing.
			bed.Until("new days have finished the cases", func() bool {
				err := bed.Bus.UpdateMeter(bed.Ctx, "v1 day kettle "+today, func([]byte) ([]byte, error) { return []byte("{}"), nil })
				return err == nil && len(bed.Calls()) >= 8*len(ids)
			})
			for _, id := range ids {
				result := bed.Await(id)
				wantStatus(t, result, ledger.Decided)
				equal(t, "calls of a case", result.Usage.Calls, 8)
			}
		})
	}
}

// Load can only delay a call, so these tests bound how early each may come.
func TestRequestRateIsSharedByWorkers(t *testing.T) {
	bed := twoWorkers(t, testbed.Playbook+onModel("requests_per_minute: 400"), nil)
	began := time.Now()
	for _, id := range submitKettles(bed, 3) {
		wantStatus(t, bed.Await(id), ledger.Decided)
	}
	for i, call := range bed.Calls() {
		if got, least := call.At.Sub(began), time.Duration(i)*time.Minute/400; got < least {
			t.Fatalf("call %d came after %s, before %s", i, got, least)
		}
	}
}

func TestTokenRateIsSharedByWorkers(t *testing.T) {
	// Each call reports more than it reserved, so the rate must follow the server's count.
	const perCall, perSecond = 10_000, 50_000
	bed := twoWorkers(t, testbed.Playbook+onModel(fmt.Sprint("tokens_per_minute: ", 60*perSecond)),
		everyRole(func(call *sim.Call) { call.PromptTokens = perCall }))
	began := time.Now()
	wantStatus(t, bed.Decide(testbed.Kettle("k")), ledger.Decided)
	// The first ruling follows five calls in a row, less what they reserved and time then passed.
	if got, least := bed.Calls()[5].At.Sub(began), 5*perCall*time.Second/perSecond*6/10; got < least {
		t.Errorf("five calls took %s, under %s", got, least)
	}
}

func TestTokenWaitDoesNotBunchRequests(t *testing.T) {
	// The first call's count holds the others back for two seconds, past their own request slots.
	bed := twoWorkers(t, testbed.Playbook+onModel("requests_per_minute: 200, tokens_per_minute: 6000000")+"protocol: direct",
		script{ledger.Blue: inTurn(func(call *sim.Call) { call.PromptTokens = 200_000 }, nil)})
	began := time.Now()
	bed.Decide(testbed.Kettle("large"))
	for _, id := range submitKettles(bed, 4) {
		bed.Await(id)
	}
	if got, least := bed.Calls()[4].At.Sub(began), 2*time.Second+3*time.Minute/200; got < least {
		t.Errorf("the last call came after %s, before %s", got, least)
	}
}
