package worker_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gavel/gavel/internal/cases/verify"
	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

func only(roles ...ledger.Role) func(*worker.Options) {
	return func(opts *worker.Options) { opts.Roles = roles }
}

func stagesOf(result ledger.Result) string {
	var stages []string
	for _, child := range result.Children {
		stages = append(stages, child.Name+":"+string(child.Status))
	}
	return strings.Join(stages, " ")
}

func awaitStatus(bed *testbed.Bed, namespace string, status ledger.Status) {
	bed.Until(namespace+" is "+string(status), func() bool {
		result, _ := bed.Client.In(namespace).Get(bed.Ctx, bed.Book.Name, "k")
		return result.Status == status
	})
}

func TestPipelineBlocksMidwayAndRepeatsNothing(t *testing.T) {
	url, requests := records(t, http.StatusOK, "IN-STOCK")
	together := newLatch()
	bed := start(t, under("pipeline")+threeModels+`
tools: {stock: {args: {part: {type: string, from: cause.part}}, http: {url: '`+url+`/{part}'}}}
stages:
  cause: {task: FIND-CAUSE, outcomes: [fault, fall], outputs: {part: {type: string}}, roles: {blue: {model: a}}}
  stock: {tool: stock, reads: cause.part}
  fall: {task: PRICE-REPAIR, reads: cause.outcome, when: cause.outcome == "fall"}
  safety: {task: CHECK-SAFETY, after: cause}
  history: {task: CHECK-HISTORY, after: cause}
  courier: {task: BOOK-COURIER, reads: stock, gate: {hard: {address: {type: string}}}}
  notice: {task: WRITE-NOTICE, after: stock, gate: {hard: {email: {type: string}}}}
  last: {protocol: direct, reads: [courier, stock], may_read: fall, after: [safety, history, notice]}
`, script{ledger.Blue: all(shown("FIND-CAUSE", set(object{"outcome": "fault", "outputs": object{"part": "element"}})), shown("CHECK-", together.hold))})
	bed.Submit(testbed.Kettle("k"))
	meet(t, bed, together, 2)
	blocked := bed.Await("k")
	wantStatus(t, blocked, ledger.NeedsInfo, "courier needs information: address is missing", "notice needs information")
	equal(t, "stages", stagesOf(blocked), "cause:decided fall:skipped stock:decided history:decided safety:decided courier:needs_info notice:needs_info")
	equal(t, "one form for both", strings.Contains(string(blocked.Form), `"required":["address","email"]`), true)

	amendment := ledger.Amendment{Facts: object{"address": "1 Road", "email": "a@example.com"}}
	if _, err := bed.Client.Amend(bed.Ctx, bed.Book.Name, "k", amendment, ledger.Act{}); err != nil {
		t.Fatal(err)
	}
	result := bed.Await("k")
	wantStatus(t, result, ledger.Decided)
	equal(t, "calls", fmt.Sprint(len(bed.Calls()), result.Usage.Calls), "14 14")
	equal(t, "requests", requests(), "/element")
	equal(t, "models", result.Models["cause/blue"]+" "+result.Models["last/blue"], "a sim")
	equal(t, "the last stage reads the tool's result", strings.Contains(bed.Calls().Of(ledger.Blue)[5].Prompt, "[fact:stock.result] IN-STOCK"), true)
	wantUnseen(t, bed.Calls(), "PRICE-REPAIR")
	wantUnseen(t, bed.Calls().Of(ledger.Blue)[1:], "fact:cause")
	wantEvents(t, bed, ledger.EventBlocked, ledger.EventVerdict)
	bed.Verify("k")
}

