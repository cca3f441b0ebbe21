package client_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/protocol"
)

func correction(by, amount string) ledger.Correction {
	r := pay(by, amount)
	return ledger.Correction{Act: ledger.Act{By: by, Reason: r.Reason}, Outcome: r.Outcome, Outputs: r.Outputs, Decision: r.Decision}
}

func appeal(by string, evidence ...ledger.Evidence) ledger.Appeal {
	return ledger.Appeal{Act: ledger.Act{By: by, Reason: "The customer disagrees."}, Evidence: evidence}
}

func correct(bed *testbed.Bed, id string, c ledger.Correction) ledger.Result {
	return must(bed.Client.Correct(bed.Ctx, "kettle", id, c))
}

func TestChangesAlongAChainAddUpToTheLastVerdict(t *testing.T) {
	bed := start(t, payouts, nil)
	same(t, "the first", bed.Decide(priced("k", "0.3")).Change, "map[amount:0.3]")
	second := correct(bed, "k", correction("ana", "0.1"))
	same(t, "the second", []any{second.ID, second.Supersedes, second.Status, second.Route, second.Change}, "[k~2 k decided correction map[amount:-0.2]]")

	must(bed.Client.Appeal(bed.Ctx, "kettle", "k", appeal("cleo")))
	waiting := must(bed.Client.Get(bed.Ctx, "kettle", "k~2"))
	same(t, "under appeal", []any{waiting.SupersededBy, waiting.InForce.ID, waiting.Replaced()}, "[k~3 k~2 false]")
	_, err := bed.Client.Correct(bed.Ctx, "kettle", "k", correction("ben", "5"))
	wantRefusal(t, err, client.ErrWrongStatus, "cleo's appeal k~3 is still open")
	must(bed.Client.Cancel(bed.Ctx, "kettle", "k~3", ledger.Act{By: "cleo"}))

	third := correct(bed, "k~3", correction("ben", "90071992547409931.01"))
	same(t, "after a cancelled appeal", []any{third.ID, third.Supersedes, third.FirstID, third.Change}, "[k~4 k~2 k map[amount:90071992547409930.91]]")
	repeated := correct(bed, "k", correction("ANA", "0.1"))
	same(t, "a late repeat", []any{repeated.ID, repeated.InForce.ID}, "[k~2 k~4]")
	first := must(bed.Client.Get(bed.Ctx, "kettle", "k"))
	same(t, "the first id", []any{first.SupersededBy, *first.InForce, first.Replaced()}, "[k~2 {k~4 refund map[amount:90071992547409931.01]} true]")
	for _, id := range []string{"k~2", "k~3", "k~4"} {
		bed.Verify(id)
	}
	wantSettled(t, bed, 3)

	bed.Load(strings.NewReplacer("{amount: {", "{paid: {", "{amount: ", "{paid: ").Replace(payouts), nil)
	renamed := priced("renamed", "7")
	renamed.Supersedes = "k~4"
	bed.Decide(renamed)
	same(t, "an amount that is gone", must(bed.Client.Review(bed.Ctx, "kettle", "renamed", uphold("ana"))).Change, "map[amount:-90071992547409931.01 paid:7]")
}

// wantSettled plays the payer, who knows only the events.
func wantSettled(t *testing.T, bed *testbed.Bed, verdicts int) {
	t.Helper()
	bed.Until("every verdict's event", func() bool { return len(bed.Events(ledger.EventVerdict)) >= verdicts })
	events, paid, superseded := bed.Events(ledger.EventVerdict), map[string]decimal.Decimal{}, map[string]bool{}
	same(t, "verdict events", len(events), verdicts)
	for _, event := range events {
		r := testbed.Body[ledger.Result](bed, event)
		first, _, _ := strings.Cut(r.ID, "~")
		paid[first] = paid[first].Add(decimal.RequireFromString(r.Change["amount"].String()))
		if r.Supersedes != "" && superseded[r.Supersedes] {
			t.Errorf("%s was superseded twice", r.Supersedes)
		}
		superseded[r.Supersedes] = true
	}
	for id, sum := range paid {
		result := must(bed.Client.Get(bed.Ctx, "kettle", id))
		if result.InForce != nil {
			result.Outputs = result.InForce.Outputs
		}
		same(t, "paid on "+id, sum, result.Outputs["amount"])
	}
}

