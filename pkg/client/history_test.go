package client_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
)

func exhibits(idsAndTexts ...string) (evidence []ledger.Evidence) {
	for pair := range slices.Chunk(idsAndTexts, 2) {
		evidence = append(evidence, ledger.Evidence{ID: pair[0], Text: pair[1]})
	}
	return evidence
}

func wantHeld(t *testing.T, result ledger.Result, phrase string) {
	t.Helper()
	if result.Status != ledger.NeedsReview || !strings.Contains(strings.Join(result.Reasons, "\n"), phrase) {
		t.Fatalf("got %s %q, want it held with %q", result.Status, result.Reasons, phrase)
	}
}

func TestUnaskedChangesStayVisibleAndRaiseTheRisk(t *testing.T) {
	bed := start(t, testbed.Routed+"mask: [phone, evidence.passport]\n", func(call *sim.Call) {
		if call.Role == "prefilter" {
			call.Answer["risk"] = "low"
		}
	})
	bed.Decide(ledger.Case{
		ID: "k", Facts: object{"paid": "4321", "phone": "555-0100-777"},
		Evidence: exhibits("inspection", "It was dropped. Call 555-0100-777.", "passport", "Born in Lund."),
	})
	result := amend(bed, "k", ledger.Amendment{
		Facts:    object{"order_id": "A-7", "paid": "8765", "phone": "555-0199-888"},
		Evidence: exhibits("inspection", "No sign of a fall.", "passport", "Born in Malmo."),
	})
	same(t, "risk and route", []any{bed.Ledger("k").Risk.Level, result.Route}, []any{ledger.High, "debate"})
	same(t, "flags", slices.Contains(result.Flags, ledger.UnaskedNote([]string{"fact:paid", "fact:phone", "evidence:inspection", "evidence:passport"})), true)
	for text, shown := range map[string]bool{
		"[fact:paid~earlier] 4321": true, "[fact:paid] 8765": true, "[evidence:inspection~earlier] It was dropped.": true, "[evidence:inspection] No sign": true,
		"0100": false, "0199": false, "Lund": false, "Malmo": false,
	} {
		for _, role := range []ledger.Role{ledger.Blue, ledger.Red, ledger.Judge} {
			same(t, string(role)+" sees "+text, strings.Contains(bed.Calls().Of(role)[0].Prompt, text), shown)
		}
	}
	bed.Verify("k")
}

func TestBothVersionsOfAnExhibitCountForAFinding(t *testing.T) {
	bed := start(t, ruled, nil)
	bed.Decide(ledger.Case{ID: "k", Evidence: exhibits("inspection", "It was dropped.")})
	amend(bed, "k", ledger.Amendment{Facts: object{"order_id": "A-7"}, Evidence: exhibits("inspection", "No sign of a fall.")})
	same(t, "risk", bed.Ledger("k").Risk.Level, ledger.High)
	prompt := bed.Calls().Of(ledger.Facts)[0].Prompt
	same(t, "both are read", strings.Contains(prompt, "It was dropped.") && strings.Contains(prompt, "No sign of a fall."), true)
	bed.Verify("k")
}

func TestAskedCaseReturnsToAPersonHoweverOftenItIsAmended(t *testing.T) {
	bed := start(t, strings.Replace(plain, "rules:", "rules:\n  - {when: 'order_id == \"A-7\"', then: review}", 1), nil)
	bed.Decide(bare("k"))
	review(bed, "k", ledger.Resolution{Action: ledger.Ask, Missing: []string{"the right order"}})
	same(t, "blocked at the gate", amend(bed, "k", ledger.Amendment{Facts: object{"order_id": nil}}).Status, ledger.NeedsInfo)
	held := bed.Decide(ledger.Case{ID: "k", Facts: object{"order_id": "A-8"}})
	wantHeld(t, held, "desk asked for the right order: I saw it myself.")
	same(t, "leaning", held.Proposed.Outcome, "replace")
	same(t, "upheld", review(bed, "k", ledger.Resolution{Action: ledger.Uphold}).Outcome, "replace")
	bed.Verify("k")
}

