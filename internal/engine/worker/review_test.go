package worker_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

// falseCitation holds every case, with a leaning to deny.
var falseCitation = set(object{"citations": []any{cite("policy:4.1", ""), cite("policy:32", "")}})

func TestOfRacingReviewersOneWinsAndTheOthersAreTold(t *testing.T) {
	bed := start(t, testbed.Playbook, script{ledger.Judge: falseCitation})
	ids := submitKettles(bed, 5)
	reviewers := []*client.Client{client.New(bed.Connect()), client.New(bed.Connect()), client.New(bed.Connect())}
	for _, id := range ids {
		wantStatus(t, bed.Await(id), ledger.NeedsReview)
		refusals := make([]error, len(reviewers))
		var racing sync.WaitGroup
		for i, reviewer := range reviewers {
			racing.Go(func() {
				_, refusals[i] = reviewer.Review(bed.Ctx, bed.Book.Name, id,
					ledger.Resolution{Action: ledger.Override, Outcome: " Replace", By: fmt.Sprint("reviewer-", i), Reason: "No fall."})
			})
		}
		racing.Wait()
		result := bed.Await(id)
		equal(t, "outcome", result.Outcome, "replace")
		for i, err := range refusals {
			told := errors.Is(err, client.ErrWrongStatus) && strings.Contains(err.Error(), result.Review.By+" has already reviewed")
			if won := result.Review.By == fmt.Sprint("reviewer-", i); won != (err == nil) || won == told {
				t.Errorf("%s won, and reviewer %d got %v", result.Review.By, i, err)
			}
		}
		bed.Verify(id)
	}
	equal(t, "verdict events", len(bed.Events(ledger.EventVerdict)), len(ids))
}

func TestUpholdReleasesTheLeaningWithoutItsFalseCitation(t *testing.T) {
	bed := start(t, testbed.Playbook, script{ledger.Judge: falseCitation})
	bed.Decide(testbed.Kettle("k"))
	result, err := bed.Client.Review(bed.Ctx, "kettle", "k", ledger.Resolution{Action: ledger.Uphold, By: "desk", Reason: "A slip."})
	equal(t, "error", err, nil)
	equal(t, "verdict", fmt.Sprint(result.Outcome, len(result.Citations), result.Citations[0].Source), "deny1policy:4.1")
	equal(t, "event's reviewer", testbed.Body[ledger.Result](bed, bed.Events(ledger.EventVerdict)[0]).Review.By, "desk")
}

func TestAskParksTheCaseAndAnAmendmentHasItHeardAfresh(t *testing.T) {
	bed := start(t, testbed.Playbook, script{ledger.Judge: all(falseCitation, shown("[evidence:photo]", all(replace, set(object{"citations": []any{cite("policy:3.2", "")}}))))})
	bed.Decide(testbed.Kettle("k"))
	result, err := bed.Client.Review(bed.Ctx, "kettle", "k", ledger.Resolution{Action: ledger.Ask, Missing: []string{"evidence.photo"}, By: "desk", Reason: "Show it."})
	equal(t, "error", err, nil)
	wantStatus(t, result, ledger.NeedsInfo, "desk asks for information")
	_, err = bed.Client.Amend(bed.Ctx, "kettle", "k", ledger.Amendment{Evidence: []ledger.Evidence{{ID: "photo", Text: "Unmarked."}}}, ledger.Act{})
	equal(t, "error", err, nil)
	result = bed.Await("k")
	wantStatus(t, result, ledger.NeedsReview, "desk asked for evidence.photo: Show it.")
	equal(t, "leaning", result.Proposed.Outcome, "replace")
	equal(t, "review", result.Review, nil)
	wantEvents(t, bed, ledger.EventStop, ledger.EventReview, ledger.EventBlocked, ledger.EventStop, ledger.EventReview)
	bed.Verify("k")
}

func TestFaultyReviewChangesNothing(t *testing.T) {
	bed := start(t, testbed.Playbook+"outputs: {amount: {type: money}}", script{ledger.Judge: say("no")})
	bed.Decide(testbed.Kettle("k"))
	amount := object{"amount": "5"}
	for cause, r := range map[string]ledger.Resolution{
		"one of deny, replace":     {Action: ledger.Override, Outcome: "refund", Outputs: amount},
		"the output amount":        {Action: ledger.Override, Outcome: "deny"},
		`no output "fee"`:          {Action: ledger.Override, Outcome: "deny", Outputs: object{"fee": "1"}},
		"policy:32 is false":       {Action: ledger.Override, Outcome: "deny", Outputs: amount, Citations: []ledger.Citation{{Source: "policy:32", Verified: true}}},
		"part of the debate":       {Action: ledger.Override, Outcome: "deny", Outputs: amount, Citations: []ledger.Citation{{Source: "plan:1"}}},
		"no proposed verdict":      {Action: ledger.Uphold},
		"only an override takes":   {Action: ledger.Uphold, Outcome: "replace"},
		"what information":         {Action: ledger.Ask},
		"uphold, override, ask or": {Action: "approve"},
	} {
		r.By, r.Reason = "desk", "Because."
		if _, err := bed.Client.Review(bed.Ctx, "kettle", "k", r); !errors.Is(err, client.ErrRejected) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want a rejection with %q", err, cause)
		}
	}
	wantStatus(t, bed.Await("k"), ledger.NeedsReview)
}
