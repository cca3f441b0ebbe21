package serve_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
)

// byFacts is decided by facts alone, unless a claim is over 1000.
const byFacts = `name: claims
question: What is paid?
outcomes: [pay, deny]
outputs: {amount: {type: money}}
policy: [policy.md]
mask: [card]
gate:
  hard: {price: {type: money}, bought: {type: date}}
  soft: {card: {type: string}, channel: {type: string, default: online}}
  rules: [{check: price > 0, message: A price is above 0.}]
findings:
  fell: {ask: "Did it fall?", type: bool, clause: "4.1"}
rules:
  - {clause: "4.1", when: price > 1000 && fell, outcome: deny, outputs: {amount: 0}, reason: It fell}
  - {clause: "3.2", when: channel == "shop", outcome: deny, outputs: {amount: 0}, reason: Shops pay their own}
  - {clause: "3.2", outcome: pay, outputs: {amount: price}, reason: It failed}
`

const sheet = `ID,Price,Bought,Card,Channel,Colour
a-1,€10.10,2026/3/4,4111,,red
a-2,€0.20,2026/3/5,4222,,blue
=b_3,$7,2026/3/6,,,
b-4,€5,2026/3/7,,Shop Floor,
c-5,€9,,,,
,€1,2026/3/9,,,
`

// desk is two processes on one store.
type desk struct {
	*testbed.Bed
	one, other person
}

func newClaimsDesk(t *testing.T) desk {
	t.Parallel()
	bed := testbed.New(t, testbed.Options{Playbook: byFacts})
	return desk{bed, start(t, bed, auth.OpenDoor()).visitor(t), start(t, bed, auth.OpenDoor()).visitor(t)}
}

func decoded[T any](a answer) (value T) {
	if err := json.Unmarshal([]byte(a.body), &value); err != nil {
		panic(err)
	}
	return value
}

// submit stores a sheet and waits for its cases.
func (d desk) submit(query, rows string) actions.Batch {
	return decoded[actions.Batch](d.other.expect("POST /v1/batch?wait=60&"+query, rows, 200))
}

// stored sums up all that the store holds of cases, events and batches.
func (d desk) stored() string {
	return fmt.Sprint(d.one.expect("GET /v1/cases", "", 200).body, len(d.Events()), must(d.Bus.LatestBatches(d.Ctx, "claims")))
}

// column returns one column of a download, joined by spaces.
func column(a answer, heading string) string {
	var cells []string
	rows := must(csv.NewReader(strings.NewReader(strings.TrimPrefix(a.body, "\uFEFF"))).ReadAll())
	for i, name := range rows[0] {
		for _, row := range rows[1:] {
			if name == heading {
				cells = append(cells, row[i])
			}
		}
	}
	return strings.Join(cells, " ")
}

func TestADryRunForetellsWhatAnyProcessThenStores(t *testing.T) {
	d := newClaimsDesk(t)
	d.submit("", "id,price,bought\na-2,1,2026-01-01\nb-4,1,\n")
	rows := sheet + "a-1,€10.10,2026/3/4,4111,,red\n"
	before := d.stored()
	shown := decoded[actions.Batch](d.one.expect("POST /v1/batch?dry_run=true", rows, 200,
		`{"heading":"Bought","field":"facts.bought","first":["2026-03-04","2026/3/5","2026-03-06"]}`, `"field":"metadata.colour"`))
	if got := fmt.Sprint(shown.Queued, shown.Amended, shown.Blocked, shown.Existing, shown.Rejected, shown.ID); got != "4 1 1 1 2" {
		t.Errorf("queued, amended, blocked, existing and rejected are %s", got)
	}
	d.other.expect("POST /v1/batch?preview="+shown.Preview, strings.Replace(rows, "$7", "$70", 1), 409, "nothing was stored")
	if after := d.stored(); after != before {
		t.Fatalf("the store went from %s to %s", before, after)
	}

	done := d.submit("preview="+shown.Preview, rows)
	for i, row := range done.Rows {
		was := shown.Rows[i]
		if row.Existing != was.Existing || row.Amended != was.Amended || fmt.Sprint(row.Reasons) != fmt.Sprint(was.Reasons) ||
			was.Forecast != nil && fmt.Sprint(was.Forecast.Blocks, was.Forecast.Missing) != fmt.Sprint(row.Result.Reasons, row.Result.Missing) {
			t.Errorf("line %d was shown as %+v %+v, and became %+v %+v", row.Line, was, was.Forecast, row, row.Result)
		}
	}
	if again := d.submit("preview="+shown.Preview, rows); again.ID != done.ID || again.Queued != 0 {
		t.Errorf("confirming twice gave %+v", again)
	}
}

