package client_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

func TestCorrectedSubmissionAmendsOnlyABlockedCase(t *testing.T) {
	bed := start(t, plain, nil)
	typo := ledger.Case{ID: "k", Facts: object{"ordr": "A-7", "day": json.Number("20")}, Metadata: object{"ticket": "T-1"}}
	fixed := ledger.Case{ID: "k", Facts: object{"order_id": "A-7", "day": "20"}, Metadata: object{"ticket": "T-2"}}
	same(t, "the first", bed.Decide(typo).Status, ledger.NeedsInfo)
	same(t, "a fact by hand", amend(bed, "k", ledger.Amendment{Facts: object{"buyer.town": "Lund"}}).Status, ledger.NeedsInfo)

	same(t, "receipt", must(bed.Client.Submit(bed.Ctx, fixed)), client.Receipt{ID: "k", Playbook: "kettle", Amended: true, Status: ledger.Running})
	result := bed.Await("k")
	same(t, "result", []any{result.Outcome, result.Metadata}, []any{"replace", fixed.Metadata})
	records, l := bed.Records("k"), bed.Ledger("k")
	same(t, "facts", records[l.Body].Case.Leaves(), object{"order_id": "A-7", "day": "20", "buyer.town": "Lund"})
	same(t, "a mistyped key is no change", len(l.Replaced), 0)

	for _, version := range []ledger.Case{typo, fixed} {
		same(t, "sent again", must(bed.Client.Submit(bed.Ctx, version)).Existing, true)
	}
	_, err := bed.Client.Submit(bed.Ctx, bare("k"))
	wantRefusal(t, err, client.ErrConflict, "which is decided")
	same(t, "records", len(bed.Records("k")), len(records))
	same(t, "verdicts", len(bed.Events(ledger.EventVerdict)), 1)
	bed.Verify("k")
}

func TestResubmissionNotesWhatNobodyAskedFor(t *testing.T) {
	bed := start(t, testbed.Playbook, nil)
	bed.Decide(ledger.Case{ID: "k", Facts: object{"paid": "900", "note": "late"}, Tags: []string{"safety"}})
	bed.Decide(ledger.Case{ID: "k", Facts: object{"order_id": "A-7", "paid": "9"}})
	same(t, "replaced", bed.Ledger("k").Replaced, []ledger.Replaced{{Part: "fact:note", Was: "late"}, {Part: "fact:paid", Was: "900"}, {Part: "tags", Was: "safety"}})
	bed.Verify("k")
}

func TestReplacedTextIsExtractedAgain(t *testing.T) {
	bed := start(t, strings.Replace(plain, "rules:", "    price: {type: money}\nextract: {fields: [price]}\nrules:", 1), func(call *sim.Call) {
		// Like a model, it takes whatever prices it is shown.
		fields := []any{}
		for _, price := range []string{"4321", "8765"} {
			if strings.Contains(call.Prompt, price) {
				fields = append(fields, object{"field": "price", "source": "evidence:email", "quote": "I paid " + price, "value": price})
			}
		}
		if call.Role == "prefilter" {
			call.Answer["fields"] = fields
		}
	})
	email := func(text string) []ledger.Evidence { return []ledger.Evidence{{ID: "email", Text: text}} }
	same(t, "at first", bed.Decide(ledger.Case{ID: "k", Evidence: email("I paid 4321 for it.")}).Extracted[0].Value, "4321")
	same(t, "amended", amend(bed, "k", ledger.Amendment{Evidence: email("I paid 8765 for it.")}).Extracted[0].Value, "8765")
	same(t, "other facts leave it", amend(bed, "k", ledger.Amendment{Facts: object{"order_id": "A-7"}}).Extracted[0].Value, "8765")
	same(t, "extractions", len(bed.Calls().Of(ledger.Prefilter)), 2)
	bed.Verify("k")
}

func TestSubmissionJustAfterActivationGetsTheNewVersion(t *testing.T) {
	bed := start(t, plain, nil)
	elsewhere := playbooks.New(bed.Connect())
	for _, id := range []string{"a", "b", "c"} {
		book := testbed.LoadPlaybook(t, plain+"goal: "+id, nil)
		must(elsewhere.Activate(bed.Ctx, book))
		bed.Submit(bare(id))
		same(t, "version", bed.Records(id)[0].PlaybookVersion, book.Version())
	}
}

func TestCopiesOfACaseThatNamesNoPlaybookGetTheSameOne(t *testing.T) {
	bed := start(t, plain, nil)
	bed.Submit(bare("stored"))
	bed.Load(strings.Replace(plain, "kettle", "other", 1), nil)
	choose := func(c ledger.Case, fallback string) string {
		return must(client.New(bed.Connect()).PlaybookFor(bed.Ctx, c, fallback))
	}
	same(t, "a stored copy", choose(bare("stored"), "other"), "kettle")
	same(t, "the first copy", choose(bare("new"), "other"), "other")
	same(t, "the second, before the first is stored", choose(bare("new"), "kettle"), "other")
	same(t, "another case", choose(bare("another"), "kettle"), "kettle")
}
