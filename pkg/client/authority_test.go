package client_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

const payouts = `name: kettle
question: What does the customer get?
outcomes: [refund, deny]
outputs: {amount: {type: money}}
policy: [policy.md]
gate:
  hard:
    price: {type: money}
  soft:
    waived: {type: money}
    doubtful: {type: bool, default: false}
findings:
  fell: {ask: "Did it fall?", type: bool, from: [inspection]}
rules:
  - {when: doubtful && fell, clause: ["4.1"], outcome: deny, outputs: {amount: 0}}
  - {clause: ["3.2"], outcome: refund, outputs: {amount: price}, reason: It failed in time}
`

const limited = payouts + `release:
  hold_when:
    - {when: outputs.amount > 500, reason: Over the automatic limit}
    - {when: outputs.amount > 1000, reason: Over one person's limit, approvals: 2}
`

func priced(id, price string) ledger.Case { return ledger.Case{ID: id, Facts: object{"price": price}} }

func uphold(by string) ledger.Resolution {
	return ledger.Resolution{Action: ledger.Uphold, By: by, Reason: "It is right."}
}

func pay(by, amount string) ledger.Resolution {
	return ledger.Resolution{Action: ledger.Override, By: by, Reason: "I worked it out.", Outcome: "refund", Outputs: object{"amount": amount}, Decision: "We pay " + amount + "."}
}

// stands is a case's status, amount and approvers.
func stands(r ledger.Result) []any {
	verdict, by := r.Verdict, []string(nil)
	if r.Proposed != nil {
		verdict = *r.Proposed
	}
	if r.Approval != nil {
		by = r.Approval.By
	}
	return []any{r.Status, verdict.Outputs["amount"], by}
}

func wantReview(t *testing.T, bed *testbed.Bed, id string, r ledger.Resolution, want string) ledger.Result {
	t.Helper()
	result := must(bed.Client.Review(bed.Ctx, "kettle", id, r))
	same(t, id+" after "+r.By, stands(result), want)
	return result
}

func wantNoReview(t *testing.T, bed *testbed.Bed, id string, r ledger.Resolution, phrase string) {
	t.Helper()
	before := len(bed.Records(id))
	_, err := bed.Client.Review(bed.Ctx, "kettle", id, r)
	wantRefusal(t, err, client.ErrWrongStatus, phrase)
	same(t, "records after a refusal", len(bed.Records(id)), before)
}

func TestALimitIsTestedOnTheRulingItself(t *testing.T) {
	bed := start(t, limited, nil)
	same(t, "at the limit", stands(bed.Decide(priced("small", "500"))), "[decided 500 []]")
	held := bed.Decide(priced("one", "500.01"))
	same(t, "over it", []any{held.Status, held.Reasons, held.ReasonCodes, held.Change}, "[needs_review [Over the automatic limit] [over_limit] map[]]")
	wantReview(t, bed, "one", uphold("ana"), "[decided 500.01 [ana]]")

	bed.Decide(priced("raised", "600"))
	wantReview(t, bed, "raised", pay("ana", "2000"), "[needs_review 2000 [ana]]")
	released := wantReview(t, bed, "raised", uphold("ben"), "[decided 2000 [ana ben]]")
	same(t, "a person's verdict, upheld", []any{released.Review.Action, released.Decision}, "[override We pay 2000.]")

	bed.Decide(priced("lowered", "2000"))
	wantReview(t, bed, "lowered", pay("ana", "100"), "[decided 100 []]")

	doubtful := priced("found", "2000")
	doubtful.Facts["doubtful"] = true
	bed.Decide(doubtful)
	find := ledger.Resolution{Action: ledger.Find, By: "ana", Findings: object{"fell": false}}
	wantReview(t, bed, "found", find, "[needs_review 2000 []]")
	wantReview(t, bed, "found", uphold("ben"), "[needs_review 2000 [ben]]")
	find.Findings["fell"] = true
	wantNoReview(t, bed, "found", find, "waits for approval")

	recalled := priced("recalled", "2000")
	recalled.Supersedes = "small"
	same(t, "a recall", stands(bed.Decide(recalled)), "[needs_review 2000 []]")
	for _, id := range []string{"one", "raised", "lowered", "found", "recalled"} {
		bed.Verify(id)
	}

	bed.Load(payouts+"release: {hold_when: [{when: outputs.amount > waived, approvals: 2}]}", nil)
	unknown := bed.Decide(priced("unknown", "1"))
	same(t, "a condition that cannot be told", []any{unknown.Status, unknown.Approval.Needed, strings.Contains(unknown.Reasons[0], "cannot be evaluated")}, "[needs_review 2 true]")
}

