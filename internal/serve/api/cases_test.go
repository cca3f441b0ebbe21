package api_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
)

func TestAnyIDAndEveryDigitSurviveEachRoute(t *testing.T) {
	s := serve(t, newBed(t, 1), settings{})
	const big = "12345678901234567890123"
	for _, id := range []string{"order 7/b.1 *", "订单-7", "..", "a+b&c=%2F#,"} {
		quoted := `"id":"` + id + `"`
		s.post("/v1/cases?wait=60", `{"id": "`+id+`", "metadata": {"n": `+big+`}}`).is(200, quoted, `"needs_info"`, `"form"`, big)
		s.get("/v1/cases"+named(id)+"&metadata=n="+big).is(200, quoted, big)
		s.post("/v1/case/amend"+named(id), `{"facts": {"order_id": "A-7", "order_id": "A-8"}}`).is(400, "given twice")
		s.post("/v1/case/amend"+named(id), `{"facts": {"order_id": "A-7", "serial": 9`+big+`}, "evidence": null}`).is(200, quoted)
		s.get("/v1/case"+named(id)+"&wait=60").is(200, quoted, `"decided"`)
		s.get("/v1/case/transcript"+named(id)).is(200, `"serial":9`+big, "Round 1: blue proposes")
		s.post("/v1/case/cancel"+named(id), "").is(409, "decided")
		s.post("/v1/erase", `{"id": "`+id+`"}`).is(200, quoted)
		s.get("/v1/case/transcript"+named(id)).is(200, `"erased"`)
	}
	s.post("/v1/cases", `{"id": `+big+`}`)
	s.get("/v1/case"+named(big)).is(200, `"id":"`+big+`"`)
}

func TestSubmitIsRepeatableAndRefusalsNameTheirFields(t *testing.T) {
	s := serve(t, newBed(t, -1), settings{})
	s.post("/v1/cases", kettle("a")).is(202, `"running"`)
	s.post("/v1/cases", kettle("a", `"tags": null`)).is(202)
	s.post("/v1/decide?wait=0", kettle("a")).is(200, `"running"`)
	s.post("/v1/cases", kettle("a", `"tags": ["x"]`)).is(409, `"body.id"`, "other content")
	s.post("/v1/cases", `{"facts": [], "colour": 1, "evidence": [{"text": "x"}]}`).is(422, `"body.id"`, `"body.facts"`, `"body.colour"`, `"body.evidence"`)
	s.post("/v1/cases", kettle("b", `"playbook": "nope"`)).is(422, `"body.playbook"`, "loaded: kettle")
	s.post("/v1/cases", kettle("b", `"playbook": "a b.>"`)).is(422, `"body.playbook"`)
	s.post("/v1/cases", kettle("b", `"question": "Why?"`)).is(422, `"body.question"`)
	s.post("/v1/cases", `{"id": "b"`).is(400, "ends before")
	s.post("/v1/cases?wait=301", kettle("b")).is(422, `"query.wait"`)
	large := kettle("b", `"question": "`+strings.Repeat("x", ledger.MaxCaseBytes)+`"`)
	s.post("/v1/cases", large).is(413, "524288")
	s.send(http.MethodPost, "/v1/cases", io.MultiReader(strings.NewReader(large))).is(413, "524288")
	s.get("/v1/case?id=b").is(404)
	s.get("/v1/case").is(422, `"query.id"`)
	s.get("/v1/cases/a").is(404, "/v1/case?id=")
	same(t, "Allow", s.get("/v1/erase").is(405).header.Get("Allow"), "POST")
	s.post("/v1/case/retry?id=a", "").is(409)
	s.post("/v1/case/cancel?id=a", `{"by": "ana", "reason": "Withdrawn."}`).is(200, `"cancelled"`)
}

func TestAnIDInTwoPlaybooksNeedsItsPlaybook(t *testing.T) {
	bed := newBed(t, -1)
	bed.Load("name: other\nquestion: Why?\n", nil)
	s := serve(t, bed, settings{})
	s.post("/v1/cases", kettle("a")).is(422, "several are loaded")
	s.post("/v1/batch", "["+kettle("a", `"playbook": "kettle"`)+","+kettle("a", `"playbook": "other"`)+"]").is(202, `"queued":2`)
	s.get("/v1/case?id=a").is(409, `"query.playbook"`, "kettle, other")
	s.post("/v1/erase", `{"id": "a"}`).is(409, `"body.playbook"`)
	s.get("/v1/case?id=a&playbook=other").is(200, `"playbook":"other"`)
	s.get("/v1/playbooks").is(200, `"name":"kettle"`, `"name":"other"`)
}