func TestAPreviewThatNoLongerHoldsStoresNothing(t *testing.T) {
	d := newClaimsDesk(t)
	for id, change := range map[string]func(id string){
		"taken":   func(id string) { d.submit("", "id,price,bought\n"+id+",2,2026-01-01\n") },
		"blocked": func(id string) { d.submit("", "id,price\n"+id+",2\n") },
		"version": func(string) { d.Load(byFacts+"goal: Another.\n", nil) },
	} {
		rows := "id,price,bought\n" + id + ",1,2026-01-01\nnew,1,2026-01-01\n"
		shown := decoded[actions.Batch](d.one.expect("POST /v1/batch?dry_run=true", rows, 200))
		change(id)
		// A process may take a moment to see another version.
		d.Until("the change shows", func() bool {
			return decoded[actions.Batch](d.other.expect("POST /v1/batch?dry_run=true", rows, 200)).Preview != shown.Preview
		})
		d.other.expect("POST /v1/batch?preview="+shown.Preview, rows, 409)
		d.one.expect("GET /v1/case?id=new", "", 404)
	}
}

func multipart(fields ...string) (form string) {
	for field := range slices.Chunk(fields, 2) {
		form += "--part\r\nContent-Disposition: form-data; name=" + field[0] + "\r\n\r\n" + field[1] + "\r\n"
	}
	return form + "--part--\r\n"
}

func valueIn(page answer, name string) string {
	return html.UnescapeString(regexp.MustCompile(`name="` + name + `" value="([^"]*)"`).FindStringSubmatch(page.body)[1])
}

func TestASheetIsPreviewedConfirmedAndCorrectedWithoutScripts(t *testing.T) {
	d := newClaimsDesk(t)
	const upload = "POST /upload?playbook=claims"
	confirm := func(page answer, encoding string) string {
		return d.other.expect(upload, multipart("preview", valueIn(page, "preview"), "encoding", encoding, "name", valueIn(page, "name"), "packed", valueIn(page, "packed")), 303).location
	}
	before := d.stored()
	d.one.expect(upload, multipart("encoding", ""), 422, "Choose a file")
	d.one.expect(upload, multipart("packed", "no file"), 400, "cut short")
	d.one.expect(upload, multipart("file; filename=notes.csv", "name,price\nkettle,1\n"), 422, "no header row", "Read it again")
	latin := strings.NewReplacer("€", "\x80").Replace(sheet)
	page := d.one.expect(upload, multipart("file; filename=march.csv", latin), 200, "not valid UTF-8")
	page = d.one.expect(upload, multipart("encoding", "windows-1252", "name", "march.csv", "packed", valueIn(page, "packed")), 200,
		"Store 5 cases", "Fact bought", "2026-03-04", "Metadata colour", "<b>Blocked:</b>", "Line 7")
	d.other.expect(upload, multipart("preview", valueIn(page, "preview"), "name", "march.csv", "packed", valueIn(page, "packed")), 409, "Nothing was stored", "not valid UTF-8")
	if after := d.stored(); after != before {
		t.Fatalf("the store went from %s to %s", before, after)
	}

	batch := confirm(page, "windows-1252")
	for _, id := range []string{"a-1", "a-2", "=b_3", "b-4", "c-5"} {
		d.Await(id)
	}
	d.one.expect("GET "+batch, "", 200, "4 of 5 finished", "1 row rejected", "Waiting for a person", "A corrected sheet")
	d.one.expect("GET /submit", "", 200, batch)
	page = d.one.expect(upload, multipart("file; filename=march.csv", strings.Replace(sheet, "€9,,", "€9,2026/3/8,", 1)), 200, "This corrects 1 blocked case", "Store 1 case")
	if again := confirm(page, ""); again != batch {
		t.Errorf("the corrected sheet is %s, and the first %s", again, batch)
	}
	d.Await("c-5")
	d.one.expect("GET "+batch, "", 200, "5 of 5 finished", "24.30", "7.00")
	d.one.expect("GET /batch?id="+strings.Repeat("0", 32), "", 404)
	d.one.expect("GET /batch?id=*", "", 404)
}