func TestAskInAChildReturnsTheParentToAPerson(t *testing.T) {
	bed := start(t, testbed.Playbook+"protocol: ensemble\nensemble: {size: 2}\n", func(call *sim.Call) {
		if call.Role == "judge" && !strings.Contains(call.Prompt, "[evidence:photo]") {
			call.Text = new("no")
		}
	})
	for _, child := range bed.Decide(testbed.Kettle("k")).Children {
		must(bed.Client.In(child.Namespace).Review(bed.Ctx, "kettle", "k", ledger.Resolution{Action: ledger.Ask, Missing: []string{"evidence.photo"}, By: "desk", Reason: "Show it."}))
	}
	same(t, "the parent", bed.Await("k").Status, ledger.NeedsInfo)
	wantHeld(t, amend(bed, "k", ledger.Amendment{Evidence: exhibits("photo", "Unmarked.")}), "in run-1, desk asked for evidence.photo")
	bed.Verify("k")
}

func TestRecallOfAPersonsDecisionGoesBackToAPerson(t *testing.T) {
	bed := start(t, ruled, nil)
	bed.Decide(bare("overridden"))
	bed.Decide(bare("found"))
	review(bed, "overridden", ledger.Resolution{Action: ledger.Override, Outcome: "deny", Decision: "The claim is denied."})
	review(bed, "found", ledger.Resolution{Action: ledger.Find, Findings: object{"fell": true}})
	bed.Load(plain, nil)
	for id, reason := range map[string]string{"overridden": `desk overrode the earlier verdict with deny: I saw it myself.`, "found": "desk found earlier that fell is true"} {
		held := bed.Decide(superseding(id+"-again", id))
		wantHeld(t, held, reason)
		same(t, "leaning", held.Proposed.Outcome, "replace")
		bed.Verify(held.ID)
	}
}

func TestAnEarlierMaskedAmountStaysMaskedInEveryForm(t *testing.T) {
	bed := start(t, `name: kettle
question: What is owed?
outcomes: [replace, deny]
policy: [policy.md]
mask: [salary]
gate:
  hard: {salary: {type: money}, claimed: {type: date}}
`, nil)
	bed.Decide(ledger.Case{ID: "k", Facts: object{"salary": "$73250", "claimed": "73,250.00"}, Evidence: exhibits("letter", "I earn 73,250.00 a year.")})
	blocked := amend(bed, "k", ledger.Amendment{Facts: object{"salary": "80000"}})
	same(t, "blocked, and quoted", []any{blocked.Status, strings.Contains(strings.Join(blocked.Reasons, " "), "250")}, []any{ledger.NeedsInfo, false})
	amend(bed, "k", ledger.Amendment{Facts: object{"claimed": "2026-03-04"}})
	prompt := bed.Calls().Of(ledger.Blue)[0].Prompt
	same(t, "the letter", []bool{strings.Contains(prompt, "I earn [masked]"), strings.Contains(prompt, "73,250")}, []bool{true, false})
}

func TestAChangeUnderAnotherSpellingOrToADefaultIsAChange(t *testing.T) {
	bed := start(t, `name: kettle
question: What is owed?
outcomes: [replace, deny]
policy: [policy.md]
gate:
  hard: {order_id: {type: string}}
  soft: {warranty: {type: bool, default: false}, in_stock: {type: bool, default: true}}
`, nil)
	bed.Decide(ledger.Case{ID: "k", Evidence: exhibits("inspection", "It was dropped.")})
	result := amend(bed, "k", ledger.Amendment{Facts: object{"order_id": "A-7", "warranty": "yes", "in_stock": "yes"}, Evidence: exhibits("Inspection", "Unmarked.")})
	same(t, "flags", result.Flags, []string{ledger.UnaskedNote([]string{"fact:warranty", "evidence:inspection"})})
	bed.Verify("k")
}