func TestCurrenciesAreNeverSubtracted(t *testing.T) {
	bed := start(t, payouts, nil)
	bed.Decide(priced("euros", "€50"))
	foreign := correction("ana", "$40")
	_, err := bed.Client.Correct(bed.Ctx, "kettle", "euros", foreign)
	wantRefusal(t, err, client.ErrRejected, "convert it")
	for _, step := range [][4]string{
		{"code", "euros", "EUR 45", "map[amount:-5] <nil>"}, {"bare", "code", "44", "map[amount:-1] <nil>"}, {"pounds", "bare", "£30", "map[amount:30] &{EUR map[amount:-44]}"},
	} {
		c := priced(step[0], step[2])
		c.Supersedes = step[1]
		result := bed.Decide(c)
		same(t, c.ID, fmt.Sprint(result.Change, result.Reversal), step[3])
		bed.Verify(c.ID)
	}
}

func TestAnAppealIsNeverTheFirstReviewers(t *testing.T) {
	bed := start(t, payouts, nil)
	c := priced("k", "50")
	c.Facts["doubtful"], c.Evidence = true, []ledger.Evidence{{ID: "receipt", Text: "Paid in full."}}
	bed.Decide(c)
	original := wantReview(t, bed, "k", ledger.Resolution{Action: ledger.Find, By: "ana", Findings: object{"fell": true}}, "[decided 0 []]")
	bed.Load(payouts+"goal: Be fair.", nil)

	stale := appeal("cleo", ledger.Evidence{ID: "copy", Text: " paid in  FULL."})
	held := must(bed.Client.Appeal(bed.Ctx, "kettle", "k", stale))
	same(t, "with nothing new", []any{stands(held), held.ReasonCodes[0], held.PlaybookVersion, held.Usage.Calls}, []any{"[needs_review 0 []]", ledger.ReasonAppeal, original.PlaybookVersion, 0})
	same(t, "again", must(bed.Client.Appeal(bed.Ctx, "kettle", "k", stale)).RecordHash, held.RecordHash)
	wantNoReview(t, bed, "k~2", uphold("Ana"), "had a part in the verdict")
	wantNoReview(t, bed, "k~2", pay("cleo", "50"), "made the appeal")
	_, err := bed.Client.Cancel(bed.Ctx, "kettle", "k~2", ledger.Act{By: "ana"})
	wantRefusal(t, err, client.ErrWrongStatus, "cannot cancel the appeal")
	same(t, "change", wantReview(t, bed, "k~2", pay("ben", "50"), "[decided 50 []]").Change, "map[amount:50]")

	same(t, "her correction of it", stands(correct(bed, "k", correction("ana", "1"))), "[needs_review 1 []]")
	wantNoReview(t, bed, "k~3", uphold("ana"), "had a part in the verdict")
	wantReview(t, bed, "k~3", uphold("ben"), "[decided 1 [ben]]")

	must(bed.Client.Appeal(bed.Ctx, "kettle", "k", appeal("cleo", ledger.Evidence{ID: "letter", Text: "It stood on the table."})))
	same(t, "new evidence against a person's verdict", bed.Await("k~4").Status, ledger.NeedsReview)
	wantNoReview(t, bed, "k~4", pay("ben", "50"), "had a part in the verdict")
	for _, id := range []string{"k~2", "k~3", "k~4"} {
		bed.Verify(id)
	}
}

func TestLimitsBindAppealsAndCorrections(t *testing.T) {
	bed := start(t, limited, nil)
	must(bed.Client.As("sam").Submit(bed.Ctx, priced("k", "50")))
	bed.Await("k")
	must(bed.Client.Appeal(bed.Ctx, "kettle", "k", appeal("cleo", ledger.Evidence{ID: "photo", Text: "A kettle."})))
	same(t, "new evidence against Gavel's verdict", []any{stands(bed.Await("k~2")), bed.Await("k~2").Change}, "[[decided 50 []] map[amount:0]]")

	same(t, "a correction over a limit of one", stands(correct(bed, "k", correction("ana", "600"))), "[needs_review 600 [ana]]")
	wantReview(t, bed, "k~3", pay("ana", "601"), "[needs_review 601 [ana]]")
	wantNoReview(t, bed, "k~3", uphold("sam"), "sam submitted")
	same(t, "change", wantReview(t, bed, "k~3", uphold("ben"), "[decided 601 [ana ben]]").Change, "map[amount:551]")

	must(bed.Client.Appeal(bed.Ctx, "kettle", "k", appeal("cleo")))
	wantReview(t, bed, "k~4", pay("dan", "2000"), "[needs_review 2000 [dan]]")
	wantReview(t, bed, "k~4", uphold("eve"), "[decided 2000 [dan eve]]")
	same(t, "the submitter's correction", stands(correct(bed, "k", correction("sam", "5"))), "[needs_review 5 []]")
	for _, id := range []string{"k~2", "k~3", "k~4", "k~5"} {
		bed.Verify(id)
	}
}

