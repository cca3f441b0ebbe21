package worker_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/cases/verify"
	"github.com/gavel/gavel/internal/dev/sample"
	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

const direct = testbed.Playbook + "protocol: direct\n"

func bringing(id string, exhibits ...ledger.Evidence) ledger.Case {
	c := testbed.Kettle(id)
	c.Playbook, c.Evidence = "kettle", exhibits
	return c
}

func ruledBringing(id string, exhibits ...ledger.Evidence) ledger.Case {
	return ledger.Case{ID: id, Facts: object{"price": 40, "day": 10}, Evidence: exhibits}
}

func photo(id string) ledger.Evidence { return ledger.Attach(id, "dent.png", sample.PNG(40, 40)) }

func seeing(opts *worker.Options) { opts.Runner.Default.Vision = true }

// sees answers a look, and leaves the prefilter's other steps to then.
func sees(writing string, then ...func(*sim.Call)) func(*sim.Call) {
	return func(call *sim.Call) {
		if call.Asks("legible") {
			call.Answer["shows"], call.Answer["writing"], call.Answer["legible"] = "A kettle.", writing, writing != ""
		} else if then != nil {
			then[0](call)
		}
	}
}

func citing(citations ...any) func(*sim.Call) {
	return func(call *sim.Call) {
		if call.Asks("citations") {
			call.Answer["citations"] = citations
		}
	}
}

func picturesSent(bed *testbed.Bed) (count int) {
	for _, call := range bed.Calls() {
		if strings.HasPrefix(call.Picture, "data:image/jpeg;base64,") {
			count++
		}
	}
	return count
}

func TestACitationOfAFileGivesItsPage(t *testing.T) {
	bed := start(t, direct, script{ledger.Blue: citing(cite("evidence:report", "no sign of a fall"), cite("evidence:report", "element has failed"))})
	report := sample.PDF("Inspection of order A-7. The element", "has failed.", "There is no sign of a fall.")
	result := bed.Decide(bringing("a", ledger.Attach("report", "scans/A-7.pdf", report)))
	wantStatus(t, result, ledger.Decided)
	equal(t, "first", result.Citations[0], ledger.Citation{Source: "evidence:report", Quote: "no sign of a fall", Verified: true, Page: 3})
	equal(t, "across pages", result.Citations[1].Page, 1)
	bed.Verify("a")

	receipt, err := bed.Client.Submit(bed.Ctx, bringing("a", ledger.Attach("report", "elsewhere.bin", report)))
	equal(t, "under another name", fmt.Sprint(receipt.Existing, err), "true <nil>")
	_, err = bed.Client.Submit(bed.Ctx, bringing("a", ledger.Attach("report", "scans/A-7.pdf", append(report, '\n'))))
	equal(t, "other bytes conflict", errors.Is(err, client.ErrConflict), true)
}

func TestAnUnreadExhibitHoldsTheCaseOnEveryRoute(t *testing.T) {
	bed := start(t, testbed.Routed, nil)
	for i, playbook := range []string{
		testbed.Routed, direct, testbed.Playbook + "protocol: ensemble\n", testbed.Playbook + "protocol: pipeline\nstages: {rule: {protocol: direct}}\n",
		strings.Replace(direct, "order_id: {type: string}", "serial: {type: string}", 1) + "extract: {fields: [serial]}\n",
	} {
		bed.Load(playbook, nil)
		id := fmt.Sprint("c", i)
		mail := sample.Mail("It leaks.", map[string][]byte{"form.pdf": sample.PDF("Claim", sample.Scan, sample.Scan, "End", sample.Scan)})
		held := bed.Decide(bringing(id, ledger.Attach("mail", "a.eml", mail)))
		wantStatus(t, held, ledger.NeedsReview, "nobody has read evidence:mail/form.pdf, pages 2-3, 5")
		equal(t, "unread", held.Unread[0], ledger.Unread{Exhibit: "mail/form.pdf", Pages: "2-3, 5", Cause: ledger.Unseen})
		decided, err := bed.Client.Review(bed.Ctx, "kettle", id, ledger.Resolution{
			Action: ledger.Override, By: "ana", Reason: "I read it.", Outcome: "replace", Citations: []ledger.Citation{{Source: "evidence:mail/form.pdf#2"}},
		})
		if err != nil || !decided.Citations[0].Seen || decided.Citations[0].Verified || decided.Citations[0].Page != 2 {
			t.Fatal(decided.Citations, err)
		}
		bed.Verify(id)
	}
	wantCalls(t, bed, "prefilter") // Extraction's.
}