func TestBatchTakesFilesAsPeopleSaveThem(t *testing.T) {
	s := serve(t, newBed(t, 1), settings{})
	batch := decode[actions.Batch](s.post("/v1/batch?wait=60", "\uFEFFID;Order ID;Note\r\n007;A-7;x\r\n;A-8;y\r\nblocked;;w\r\nsplit;A-9;y\r\nsplit;A-9;z\r\n").is(200))
	var rows []string
	for _, row := range batch.Rows {
		rows = append(rows, fmt.Sprintf("%d %s %s %t", row.Line, row.ID, row.Status, row.Result != nil))
	}
	same(t, "rows", rows, []string{"2 007 decided true", "3  rejected false", "4 blocked needs_info true", "5 split rejected false", "6 split rejected false"})
	same(t, "counts", []int{batch.Queued, batch.Existing, batch.Rejected, len(batch.Notices)}, []int{2, 0, 3, 1})

	book := excelize.NewFile()
	must(0, book.SetSheetRow("Sheet1", "A1", &[]string{"id", "order_id", "Note"}))
	must(0, book.SetSheetRow("Sheet1", "A2", &[]string{"007", "A-7", "x"}))
	s.send(http.MethodPost, "/v1/batch", must(book.WriteToBuffer())).is(200, `"existing":1`)

	const gbk = "id,order_id\n\xb6\xa9\xb5\xa5,A-7\n"
	s.post("/v1/batch?encoding=gbk&wait=60", gbk).is(200, "订单")
	s.post("/v1/batch?encoding=nope", gbk).is(422, `"query.encoding"`)
	s.post("/v1/batch", "").is(422)
	s.post("/v1/batch", strings.Repeat(kettle("many")+"\n", actions.MaxBatchCases+1)).is(413, "10000 cases")
	s.get("/v1/case?id=many").is(404)
}

func TestListingPagesAcrossProcessesAndForgetsTheErased(t *testing.T) {
	bed := newBed(t, -1)
	servers := []server{serve(t, bed, settings{}), serve(t, bed, settings{})}
	s := servers[0]
	var ids []string
	for i := range 7 {
		ids = append(ids, fmt.Sprint("case-", i))
		s.post("/v1/cases", kettle(ids[i], fmt.Sprintf(`"metadata": {"owner": "owner-%d, Ltd"}`, i%2))).is(202)
	}
	walk := func(query string) (listed []string) {
		for turn, cursor := 0, ""; turn == 0 || cursor != ""; turn++ {
			page := decode[actions.Page](servers[turn%2].get("/v1/cases?limit=3&cursor=" + cursor + query).is(200))
			for _, row := range page.Cases {
				listed = append(listed, row.ID)
			}
			cursor = page.Next
		}
		return listed
	}
	same(t, "oldest first", walk("&order=oldest"), ids)
	same(t, "by risk, all unrated", walk("&order=risk&status=running,failed"), ids)
	slices.Reverse(ids)
	same(t, "newest first", walk(""), ids)
	same(t, "by metadata", walk("&metadata=owner=owner-1,+Ltd"), []string{"case-5", "case-3", "case-1"})
	same(t, "in the future", walk("&since=2999-01-01T00:00:00Z"), []string{})
	s.get("/v1/cases?order=oldest&cursor="+decode[actions.Page](s.get("/v1/cases?limit=1")).Next).is(422, `"query.cursor"`)
	s.get("/v1/cases?status=held").is(422, `"query.status`)
	s.get("/v1/cases?stauts=failed").is(422, "unknown query parameter")

	s.post("/v1/erase", `{"id": "", "metadata": {"owner": "owner-1, Ltd"}}`).is(422, `"body.id"`)
	s.post("/v1/erase", `{}`).is(422)
	s.post("/v1/erase", `{"metadata": {"owner": "owner-1, Ltd"}, "dry_run": true}`).is(200, "case-5")
	same(t, "after a dry run", len(walk("")), 7)
	s.post("/v1/erase", `{"metadata": {"owner": "owner-1, Ltd"}}`).is(200, "case-5", "case-3", "case-1")
	same(t, "after erasing", walk(""), []string{"case-6", "case-4", "case-2", "case-0"})
	for _, s := range servers {
		var stored []byte
		for _, file := range must(filepath.Glob(s.indexDir + "/index-*")) {
			stored = append(stored, must(os.ReadFile(file))...)
		}
		same(t, "the index holds the kept, and the erased", []bool{bytes.Contains(stored, []byte("owner-0")), bytes.Contains(stored, []byte("owner-1"))}, []bool{true, false})
	}
}