func TestABatchAddsUpTheVerdictsInForceAndForgetsTheErased(t *testing.T) {
	d := newClaimsDesk(t)
	id := d.submit("", sheet).ID
	want := func(p person, totals, ids string) {
		t.Helper()
		got := decoded[actions.BatchTotals](p.expect("GET /v1/batch?id="+id, "", 200))
		if text := fmt.Sprint(got.Cases, got.Replaced, got.Statuses, got.Outcomes); text != totals {
			t.Errorf("the totals are %s, want %s", text, totals)
		}
		if got := column(p.expect("GET /v1/batch/export?id="+id, "", 200), "id"); got != ids {
			t.Errorf("the download has %s, want %s", got, ids)
		}
	}
	want(d.one, "5 0 map[decided:4 needs_info:1] [{pay 4 [{amount $ 7} {amount € 15.3}]}]", "a-1 a-2 '=b_3 b-4 c-5")
	d.one.expect("POST /v1/case/correct?id=a-1", `{"outcome": "deny", "outputs": {"amount": 0}, "reason": "A fraud.", "by": "ana"}`, 200)
	heir := ledger.HearingID("a-1", 2)
	want(d.one, "5 1 map[decided:4 needs_info:1] [{pay 3 [{amount $ 7} {amount € 5.2}]} {deny 1 [{amount € 0}]}]", heir+" a-2 '=b_3 b-4 c-5")
	d.one.expect("POST /v1/erase", `{"id": "=b_3"}`, 200)
	// A process that starts now has only the store to go by.
	want(start(t, d.Bed, auth.OpenDoor()).visitor(t), "4 1 map[decided:3 needs_info:1] [{pay 2 [{amount € 5.2}]} {deny 1 [{amount € 0}]}]", heir+" a-2 b-4 c-5")
	if kept := fmt.Sprint(must(d.Bus.Batch(d.Ctx, id)), d.one.expect("GET /batch?id="+id, "", 200).body); strings.Contains(kept, "b_3") {
		t.Errorf("the erased case is still in %s", kept)
	}
}

func TestCasesAreFoundCountedAndExported(t *testing.T) {
	d := newClaimsDesk(t)
	id := d.submit("", sheet).ID
	d.submit("", "id,price,bought,card\na-10,10.1,2026-03-04,\n'; --%,1,2026-01-01,x' OR '1'='1\n")
	d.one.expect("POST /v1/case/amend?id=c-5", `{"facts": {"bought": "2026-02-02", "price": "€8"}}`, 200)
	d.Await("c-5")
	today := d.Await("a-1").At.Format("2006-01-02")
	for query, want := range map[string]int{
		"fact=price=10.10": 2, "fact=price=€10.10": 1, "fact=Bought=2026-03-04": 2, "fact=bought=2026/3/4": 1, "fact=channel=online": 6, "fact=channel=shop  FLOOR": 1,
		"fact=card=4111": 1, "fact=card=411": 0, "fact=card=x' OR '1'='1": 1, "fact=price=8": 1, "fact=price=9": 0, "fact=colour=red": 0,
		"part=A-1": 2, "part=_": 1, "part=%": 1, "part='; --": 1, "batch=" + id: 5, "outcome=pay": 7, "outcome=deny": 0,
	} {
		name, value, _ := strings.Cut(query, "=")
		value = url.QueryEscape(value)
		asked := strings.Replace(name, "part", "id_contains", 1) + "=" + value
		d.one.expect("GET /v1/cases?count=true&limit=1&"+asked, "", 200, fmt.Sprintf(`"total":%d}`, want))
		if got := column(d.one.expect("GET /v1/cases/export?"+asked, "", 200), "status"); got != strings.TrimSpace(strings.Repeat("decided ", want)) {
			t.Errorf("%s exports %q, want %d rows", query, got, want)
		}
		d.one.expect("GET /cases?"+strings.Replace(name, "part", "find", 1)+"="+value, "", 200, fmt.Sprintf("<b>%d case", want))
	}
	for query, want := range map[string]string{
		"find=a-1": "It is part of 2 ids", "find=a-1&part=1": "<b>2 cases", "find=colour%3Dred": "<b>1 case", "find=card+%3D+4222": "<b>1 case", "find=policy:3.2": "<b>7 cases",
		"to=" + today: ">a-1<", "from=2000-01-01&to=2000-01-01": "<b>0 cases", "rule=3": "<b>7 cases",
	} {
		d.one.expect("GET /cases?"+query, "", 200, want)
	}
	d.one.expect("GET /cases?fact=card&find=kept", "", 422, "name=value", `value="card"`, `value="kept"`)
	d.one.expect("GET /cases?from=2026-02-02&to=2026-02-01", "", 422, "ends before it begins", `value="2026-02-02"`)
	d.one.expect("GET /cases?from=yesterday", "", 422, "2026-03-04")
	if got := column(d.one.expect("GET /cases/export?find=b_", "", 200), "id"); got != "'=b_3" {
		t.Errorf("the export has %s", got)
	}
}