func TestUnderRulesAnUnreadExhibitIsADoubtAndNotSilence(t *testing.T) {
	bed, _ := startRuled(t, ruled, nil, withoutModel, new(wordReader).serve)
	held := bed.Decide(ruledBringing("a", photo("photo")))
	wantStatus(t, held, ledger.NeedsReview, "nobody has read evidence:photo", "fell is in doubt")
	equal(t, "leaning", held.Proposed, nil)
	decided, err := bed.Client.Review(bed.Ctx, "kettle", "a", ledger.Resolution{Action: ledger.Find, By: "ana", Findings: object{"fell": true}})
	equal(t, "after the answer", fmt.Sprint(decided.Outcome, err), "deny<nil>")
	bed.Verify("a")

	// No finding reads the seller's exhibits, and the rules leave the second case to a hearing.
	held = bed.Decide(ruledBringing("b", photo("seller")))
	wantStatus(t, held, ledger.NeedsReview, "nobody has read evidence:seller")
	equal(t, "leaning", held.Proposed.Outcome, "replace")
	goodwill := ruledBringing("c", photo("seller"))
	goodwill.Tags = []string{"goodwill"}
	wantStatus(t, bed.Decide(goodwill), ledger.NeedsReview, "nobody has read evidence:seller")
}

func TestWhatAModelSeesIsMarkedCountedAndNeverVerified(t *testing.T) {
	bed, blind := startRuled(t, direct, script{
		ledger.Prefilter: sees("Dropped in transit"), ledger.Blue: citing(cite("policy:4.1", ""), cite("evidence:form", "Dropped in transit")),
	})
	wantStatus(t, bed.Decide(bringing("a", ledger.Attach("form", "f.pdf", sample.PDF("Claim form", sample.Scan)))), ledger.NeedsReview, "page 2")
	blind.Stop()
	bed.StartWorker(seeing)
	result := retry(t, bed, "a")
	wantStatus(t, result, ledger.Decided)
	equal(t, "citation", result.Citations[1], ledger.Citation{Source: "evidence:form", Quote: "Dropped in transit", Page: 2, Seen: true, Problem: ledger.SeenProblem})
	equal(t, "flag", strings.Contains(fmt.Sprint(result.Flags), "a model read evidence:form from a picture"), true)
	equal(t, "pictures and calls", fmt.Sprint(picturesSent(bed), result.Usage.Calls), fmt.Sprint(1, len(bed.Calls())))
	equal(t, "marked", strings.Contains(bed.Calls().Of(ledger.Blue)[0].Prompt, "[Seen in a picture by a model, which may have erred or left things out] A kettle."), true)
	wantUnseen(t, bed.Calls()[len(bed.Calls())-1:], "Dropped in transit") // The verdict check.
	bed.Verify("a")
}

func TestWhatAModelSeesSettlesNoFindingAndNoFact(t *testing.T) {
	extracts := set(object{"fields": []any{object{"field": "serial", "source": "evidence:photo", "quote": "S-19", "value": "S-19"}}})
	bed, _ := startRuled(t, ruled, script{ledger.Prefilter: sees("It was dropped. S-19", extracts)}, seeing, new(wordReader).serve)
	held := bed.Decide(ruledBringing("a", photo("photo")))
	wantStatus(t, held, ledger.NeedsReview, "fell is in doubt")
	equal(t, "seen", held.Findings["fell"].Seen, true)
	equal(t, "debated", len(bed.Calls().Of(ledger.Judge)), 0)
	bed.Verify("a")

	bed.Load(strings.Replace(direct, "order_id: {type: string}", "serial: {type: string}", 1)+"extract: {fields: [serial]}\n", nil)
	held = bed.Decide(bringing("b", photo("photo")))
	wantStatus(t, held, ledger.NeedsReview, "serial was taken from what a model saw in evidence:photo")
	equal(t, "leaning", held.Proposed.Outcome, "deny")
	bed.Verify("b")
}