func TestReviewIsCheckedAndRecordsTheTokensName(t *testing.T) {
	bed := newBed(t, 1)
	ana, ben := serve(t, bed, settings{tokens: staff()}).as("ana"), serve(t, bed, settings{tokens: staff()}).as("ben")
	ana.post("/v1/cases?wait=60", kettle("a", doubtful)).is(200, `"needs_review"`)
	const review = "/v1/case/review?id=a"
	for body, field := range map[string]string{
		`"action": "accept"`:                                             "action",
		`"action": "uphold", "outcome": "deny"`:                          "action",
		`"action": "ask"`:                                                "missing",
		`"action": "override", "outcome": "refund"`:                      "outcome",
		`"action": "override", "outcome": "deny"`:                        "outputs.amount",
		`"action": "override", "outcome": "deny", "outputs": {"tip": 1}`: "outputs.tip",
		`"action": "override", "outcome": "deny", "outputs": {"amount": 0}, "citations": [{"source": "policy:9"}]`: "citations",
	} {
		ana.post(review, `{"reason": "Because.", `+body+`}`).is(422, `"body.`+field+`"`)
	}

	ana.post("/v1/case/claim?id=a", "").is(200, `"by":"ana"`)
	ben.get("/v1/cases?status=needs_review").is(200, `"claim":{"by":"ana"`)
	ben.post("/v1/case/claim?id=a", "").is(409, "ana has claimed")
	ben.post("/v1/case/release?id=a", "").is(409)
	ben.post(review, `{"action": "uphold", "reason": "Fine."}`).is(409, "ana has claimed")
	ben.post("/v1/case/cancel?id=a", "").is(409, "ana has claimed")
	ben.post("/v1/case/retry?id=a", "").is(409, "ana has claimed")
	ben.post("/v1/case/claim?id=a", `{"take_over": true}`).is(200, `"by":"ben"`)
	ben.post("/v1/case/release?id=a", "").is(200)

	ana.post(review, `{"by": "ben", "action": "override", "outcome": "replace", "outputs": {"amount": 59.90}, "citations": [{"source": "policy:3.2"}], "reason": "No fall."}`).
		is(200, `"outcome":"replace"`, `"by":"ana"`, `"amount":59.9`)
	ben.post(review, `{"action": "uphold", "reason": "Fine."}`).is(409, "ana has already reviewed", "overrode", "replace, amount 59.9")
	ben.post("/v1/case/cancel?id=a", "").is(409, "ana has already reviewed")
	ben.post("/v1/case/claim?id=a", "").is(409, "only a held case")
	ben.get("/v1/cases?cites=3.2&outcome=replace").is(200, `"id":"a"`)
	bed.Verify("a")
}

func TestRetryCarriesOnACaseThatABudgetStopped(t *testing.T) {
	bed := newBed(t, 1)
	bed.Load(testbed.Playbook+"protocol: selfcheck\nbudget: {case: {calls: 2}}\n", nil)
	s := serve(t, bed, settings{tokens: staff()}).as("ana")
	s.post("/v1/cases?wait=60", kettle("a")).is(200, `"needs_review"`)
	s.get("/v1/cases?retryable=true").is(200, `"id":"a"`)
	s.post("/v1/case/retry?id=a", "").is(200, `"running"`)
	s.get("/v1/case?id=a&wait=60").is(200, `"decided"`)
	s.get("/v1/case/transcript?id=a").is(200, `"act":{"by":"ana"}`)
}

func TestAClaimExpires(t *testing.T) {
	bed := newBed(t, 1)
	s := serve(t, bed, settings{claimFor: 200 * time.Millisecond})
	s.post("/v1/cases?wait=60", kettle("a", doubtful)).is(200, `"needs_review"`)
	s.post("/v1/case/claim?id=a", "").is(422, `"body.by"`)
	first := decode[actions.Claim](s.post("/v1/case/claim?id=a", `{"by": "ana"}`).is(200))
	bed.Until("the claim expires", func() bool { return s.post("/v1/case/claim?id=a", `{"by": "ben"}`).status == 200 })
	same(t, "it lasted its time", time.Now().Before(first.Until), false)
}