func TestFactsAreSearchedOnlyWhereHearingsMayBeRead(t *testing.T) {
	d := newClaimsDesk(t)
	d.submit("", sheet)
	p := start(t, d.Bed, auth.NewDoor(must(auth.Parse("shop:submitter + viewer playbook=absent:"+secretOf("shop"))), nil)).holder(t, "shop")
	p.expect("GET /v1/cases?count=true", "", 200, `"total":5`)
	p.expect("GET /v1/cases?count=true&fact=card=4111", "", 200, `"cases":[]`, `"total":0`)
	if got := column(p.expect("GET /v1/cases/export?fact=card=4111", "", 200), "id"); got != "" {
		t.Errorf("a masked fact found %s", got)
	}
	p.expect("POST /v1/case/amend?id=c-5", `{"facts": {"card": "4999"}}`, 200)
	d.Await("c-5")
	if shown := p.expect("POST /v1/batch?dry_run=true", "id,price,bought,card\nc-5,1,2026-01-01,\n", 200, `"amended":true`); strings.Contains(shown.body, "4999") {
		t.Errorf("a dry run shows a stored fact: %s", shown.body)
	}
}

func TestAPlaybooksPageCountsItsRulesAndTriesACase(t *testing.T) {
	d := newClaimsDesk(t)
	d.submit("", sheet+"s-7,5,2026/3/7,,shop,\nheld,2000,2026/3/7,,,\n")
	d.one.expect("GET /playbook", "", 200, "5 verdicts in force", ">4 cases</a> <small>80%", ">1 case</a> <small>20%", "Damage from a fall", "Finding fell", `href="#clause-2"`)
	before, calls := d.stored(), len(d.Calls())
	for form, want := range map[string][]string{
		"facts.price=12.5":                    {"The rules give", "Rule 3</a>: It failed", "12.5", "would also need bought"},
		"facts.price=2000&findings.fell=true": {"Rule 1</a>: It fell", "had fell been"},
		"facts.price=2000":                    {"would be held", "Did it fall?"},
		"facts.price=-1":                      {"would be blocked", "A price is above 0"},
		"facts.channel=online":                {"would be blocked", "the verdict turns on it"},
	} {
		d.one.expect("POST /playbook", form, 200, want...)
	}
	d.one.expect("POST /playbook", "facts.price=lots&facts.card=%3Cb%3E", 422, `aria-invalid="true"`, `value="lots"`, `value="&lt;b&gt;"`)
	d.one.expect("POST /playbook", "findings.fell=maybe", 422, `aria-invalid="true"`)
	if d.stored() != before || len(d.Calls()) != calls {
		t.Error("a trial stored something, or asked a model")
	}

	old := "/playbook?playbook=claims&version=" + d.Book.Version()
	d.one.expect("GET /case?id=a-1", "", 200, html.EscapeString(old)+"#rule-3")
	d.Load(byFacts+"goal: Another.\n", nil)
	later := start(t, d.Bed, auth.NewDoor(must(auth.Parse("vi:viewer:"+secretOf("vi"))), nil)).holder(t, "vi")
	later.expect("GET /playbook", "", 200, "0 verdicts in force", "Other versions have 5 more")
	later.expect("GET "+old, "", 200, "which new cases do not get", ">4 cases</a>")
	later.expect("GET /playbook?version=0", "", 404)
	page := later.expect("GET /case?id=held", "", 200, "Leads to deny").body
	if asked := strings.Index(page, "Did it fall?"); asked < 0 || asked > strings.Index(page, "Why it is held") {
		t.Error("a viewer is not shown the open question first")
	}
}