func TestWhatAnAccountOfAPictureLeavesOutIsNotSilence(t *testing.T) {
	bed, _ := startRuled(t, ruled, script{ledger.Prefilter: sees("S-19", set(object{"fields": []any{}})), ledger.Facts: finds("The exhibits do not say")}, seeing, new(wordReader).serve)
	denial := ledger.Evidence{ID: "customer", Text: "It is unmarked."}
	for id, exhibits := range map[string][]ledger.Evidence{"alone": {photo("photo")}, "beside": {denial, photo("photo")}} {
		wantStatus(t, bed.Decide(ruledBringing(id, exhibits...)), ledger.NeedsReview, "fell is in doubt", "account of evidence:photo")
		decided, err := bed.Client.Review(bed.Ctx, "kettle", id, ledger.Resolution{Action: ledger.Find, By: "ana", Findings: object{"fell": true}})
		equal(t, "after the answer", fmt.Sprint(decided.Outcome, err), "deny<nil>")
		bed.Verify(id)
	}
	equal(t, "debated", len(bed.Calls().Of(ledger.Judge)), 0)
	wantStatus(t, bed.Decide(ruledBringing("excepted", photo("seller"))), ledger.Decided)

	bed.Load(strings.Replace(ruled, "except: [seller]", "from: [customer, photo]", 1), nil)
	wantStatus(t, bed.Decide(ruledBringing("weaker", denial, photo("photo"))), ledger.Decided)
	bed.Load(strings.Replace(ruled, "except: [seller]", "from: [photo, customer]", 1), nil)
	wantStatus(t, bed.Decide(ruledBringing("stronger", denial, photo("photo"))), ledger.NeedsReview, "account of evidence:photo may have left out")

	bed.Load(strings.Replace(ruled, "in_stock: {type: bool}", "in_stock: {type: bool, default: true}", 1)+"extract: {fields: [in_stock]}\n", nil)
	wantStatus(t, bed.Decide(ruledBringing("default", photo("seller"))), ledger.NeedsReview, "in_stock has its default")
}

func TestAVerdictOnAClauseWithAPictureIsHeld(t *testing.T) {
	bed := start(t, direct, script{ledger.Blue: citing(cite("policy:4.1", ""))})
	for id, c := range map[string]struct {
		policy string
		want   ledger.Status
	}{
		"a": {"<p>3.2 Goods are replaced.<p>4.1 These marks void a claim:<p><img src=marks.png>", ledger.NeedsReview},
		"b": {"<p>3.2 Goods are replaced.<p><img src=van.png><p>4.1 A fall voids a claim.", ledger.Decided},
	} {
		bed.Load(strings.Replace(direct, "policy.md", "policy.html", 1), map[string]string{"policy.html": c.policy})
		wantStatus(t, bed.Decide(bringing(id)), c.want)
		bed.Verify(id)
	}
}

func TestAPictureThatCannotBeMaskedOrMadeOutGoesToAPerson(t *testing.T) {
	bed, _ := startRuled(t, direct+"mask: [order_id]\n", script{ledger.Prefilter: sees("")}, seeing)
	held := bed.Decide(bringing("a", ledger.Attach("mail", "a.eml", sample.Mail("Hello", map[string][]byte{"A-7.png": sample.PNG(40, 40)}))))
	wantStatus(t, held, ledger.NeedsReview, "masked facts cannot be hidden")
	equal(t, "the file's name", strings.Contains(fmt.Sprint(held.Reasons, held.Unread), "A-7"), false)

	bed.Load(direct+"mask: [evidence.mail]\n", nil)
	mail := sample.Mail("Private", map[string][]byte{"card.png": sample.PNG(40, 40), "number.txt": []byte("Passport 123")})
	wantStatus(t, bed.Decide(bringing("b", ledger.Attach("mail", "a.eml", mail))), ledger.Decided)
	wantUnseen(t, bed.Calls(), "Private", "Passport")
	equal(t, "pictures", picturesSent(bed), 0)

	wantStatus(t, bed.Decide(bringing("c", photo("photo"))), ledger.NeedsReview, "a model could not make it out")
}

