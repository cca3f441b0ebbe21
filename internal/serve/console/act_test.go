package console

import (
	"fmt"
	"html"
	"net/url"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
)

// twoReviewers holds each of the cases, under a playbook with further keys.
func twoReviewers(t *testing.T, keys string, ids ...string) (bed *testbed.Bed, ana, ben *reader) {
	t.Parallel()
	bed = testbed.New(t, testbed.Options{Playbook: testbed.Playbook + keys, Script: doubting})
	for _, id := range ids {
		bed.Decide(testbed.Kettle(id))
	}
	ana, ben = newReader(t, bed, auth.Tokens{}), newReader(t, bed, auth.Tokens{})
	ana.ask("/sign-in", "by=ana", 303)
	ben.ask("/sign-in", "by=ben", 303)
	return bed, ana, ben
}

func seenNow(bed *testbed.Bed, id string) string {
	return fmt.Sprint("&seen=", len(bed.Records(id))-1)
}

func TestAFormSentTwiceIsStoredOnceAndARivalIsToldWhoCameFirst(t *testing.T) {
	bed, ana, ben := twoReviewers(t, "outputs: {amount: {type: money}}\n", "a", "b")
	const address = "/case?id=a"
	for _, step := range []struct{ form, differs, account string }{
		{"do=review&action=ask&missing=evidence.photo&reason=Unclear", "missing=serial", "ana has already reviewed the case, and asked for evidence.photo"},
		{"do=amend&evidence.photo=Unclear", "evidence.photo=Other", "ana has already amended the case"},
		{"do=review&action=override&outcome=replace&outputs.amount=59.90&cite=policy:3.2&reason=Unclear", "outputs.amount=5", "overrode it: replace, amount 59.9"},
	} {
		form := step.form + seenNow(bed, "a")
		ana.ask(address, form, 303)
		bed.Await("a")
		stored := len(bed.Records("a"))
		ana.ask(address, form, 303)
		ana.ask(address, step.differs+"&"+form, 409, "was not stored")
		ben.ask(address, form, 409, step.account, "What you typed", "Unclear</textarea>")
		if now := len(bed.Records("a")); now != stored {
			t.Fatalf("%s: %d records became %d", step.form, stored, now)
		}
	}
	ana.ask("/case?id=b", "do=cancel&why=Withdrawn", 303)
	ana.ask("/case?id=b", "do=cancel&why=Withdrawn", 303)
	ben.ask("/case?id=b", "do=cancel&why=Late", 409, "has already cancelled the case (Withdrawn)", "Late</textarea>")
}

func TestACancellationRespectsClaimsAndNeedsANameAndAReason(t *testing.T) {
	bed, ana, ben := twoReviewers(t, "protocol: ensemble\n", "a")
	const address = "/case?id=a"
	child := html.UnescapeString(childLink.FindStringSubmatch(ana.ask(address, "", 200).Body.String())[1])
	newReader(t, bed, auth.Tokens{}).ask(address, "do=cancel&why=Withdrawn", 422, "your name and a reason", `value="Withdrawn"`)
	ben.ask(address, "do=cancel&why=+", 422, "your name and a reason")
	for claimed, refusal := range map[string]string{address: "has claimed this case", child: "has claimed its child case run-1"} {
		ana.ask(claimed, "do=claim", 303)
		ben.ask(address, "do=cancel&why=Withdrawn", 409, refusal, `value="Withdrawn"`)
		ben.ask(claimed, "do=take&reason=Half+a+thought"+seenNow(bed, "a"), 200, "Yours until", "Half a thought</textarea>")
		ben.ask(claimed, "do=release", 303)
	}
	ben.ask(address, "do=cancel&why=Withdrawn", 303)
	ana.ask(address, "", 200, "Cancelled by <bdi>ben</bdi>", "Withdrawn")
}

func TestClaimingTheNextCaseReleasesTheOthersAndWalksTheQueue(t *testing.T) {
	_, ana, ben := twoReviewers(t, "", "a", "b", "c", "d")
	ben.ask("/case?id=b", "do=claim", 303)
	ana.ask("/case?id=c", "do=claim", 303)
	ana.ask("/case?id=d", "do=claim", 303)
	for _, want := range []string{"a", "c", "d", "a"} {
		to, _ := url.Parse(ana.ask("/review?order=oldest", "a=1", 303).Header().Get("Location"))
		// A tab that still shows an earlier claim tries to renew it.
		ana.ask("/case?id=d", "do=renew", 204)
		queue := ana.ask("/review", "", 200, "<bdi>ben</bdi>").Body.String()
		if got, claims := to.Query().Get("id"), strings.Count(queue, "<bdi>You</bdi>"); got != want || claims != 1 {
			t.Errorf("ana got %s and has %d claims, want %s alone", got, claims, want)
		}
	}
}

func TestConditionsAreInPlainWordsOnEveryPage(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t, testbed.Options{Playbook: `name: kettle
question: Why?
gate:
  hard:
    amount: {type: money}
    buyer: {type: object, when: amount > 50, fields: {phone: {type: string, when: amount < 90}}}
  evidence: [{id: receipt, when: amount != 0}]
`})
	if status := bed.Decide(testbed.Kettle("a")).Status; status != ledger.NeedsInfo {
		t.Fatalf("the case is %s", status)
	}
	r := newReader(t, bed, auth.Tokens{})
	r.ask("/submit", "", 200, "Needed when amount is over 50 and amount is under 90.", "Needed when amount is not 0.")
	for _, address := range []string{"/case?id=a", "/cases"} {
		if page := r.ask(address, "", 200, "amount is over 50", "amount is not 0").Body.String(); strings.Contains(page, "!=") {
			t.Errorf("%s shows an expression", address)
		}
	}
}
