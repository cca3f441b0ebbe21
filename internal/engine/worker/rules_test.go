package worker_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/reader"
	"github.com/gavel/gavel/pkg/roles"
)

const ruled = `name: kettle
question: Must the shop replace the kettle?
outcomes: {deny: Nothing is owed, replace: A new kettle is sent}
outputs: {amount: {type: money}}
policy: [policy.md]
gate:
  hard: {price: {type: money}, day: {type: number}}
  soft: {in_stock: {type: bool}}
prefilter: {high: [{when: price > 500}]}
findings:
  fell: {ask: Did the kettle fall?, type: bool, says: {true: [It was dropped.], false: [It is unmarked.]}, except: [seller], unproven: false}
  postage: {ask: What did the postage cost?, type: money, from: [carrier], unproven: 0}
rules:
  - {clause: "4.1", when: fell, outcome: deny, outputs: {amount: 0}}
  - {clause: "3.2", when: day > 30, outcome: deny, outputs: {amount: 0}}
  - {when: '"goodwill" in tags', then: direct}
  - {when: day == 30 && !in_stock, then: review}
  - {clause: "3.2", outcome: replace, outputs: {amount: price + postage}}
`

// wordReader bears a statement out where the passage has its last word, and contradicts it where that follows "never".
type wordReader struct{ pairs atomic.Int64 }

func (*wordReader) Fits(reader.Pair) bool { return true }

func (r *wordReader) Score(_ context.Context, pairs []reader.Pair) (scores []reader.Score, _ error) {
	r.pairs.Add(int64(len(pairs)))
	for _, pair := range pairs {
		score := reader.Score{Neutral: 1}
		if word := strings.TrimSuffix(pair.Statement[strings.LastIndex(pair.Statement, " "):], "."); strings.Contains(pair.Passage, "never"+word) {
			score = reader.Score{Contradicts: 0.98}
		} else if strings.Contains(pair.Passage, word) {
			score = reader.Score{Entails: 0.98}
		}
		scores = append(scores, score)
	}
	return scores, nil
}

func (r *wordReader) serve(opts *worker.Options) {
	opts.Runner.Reader = func(context.Context) (roles.Reader, error) {
		return roles.Reader{Name: "words", Model: r, Knows: reader.IsEnglish}, nil
	}
}

func withoutModel(opts *worker.Options) { opts.Runner.Default = model.Config{} }

func startRuled(t *testing.T, playbook string, s script, changes ...func(*worker.Options)) (*testbed.Bed, *testbed.Worker) {
	t.Helper()
	t.Parallel()
	bed := testbed.New(t, testbed.Options{Playbook: playbook, Script: s.run, Workers: -1})
	return bed, bed.StartWorker(changes...)
}

// kettleWith takes exhibits as id, text, id, text.
func kettleWith(id string, price, day int, exhibits ...string) ledger.Case {
	c := ledger.Case{ID: id, Facts: object{"price": price, "day": day}}
	for pair := range slices.Chunk(exhibits, 2) {
		c.Evidence = append(c.Evidence, ledger.Evidence{ID: pair[0], Text: pair[1]})
	}
	return c
}

func disputed(id string) ledger.Case {
	return kettleWith(id, 60, 20, "lab", "The kettle was dropped on its base.", "workshop", "The base is unmarked all round.")
}

// finds has a model pick the choice that begins with some words, or else give them as the value.
func finds(choice string, citations ...any) func(*sim.Call) {
	return func(call *sim.Call) {
		if call.Answer["citations"], call.Answer["answer"] = append([]any{}, citations...), call.Letter(choice); call.Letter(choice) == "" {
			call.Answer["answer"] = choice
		}
	}
}

var dropped = cite("evidence:lab", "The kettle was dropped")

func wantVerdict(t *testing.T, result ledger.Result, want string) {
	t.Helper()
	wantStatus(t, result, ledger.Decided)
	equal(t, "verdict", fmt.Sprintf("%s %v by rule %d, fell by %s", result.Outcome, result.Outputs["amount"], result.Rule.Index, result.Findings["fell"].By), want)
}