func TestEncodedDataBlocksUntilTheFileIsSent(t *testing.T) {
	bed := start(t, direct, nil)
	pasted := base64.StdEncoding.EncodeToString(sample.PDF("Paid"))
	blocked := bed.Decide(bringing("a", ledger.Evidence{ID: "receipt", Text: pasted}))
	wantStatus(t, blocked, ledger.NeedsInfo, "evidence.receipt holds encoded data")
	if _, err := bed.Client.Amend(bed.Ctx, "kettle", "a", ledger.Amendment{Evidence: []ledger.Evidence{ledger.Attach("receipt", "r.txt", []byte("Paid in full."))}}, ledger.Act{}); err != nil {
		t.Fatal(err)
	}
	wantStatus(t, bed.Await("a"), ledger.Decided)
	wantUnseen(t, bed.Calls(), pasted[:40])
	bed.Verify("a")
}

func TestAnAmendmentKeepsTheFilesThatItReplaces(t *testing.T) {
	bed := start(t, direct, nil)
	mail := func(text string) ledger.Evidence {
		return ledger.Attach("mail", "a.eml", sample.Mail("Hello", map[string][]byte{"note.txt": []byte(text)}))
	}
	for _, text := range []string{"First", "First", "Second"} {
		c := bringing("a", mail(text))
		c.Facts = object{"round": len(bed.Logs())}
		wantStatus(t, bed.Decide(c), ledger.NeedsInfo)
	}
	var ids []string
	records := bed.Records("a")
	for _, item := range records[bed.Ledger("a").Body].Case.Evidence {
		ids = append(ids, item.ID)
	}
	slices.Sort(ids)
	equal(t, "exhibits", fmt.Sprint(ids), "[mail mail/note.txt mail/note.txt~earlier mail~earlier]")
	_, data, err := bed.Client.File(bed.Ctx, "kettle", "a", "mail/note.txt~earlier")
	equal(t, "the earlier note", fmt.Sprint(string(data), err), "First<nil>")
	bed.Verify("a")
}

func TestAnAppealBringsFilesAndKeepsItsOwnCopies(t *testing.T) {
	bed, _ := startRuled(t, direct, script{ledger.Prefilter: sees("Dented")}, seeing)
	wantStatus(t, bed.Decide(bringing("a", photo("photo"))), ledger.Decided)
	another := ledger.Attach("another", "b.png", sample.PNG(50, 50))
	if _, err := bed.Client.Appeal(bed.Ctx, "kettle", "a", ledger.Appeal{Act: ledger.Act{By: "cleo", Reason: "See this."}, Evidence: []ledger.Evidence{another}}); err != nil {
		t.Fatal(err)
	}
	wantStatus(t, bed.Await("a~2"), ledger.Decided)
	equal(t, "pictures seen", len(bed.Ledger("a~2").Sights), 2)
	bed.Verify("a~2")
}

func TestATextLongerThanARecordIsHeardAndExported(t *testing.T) {
	bed := start(t, testbed.Playbook+"protocol: pipeline\nstages: {rule: {protocol: direct}}\ncontext_tokens: 400000\n",
		script{ledger.Blue: citing(cite("evidence:log", "The fuse blew"))})
	long := []byte(strings.Repeat("All is well with the kettle today. ", 16000) + "The fuse blew.")
	wantStatus(t, bed.Decide(bringing("a", ledger.Attach("log", "log.txt", long))), ledger.Decided)
	export := bed.Export("a")
	for what, edited := range map[string][]byte{
		"": export, "the text of the exhibit log": bytes.Replace(export, []byte("today. The fuse blew."), []byte("today. The fuse held."), 1),
		"the file of the exhibit log": bytes.Replace(export, []byte(base64.StdEncoding.EncodeToString(long[:30])), []byte(strings.Repeat("A", 40)), 1),
	} {
		file, err := verify.Parse(edited)
		if report := verify.Verify(file, verify.Trusted{}); err != nil || report.Verified != (what == "") || !strings.Contains(fmt.Sprint(report.Findings), what) {
			t.Errorf("with %q edited: %v, %v", what, report.Findings, err)
		}
	}
}