func TestHeldOrFailedChildHoldsItsParentUntilItIsSeenTo(t *testing.T) {
	var broken atomic.Bool
	broken.Store(true)
	bed := start(t, under("split")+"split: {protocol: direct, questions: [WAS-IT-IN-TIME, DID-IT-FALL, IS-IT-OURS]}", script{ledger.Blue: all(
		shown("DID-IT-FALL", set(object{"confident": false})),
		shown("IS-IT-OURS", func(call *sim.Call) {
			if broken.Load() {
				refuseWith(http.StatusBadRequest, "no", "refused")(call)
			}
		}),
	)})
	wantStatus(t, bed.Decide(testbed.Kettle("k")), ledger.NeedsReview, "part-2 is held: the direct answer is unsure", "part-3 failed: blue")

	broken.Store(false)
	equal(t, "after a retry", stagesOf(retry(t, bed, "k")), "part-1:decided part-2:needs_review part-3:decided")
	resolution := ledger.Resolution{Action: ledger.Override, By: "ana", Reason: "No dent.", Decision: "IT-DID-NOT-FALL"}
	if _, err := bed.Client.In("live/part-2").Review(bed.Ctx, bed.Book.Name, "k", resolution); err != nil {
		t.Fatal(err)
	}
	result := bed.Await("k")
	wantStatus(t, result, ledger.Decided)
	equal(t, "flags", fmt.Sprint(result.Flags), "[part-2: reviewed by ana (override)]")
	equal(t, "blue's calls, and all", fmt.Sprint(len(bed.Calls().Of(ledger.Blue)), len(bed.Calls())), "4 9")
	equal(t, "the judge reads the parts", strings.Contains(bed.Calls().Of(ledger.Judge)[0].Prompt, "IT-DID-NOT-FALL"), true)
	wantEvents(t, bed, ledger.EventReview, ledger.EventReview, ledger.EventVerdict)
	bed.Verify("k")
}

func TestCancellingAndErasingReachChildrenAtAnyDepth(t *testing.T) {
	waiting := newLatch()
	bed := start(t, under("pipeline")+"ensemble: {size: 2}\nstages: {last: {protocol: ensemble}}", script{ledger.Blue: waiting.hold})
	bed.Submit(testbed.Kettle("k"))
	waiting.await(t, bed)
	waiting.await(t, bed)
	family := []string{"live/last", "live/last/run-1", "live/last/run-2"}

	if _, err := bed.Client.Cancel(bed.Ctx, bed.Book.Name, "k", ledger.Act{}); err != nil {
		t.Fatal(err)
	}
	for _, namespace := range family {
		awaitStatus(bed, namespace, ledger.Cancelled)
	}
	waiting.open()
	wantEvents(t, bed, ledger.EventCancelled)
	wantCalls(t, bed, "blue blue")

	equal(t, "erasing a child alone", errors.Is(bed.Client.In(family[0]).Erase(bed.Ctx, bed.Book.Name, "k"), client.ErrRejected), true)
	if err := bed.Client.Erase(bed.Ctx, bed.Book.Name, "k"); err != nil {
		t.Fatal(err)
	}
	for _, namespace := range family {
		records, err := bed.Client.In(namespace).Records(bed.Ctx, bed.Book.Name, "k")
		equal(t, namespace, fmt.Sprint(len(records), records[0].Ledger.Status, err), fmt.Sprint(1, ledger.Erased, nil))
	}
}

func TestFamilySharesOneBudget(t *testing.T) {
	t.Parallel()
	for budget, want := range map[int]ledger.Status{21: ledger.Decided, 11: ledger.NeedsReview} {
		t.Run(fmt.Sprint(budget), func(t *testing.T) {
			bed := start(t, under("ensemble")+fmt.Sprintf("budget: {case: {calls: %d}}", budget), nil)
			result := bed.Decide(testbed.Kettle("k"))
			if wantStatus(t, result, want); len(bed.Calls()) > budget {
				t.Errorf("%d calls pass the budget", len(bed.Calls()))
			}
			if want == ledger.NeedsReview {
				wantStatus(t, result, want, "its 33% of the case's budget of 11 calls")
			}
			bed.Verify("k")
		})
	}
}

func TestVerifyLooksInsideChildren(t *testing.T) {
	bed := start(t, under("ensemble")+"ensemble: {protocol: direct}", nil)
	bed.Decide(testbed.Kettle("k"))
	for name, tamper := range map[string]func(*verify.File){
		"lacks the record of run-2": func(f *verify.File) { delete(f.Children, "live/run-2") },
		"in run-2, step 0": func(f *verify.File) {
			first := &f.Children["live/run-2"].Records[0]
			*first = bytes.Replace(*first, []byte("no sign"), []byte("a sign"), 1)
		},
	} {
		file, err := verify.Parse(bed.Export("k"))
		if err != nil {
			t.Fatal(err)
		}
		tamper(&file)
		if report := verify.Verify(file, verify.Trusted{}); !strings.Contains(fmt.Sprint(report.Findings), name) {
			t.Errorf("want %q among %v", name, report.Findings)
		}
	}
}