func TestFactsAndTheReaderDecideWithNoModelCall(t *testing.T) {
	words := &wordReader{}
	bed, _ := startRuled(t, ruled, nil, words.serve)
	wantVerdict(t, bed.Decide(kettleWith("late", 60, 31, "lab", "It was dropped.")), "deny 0 by rule 2, fell by ")
	wantVerdict(t, bed.Decide(kettleWith("alleged", 60, 20, "seller", "It was dropped.")), "replace 60 by rule 5, fell by unproven")
	equal(t, "pairs read for facts alone", words.pairs.Load(), 0)

	result := bed.Decide(kettleWith("fell", 60, 20, "lab", "It was dropped."))
	wantVerdict(t, result, "deny 0 by rule 1, fell by reader")
	found, _ := json.Marshal(result.Findings["fell"])
	equal(t, "finding", string(found), `{"value":true,"by":"reader","confidence":0.98,"source":"evidence:lab","quote":"It was dropped."}`)
	equal(t, "grounds", fmt.Sprint(result.Route, result.Rule.Clauses, result.Confidence, result.Models), "rules[policy:4.1] 0.98 map[reader:words]")
	wantCalls(t, bed, "")
	wantEvents(t, bed, ledger.EventVerdict, ledger.EventVerdict, ledger.EventVerdict)
	bed.Verify("fell")
}

func TestAReadingNeedsTwoOrdersAndAQuoteThatSupportsIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		facts func(*sim.Call)
		doubt string
	}{
		"a sound reading":       {finds("Yes", dropped), ""},
		"always the first":      {set(object{"answer": "A", "citations": []any{dropped}}), "the exhibits disagree"},
		"no quote":              {finds("Yes"), "has no quote for that"},
		"an empty quote":        {finds("Yes", cite("evidence:lab", "")), "has no quote for that"},
		"an invented quote":     {finds("Yes", cite("evidence:lab", "It fell twice")), "has no quote for that"},
		"the seller's word":     {finds("Yes", cite("evidence:seller", "He dropped it")), "has no quote for that"},
		"a quote about nothing": {inTurn(finds("Yes", dropped), finds("Yes", dropped), finds("The exhibits do not say")), "its quote alone does not show that"},
		"orders that disagree":  {inTurn(finds("Yes", dropped), finds("The exhibits do not say")), "but not clearly"},
		"never a usable answer": {say("Perhaps."), "no usable answer"},
	} {
		t.Run(name, func(t *testing.T) {
			bed, _ := startRuled(t, ruled+"models: {m: {url: $MODEL_URL, model: sim}}\nroles: {facts: {model: m}}\n", script{ledger.Facts: c.facts}, withoutModel)
			result := bed.Decide(kettleWith("k", 60, 20, "lab", "The kettle was dropped on its base.", "seller", "He dropped it."))
			if bed.Verify("k"); c.doubt != "" {
				wantStatus(t, result, ledger.NeedsReview, "fell is in doubt", c.doubt)
				return
			}
			wantVerdict(t, result, "deny 0 by rule 1, fell by reading")
			wantCalls(t, bed, "facts facts facts")
			wantUnseen(t, bed.Calls(), "He dropped it", "deny", "replace", "Nothing is owed")
		})
	}
}

func TestAnAmountMustStandInItsQuote(t *testing.T) {
	var amount atomic.Value
	postage := func(call *sim.Call) {
		finds(amount.Load().(string), cite("evidence:carrier", "Postage was $4.50"))(call)
	}
	bed, _ := startRuled(t, ruled, script{ledger.Facts: postage, ledger.Blue: postage, ledger.Judge: postage}, (&wordReader{}).serve)
	amount.Store("$4.50")
	wantVerdict(t, bed.Decide(kettleWith("true", 60, 20, "carrier", "Postage was $4.50 by van.")), "replace 64.5 by rule 5, fell by unproven")
	amount.Store("50")
	wantStatus(t, bed.Decide(kettleWith("false", 60, 20, "carrier", "Postage was $4.50 by van.")), ledger.NeedsReview, "postage is in doubt")
	amount.Store("4.50")
	inEuros := kettleWith("foreign", 60, 20, "carrier", "Postage was $4.50 by van.")
	inEuros.Facts["price"] = "€60"
	wantStatus(t, bed.Decide(inEuros), ledger.NeedsReview, "evidence:carrier has amounts in $, and the case is in €")
}

func TestLongEvidenceIsReadInParts(t *testing.T) {
	bed, _ := startRuled(t, ruled+"context_tokens: 700\n", script{ledger.Facts: func(call *sim.Call) {
		if finds("The exhibits do not say")(call); strings.Contains(call.Prompt, "was dropped") {
			finds("Yes", cite(call.Prompt[strings.LastIndex(call.Prompt, "[evidence:")+1:][:len("evidence:lab#9")], "Then it was dropped"))(call)
		}
	}})
	filler := strings.Repeat("It boiled water as usual on that morning. ", 150)
	wantVerdict(t, bed.Decide(kettleWith("silent", 60, 20, "lab", filler)), "replace 60 by rule 5, fell by unproven")
	if len(bed.Calls()) < 6 {
		t.Errorf("silence was concluded after %d calls", len(bed.Calls()))
	}
	wantVerdict(t, bed.Decide(kettleWith("at the end", 60, 20, "lab", filler+"Then it was dropped.")), "deny 0 by rule 1, fell by reading")
}