func TestABadAppealOrCorrectionStoresNothing(t *testing.T) {
	bed := start(t, payouts, nil)
	bed.Decide(priced("k", "50"))
	bed.Decide(ledger.Case{ID: "blocked"})
	for phrase, change := range map[string]func(*ledger.Correction){
		"a name is needed":   func(c *ledger.Correction) { c.By = "\u200b" },
		"needs a reason":     func(c *ledger.Correction) { c.Reason = " " },
		"must be one of":     func(c *ledger.Correction) { c.Outcome = "repair" },
		"the output amount":  func(c *ledger.Correction) { c.Outputs = nil },
		"is false":           func(c *ledger.Correction) { c.Citations = []ledger.Citation{{Source: "policy:9.9"}} },
		"more than any":      func(c *ledger.Correction) { c.Outputs["amount"], c.Decision = "4000", "" },
		"nothing to correct": func(c *ledger.Correction) { c.Outputs["amount"], c.Decision = "50.00", "" },
		"is not that of":     func(c *ledger.Correction) { c.Against = "k~2" },
	} {
		c := correction("ana", "40")
		change(&c)
		if _, err := bed.Client.Correct(bed.Ctx, "kettle", "k", c); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, want %q", err, phrase)
		}
	}
	for phrase, evidence := range map[string][]ledger.Evidence{
		"is empty": {{ID: "a", Text: " "}}, "is missing": {{Text: "x"}}, "two evidence": {{ID: "a", Text: "x"}, {ID: "a", Text: "y"}},
		"the limit is": {{ID: "a", Text: strings.Repeat("x", ledger.MaxCaseBytes)}},
	} {
		_, err := bed.Client.Appeal(bed.Ctx, "kettle", "k", appeal("cleo", evidence...))
		wantRefusal(t, err, client.ErrRejected, phrase)
	}
	_, err := bed.Client.Appeal(bed.Ctx, "kettle", "blocked", appeal("cleo"))
	wantRefusal(t, err, client.ErrWrongStatus, "only a verdict")
	_, err = bed.Client.Appeal(bed.Ctx, "kettle", "k~2", appeal("cleo"))
	wantRefusal(t, err, client.ErrNotFound, "")
}

func TestAnErasedSuccessorCountsOnlyIfItWasDecided(t *testing.T) {
	bed := start(t, payouts, nil)
	id := strings.Repeat("长", 66)
	bed.Decide(priced(id, "50"))
	open := must(bed.Client.Appeal(bed.Ctx, "kettle", id, appeal("cleo")))
	must(0, bed.Client.Erase(bed.Ctx, "kettle", open.ID))
	second := correct(bed, id, correction("ana", "40"))
	same(t, "after an open one", []any{second.Supersedes, second.Change}, []any{id, "map[amount:-10]"})
	own := priced("third", "30")
	own.Supersedes = second.ID
	bed.Decide(own)
	third := must(bed.Client.Review(bed.Ctx, "kettle", own.ID, uphold("ben")))

	must(0, bed.Client.Erase(bed.Ctx, "kettle", second.ID))
	same(t, "past an erased link", must(bed.Client.Get(bed.Ctx, "kettle", id)).InForce.ID, third.ID)
	must(0, bed.Client.Erase(bed.Ctx, "kettle", third.ID))
	same(t, "replaced", must(bed.Client.Get(bed.Ctx, "kettle", id)).Replaced(), true)
	_, err := bed.Client.Correct(bed.Ctx, "kettle", id, correction("ana", "20"))
	wantRefusal(t, err, client.ErrWrongStatus, "has been erased")
}