func TestALimitHoldsOnEveryProtocol(t *testing.T) {
	bed := start(t, plain, nil)
	const head = "name: kettle\nquestion: Must the shop replace the kettle?\noutcomes: [replace, deny]\npolicy: [policy.md]\n" +
		"release: {hold_when: [{when: '\"large\" in tags'}]}\n"
	books := map[string]string{"shortcut": "prefilter: {rules_only: true, shadow: 1}", "pipeline": "protocol: pipeline\nstages: {only: {protocol: direct}}"}
	for _, name := range []string{"debate", "direct", "judge", "vote", "selfcheck", "panel", "crossfire", "review", "committee", "ensemble", "split"} {
		books[name] = "prefilter: {enabled: false}\nprotocol: " + name
	}
	for name, settings := range books {
		bed.Load(head+settings, nil)
		c := testbed.Kettle(name)
		c.Tags = []string{"large"}
		held := bed.Decide(c)
		same(t, name, []any{held.Status, held.ReasonCodes, bed.Records(name)[len(bed.Records(name))-1].Shadowed}, "[needs_review [over_limit] false]")
		same(t, name+", upheld", must(bed.Client.Review(bed.Ctx, "kettle", name, uphold("ana"))).Status, ledger.Decided)
		bed.Verify(name)
	}
}

func TestTwoDifferentPeopleMustAgree(t *testing.T) {
	bed := start(t, limited, nil)
	must(bed.Client.As("Sam").Submit(bed.Ctx, priced("k", "2000")))
	bed.Await("k")
	wantNoReview(t, bed, "k", uphold("sam"), "Sam submitted the case")
	wantNoReview(t, bed, "k", pay("SAM", "1"), "Sam submitted the case")
	wantReview(t, bed, "k", uphold("ana"), "[needs_review 2000 [ana]]")
	wantNoReview(t, bed, "k", uphold(" Ａn\u200ba"), "ana has already approved")
	wantNoReview(t, bed, "k", pay("ANA", "2000.00"), "ana has already approved")

	wantReview(t, bed, "k", pay("ben", "100"), "[needs_review 100 [ben]]")
	wantReview(t, bed, "k", pay("ben", "99"), "[needs_review 99 [ben]]")

	wantReview(t, bed, "k", ledger.Resolution{Action: ledger.Ask, By: "ana", Reason: "Unclear.", Missing: []string{"evidence.receipt"}}, "[needs_info <nil> []]")
	must(bed.Client.Amend(bed.Ctx, "kettle", "k", ledger.Amendment{Evidence: []ledger.Evidence{{ID: "receipt", Text: "Paid."}}}, ledger.Act{By: "amy"}))
	same(t, "after an amendment", stands(bed.Await("k")), "[needs_review 2000 []]")
	wantNoReview(t, bed, "k", uphold("Amy"), "amy amended the case")
	wantNoReview(t, bed, "k", uphold("sam"), "Sam submitted the case")
	wantReview(t, bed, "k", uphold("ben"), "[needs_review 2000 [ben]]")
	wantReview(t, bed, "k", pay("ana", "2,000.00"), "[decided 2000 [ben ana]]")
	bed.Verify("k")

	bed.Decide(ledger.Case{ID: "again"})
	must(bed.Client.As("rex").Submit(bed.Ctx, priced("again", "2000")))
	bed.Await("again")
	wantNoReview(t, bed, "again", uphold("rex"), "rex amended the case")
}

func TestOnePersonApprovesOnceFromManyProcesses(t *testing.T) {
	bed := start(t, limited, nil)
	bed.Decide(priced("k", "2000"))
	spellings := []string{"ana", "ANA", "a na", "ana\u200b"}
	refusals := make([]error, len(spellings))
	var racing sync.WaitGroup
	for i, name := range spellings {
		rival := client.New(bed.Connect())
		racing.Go(func() { _, refusals[i] = rival.Review(bed.Ctx, "kettle", "k", uphold(name)) })
	}
	racing.Wait()
	result := bed.Await("k")
	same(t, "status, approvals and refusals", []any{result.Status, len(result.Approval.By), len(slices.DeleteFunc(refusals, func(err error) bool { return err == nil }))}, "[needs_review 1 3]")
}

func TestAProducerNamesItsSubmitter(t *testing.T) {
	bed := start(t, limited, nil)
	producer := must(client.ConnectProducer(bed.NATSURL, bus.Options{}))
	defer producer.Close()
	wantRefusal(t, producer.As("two\nlines").Submit(bed.Ctx, priced("k", "600")), client.ErrRejected, "name")
	must(0, producer.As("Zoë 李").Submit(bed.Ctx, priced("k", "600")))
	bed.Until("the case is held", func() bool {
		result, _ := bed.Client.Get(bed.Ctx, "kettle", "k")
		return result.Status == ledger.NeedsReview
	})
	wantNoReview(t, bed, "k", uphold("zoë李"), "Zoë 李 submitted the case")
}