func TestADoubtIsDebatedOnThatFindingAlone(t *testing.T) {
	bed, _ := startRuled(t, ruled, script{
		ledger.Facts: finds("The exhibits disagree"), ledger.Blue: finds("Yes", dropped),
		ledger.Judge: finds("Yes", dropped),
	}, (&wordReader{}).serve)
	result := bed.Decide(disputed("k"))
	wantVerdict(t, result, "deny 0 by rule 1, fell by debate")
	wantCalls(t, bed, "facts facts blue red blue red judge judge judge judge")
	wantUnseen(t, bed.Calls(), "deny", "Must the shop")
	equal(t, "the issue's target", bed.Ledger("k").Issues[0].Target, "finding:fell")
	equal(t, "the stop event", testbed.Body[ledger.Stopped](bed, bed.Events(ledger.EventStop)[0]).Finding, "fell")
	bed.Verify("k")
}

func TestAJudgeWhoFollowsTheOrderLeavesTheQuestionToAPerson(t *testing.T) {
	bed, _ := startRuled(t, ruled, script{
		ledger.Facts: finds("The exhibits disagree"), ledger.Judge: set(object{"answer": "B", "citations": []any{dropped}}),
	}, (&wordReader{}).serve)
	held := bed.Decide(disputed("k"))
	wantStatus(t, held, ledger.NeedsReview, "one ruling finds false and another unproven")
	equal(t, "the question", fmt.Sprint(held.Questions[0].Ask, held.Questions[0].Options), "Did the kettle fall?[{true  deny (amount 0)} {false  replace (amount 60)}]")

	find := func(findings object) (ledger.Result, error) {
		return bed.Client.Review(bed.Ctx, "kettle", "k", ledger.Resolution{Action: ledger.Find, By: "ana", Findings: findings})
	}
	for _, faulty := range []object{{"fel": true}, {"fell": "perhaps"}, {}} {
		if _, err := find(faulty); !errors.Is(err, client.ErrRejected) {
			t.Errorf("%v: got %v, want a rejection", faulty, err)
		}
	}
	result, err := find(object{"fell": "no"})
	if err != nil {
		t.Fatal(err)
	}
	wantVerdict(t, result, "replace 60 by rule 5, fell by review")
	if _, err := find(object{"fell": "yes"}); !errors.Is(err, client.ErrWrongStatus) {
		t.Errorf("a second answer: got %v", err)
	}
	wantEvents(t, bed, ledger.EventStop, ledger.EventReview, ledger.EventVerdict)
	bed.Verify("k")
}

func TestASmallModelDoesNotOverruleADoubt(t *testing.T) {
	bed, _ := startRuled(t, ruled, script{ledger.Facts: finds("Yes", cite("evidence:lab", ""))}, (&wordReader{}).serve,
		func(opts *worker.Options) { opts.Runner.Default.Small = true })
	wantStatus(t, bed.Decide(disputed("k")), ledger.NeedsReview, "fell is in doubt: the evidence speaks for both")
	wantCalls(t, bed, "")
}

func TestSkippedRungsAreTakenOnARetryWithNoReadingRepeated(t *testing.T) {
	words := &wordReader{}
	bed, first := startRuled(t, ruled, script{ledger.Facts: finds("Yes", dropped)}, words.serve, withoutModel)
	held := bed.Decide(disputed("k"))
	wantStatus(t, held, ledger.NeedsReview)
	equal(t, "skipped", fmt.Sprint(held.Skipped, len(held.Questions[0].Passages)), "[reading debate] 2")
	goodwill := kettleWith("goodwill", 60, 20)
	goodwill.Tags = []string{"goodwill"}
	wantStatus(t, bed.Decide(goodwill), ledger.NeedsReview, "no model is set for blue")

	first.Stop()
	read := words.pairs.Load()
	bed.StartWorker(words.serve)
	wantVerdict(t, retry(t, bed, "k"), "deny 0 by rule 1, fell by reading")
	equal(t, "pairs read", words.pairs.Load(), read)
	equal(t, "the route of discretion", retry(t, bed, "goodwill").Route, "direct")
	bed.Verify("k")
	bed.Verify("goodwill")
}