func TestOfRivalsAgainstOneVerdictOneIsStored(t *testing.T) {
	bed := start(t, payouts, nil)
	rivals := []*client.Client{client.New(bed.Connect()), client.New(bed.Connect()), client.New(bed.Connect()), client.New(bed.Connect())}
	dice, verdicts := rand.New(rand.NewPCG(1, 2)), 0 //nolint:gosec // seeded, for a test
	for round := range 12 {
		id := fmt.Sprint("k", round)
		bed.Decide(priced(id, "50"))
		act := func(ctx context.Context, i int) (ledger.Result, error) {
			if i%2 == 0 {
				a := appeal(fmt.Sprint("p", i), ledger.Evidence{ID: "photo", Text: "A kettle."})
				a.Against = id
				return rivals[i].Appeal(ctx, "kettle", id, a)
			}
			c := correction(fmt.Sprint("p", i), fmt.Sprint(i, ".1"))
			c.Against = id
			return rivals[i].Correct(ctx, "kettle", id, c)
		}
		winners := make([]string, len(rivals))
		var racing sync.WaitGroup
		for i := range rivals {
			// Each is cut off at some point of its first try, as by a kill, and then sends its request again.
			life := time.Duration(dice.IntN(6000)) * time.Microsecond
			racing.Go(func() {
				short, stop := context.WithTimeout(bed.Ctx, life)
				defer stop()
				_, _ = act(short, i)
				result, err := act(bed.Ctx, i)
				if winners[i] = result.ID; err != nil {
					wantRefusal(t, err, client.ErrWrongStatus, id+"~2")
				}
			})
		}
		racing.Wait()
		same(t, "the winners", strings.Join(winners, ""), id+"~2")
		same(t, "the successor", bed.Await(id+"~2").Status, ledger.Decided)
		verdicts += 2
	}
	wantSettled(t, bed, verdicts)
}

func TestErasingACaseLeavesNoCopyOfIt(t *testing.T) {
	bed := start(t, payouts, nil)
	gone := func(ids ...string) {
		t.Helper()
		for _, id := range ids {
			if result, err := bed.Client.Get(bed.Ctx, "kettle", id); result.Status != ledger.Erased && !errors.Is(err, client.ErrNotFound) {
				t.Errorf("%s is %s (%v)", id, result.Status, err)
			}
		}
	}
	bed.Decide(priced("k", "5"))
	must(bed.Client.Appeal(bed.Ctx, "kettle", "k", appeal("cleo")))
	must(bed.Client.Cancel(bed.Ctx, "kettle", "k~2", ledger.Act{By: "cleo"}))
	correct(bed, "k", correction("ana", "4"))
	recalled, own := priced("k~3~9f2c41be", "5"), priced("own", "6")
	recalled.Supersedes, own.Supersedes = "k~3", recalled.ID
	bed.Decide(recalled)
	must(bed.Client.Review(bed.Ctx, "kettle", recalled.ID, uphold("ben")))
	bed.Decide(own)
	must(0, bed.Client.Erase(bed.Ctx, "kettle", "k"))
	gone("k", "k~2", "k~3", recalled.ID)
	same(t, "a successor that is no copy was erased", bed.Ledger("own").Status == ledger.Erased, false)

	// This appeal has read the case before the erasure, and writes after it.
	bed.Decide(priced("slow", "5"))
	late := must(protocol.Appeal(protocol.Forerunner{Book: bed.Book, Records: bed.Records("slow")}, "slow~2", "", appeal("cleo"), time.Now()))
	must(0, bed.Client.Erase(bed.Ctx, "kettle", "slow"))
	same(t, "the late appeal", bed.Bus.OpenSuccessor(bed.Ctx, late), bus.ErrSuperseded)

	// This one is stored behind an erasure that was cut short, and is then repeated.
	bed.Decide(priced("quick", "5"))
	late = must(protocol.Appeal(protocol.Forerunner{Book: bed.Book, Records: bed.Records("quick")}, "quick~2", "", appeal("cleo"), time.Now()))
	tombstone := protocol.Erase(bed.Records("quick")[len(bed.Records("quick"))-1], time.Now())
	head := must(bed.Bus.Head(bed.Ctx, late.Superseded().Key()))
	must(bed.Bus.Append(bed.Ctx, head.Key, head.Seq, tombstone))
	must(0, bed.Bus.OpenSuccessor(bed.Ctx, late))
	must(0, bed.Client.Erase(bed.Ctx, "kettle", "quick"))
	gone("quick~2")

	other := client.New(bed.Connect())
	for i := range 20 {
		id := fmt.Sprint("race", i)
		bed.Decide(priced(id, "5"))
		var both sync.WaitGroup
		both.Go(func() { _, _ = other.Appeal(bed.Ctx, "kettle", id, appeal("cleo")) })
		time.Sleep(time.Duration(i) * 100 * time.Microsecond)
		must(0, bed.Client.Erase(bed.Ctx, "kettle", id))
		both.Wait()
		gone(id, id+"~2")
	}
}