func TestAKillAtAnyStepRepeatsNoStoredReading(t *testing.T) {
	t.Parallel()
	for _, role := range []ledger.Role{ledger.Facts, ledger.Blue, ledger.Red, ledger.Judge} {
		t.Run(string(role), func(t *testing.T) {
			words, stuck := &wordReader{}, newLatch()
			s := script{ledger.Facts: finds("The exhibits disagree"), ledger.Blue: finds("Yes", dropped), ledger.Red: func(*sim.Call) {}, ledger.Judge: finds("Yes", dropped)}
			s[role] = inTurn(stuck.hold, s[role])
			bed, first := startRuled(t, ruled, s, words.serve)
			bed.Submit(disputed("k"))
			stuck.await(t, bed)
			first.Stop()
			bed.StartWorker(words.serve)
			wantVerdict(t, bed.Await("k"), "deny 0 by rule 1, fell by debate")
			equal(t, "pairs read", words.pairs.Load(), 4)
			equal(t, "readings", len(bed.Calls().Of(ledger.Facts)), map[bool]int{true: 3, false: 2}[role == ledger.Facts])
			bed.Verify("k")
		})
	}
}

func TestHighRiskDebatesASureFindingAndLooksForAGap(t *testing.T) {
	bed, _ := startRuled(t, ruled, script{
		ledger.Blue: finds("Yes", dropped),
		ledger.Red: func(call *sim.Call) {
			if strings.Contains(call.Prompt, "\nCode derived") && strings.Contains(call.Prompt, "smoked") {
				raise(object{"target": "policy:3.2", "claim": "No finding asks about smoke."})(call)
			}
		},
		ledger.Judge: func(call *sim.Call) {
			if call.Asks("answer") {
				finds("Yes", dropped)(call)
			} else {
				call.Answer["issues"].([]any)[0].(object)["upheld"] = true
			}
		},
	}, (&wordReader{}).serve)
	wantVerdict(t, bed.Decide(kettleWith("k", 900, 20, "lab", "The kettle was dropped on its base.")), "deny 0 by rule 1, fell by debate")
	held := bed.Decide(kettleWith("gap", 900, 40, "lab", "It smoked."))
	wantStatus(t, held, ledger.NeedsReview, "a gap in the playbook, at policy:3.2: No finding asks about smoke.")
	equal(t, "the leaning", held.Proposed.Outcome, "deny")
	bed.Verify("gap")
}

func TestAHighRiskVerdictSaysThatItWasNotDebated(t *testing.T) {
	bed, _ := startRuled(t, ruled, nil, (&wordReader{}).serve, withoutModel)
	result := bed.Decide(kettleWith("k", 900, 20, "lab", "The kettle was dropped on its base."))
	wantVerdict(t, result, "deny 0 by rule 1, fell by reader")
	equal(t, "flags", fmt.Sprint(result.Flags), "[the case is high-risk, but there was no chat model that could debate it]")
}

func TestTheReaderWithdrawsSupportFromAClaimThatItsQuoteContradicts(t *testing.T) {
	supported := func(claim, quote string) object {
		return object{"claim": claim, "finding": "supported", "citations": []any{cite("evidence:lab", quote)}}
	}
	bed, _ := startRuled(t, strings.Replace(ruled, "then: direct", "then: debate", 1), script{
		ledger.Facts: asked("claims", set(object{"claims": []any{supported("It was opened.", "It was never opened"), supported("It was boxed.", "It came boxed")}})),
	}, (&wordReader{}).serve)
	c := kettleWith("k", 60, 20, "lab", "It was never opened. It came boxed.")
	c.Tags = []string{"goodwill"}
	bed.Decide(c)
	checks := bed.Ledger("k").Checks
	equal(t, "findings", fmt.Sprint(checks[0].Finding, " ", checks[1].Finding), "unchecked supported")
}

func TestAnAmendmentClearsOnlyTheFindingsThatItTouches(t *testing.T) {
	words := &wordReader{}
	bed, _ := startRuled(t, ruled, nil, words.serve, withoutModel)
	amend := func(id string, amendment ledger.Amendment) ledger.Result {
		blocked := bed.Decide(kettleWith(id, 60, 30, "lab", "The base is unmarked."))
		if wantStatus(t, blocked, ledger.NeedsInfo, "in_stock is missing"); !slices.Equal(blocked.Missing, []string{"in_stock"}) || !strings.Contains(string(blocked.Form), "boolean") {
			t.Errorf("it asks for %v with the form %s", blocked.Missing, blocked.Form)
		}
		if _, err := bed.Client.Amend(bed.Ctx, "kettle", id, amendment, ledger.Act{}); err != nil {
			t.Fatal(err)
		}
		defer bed.Verify(id)
		return bed.Await(id)
	}
	wantVerdict(t, amend("fact", ledger.Amendment{Facts: object{"in_stock": true}}), "replace 60 by rule 5, fell by reader")
	equal(t, "pairs read", words.pairs.Load(), 2)
	more := ledger.Amendment{Facts: object{"in_stock": true}, Evidence: []ledger.Evidence{{ID: "photo", Text: "It was dropped."}}}
	wantStatus(t, amend("exhibit", more), ledger.NeedsReview, "fell is in doubt")
}
