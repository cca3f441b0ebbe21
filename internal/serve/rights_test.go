package serve_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

// Who may use a route.
const (
	everyone   = "viewer submitter reviewer admin"
	viewers    = "viewer reviewer admin"
	submitters = "submitter reviewer admin"
	reviewers  = "reviewer admin"
	admins     = "admin"
)

// route is one request. $ID, $BOOK and $CASE, which is the query that names both, stand for the case that it is tried on, and $BATCH for a batch of it.
type route struct {
	pattern, query, body string
	who                  string
	// whole is set where a right that is limited to teams is refused.
	whole bool
	// absent is set where the request names a sample that is not there.
	absent bool
}

const (
	newCase    = `{"id": "$ID", "playbook": "$BOOK", "facts": {"order_id": "B-8", "amount": 1}}`
	uploadForm = "--part\r\nContent-Disposition: form-data; name=file; filename=cases.jsonl\r\n\r\n" + newCase + "\r\n--part--\r\n"
)

// routes has every route of the API and every page of the console. Add a new one here.
var routes = []route{
	{pattern: "GET /v1/case", query: "$CASE", who: everyone},
	{pattern: "GET /v1/case", query: "id=$ID&wait=1", who: everyone},
	{pattern: "GET /v1/case/transcript", query: "$CASE", who: viewers},
	{pattern: "GET /v1/case/file", query: "$CASE&exhibit=receipt", who: viewers},
	{pattern: "GET /v1/cases", who: everyone},
	{pattern: "GET /v1/cases", query: "id=$ID&playbook=$BOOK&children=true", who: everyone},
	{pattern: "GET /v1/cases", query: "team=senior&children=true&limit=500", who: everyone},
	{pattern: "GET /v1/cases", query: "fact=order_id=A-7&count=true", who: viewers},
	{pattern: "GET /v1/cases", query: "id_contains=decided&count=true", who: everyone},
	{pattern: "GET /v1/cases/export", query: "status=decided", who: everyone},
	{pattern: "GET /v1/cases/export", query: "fact=amount=900", who: viewers},
	{pattern: "GET /v1/batch", query: "id=$BATCH", who: everyone, whole: true},
	{pattern: "GET /v1/batch/export", query: "id=$BATCH", who: everyone, whole: true},
	{pattern: "POST /v1/batch", query: "dry_run=true", body: newCase, who: submitters},
	{pattern: "GET /v1/events", who: everyone},
	{pattern: "GET /v1/playbooks", who: everyone},
	{pattern: "GET /v1/tool", query: "playbook=$BOOK", who: everyone},
	{pattern: "POST /v1/cases", body: newCase, who: submitters, whole: true},
	{pattern: "POST /v1/decide", query: "wait=0", body: newCase, who: submitters, whole: true},
	{pattern: "POST /v1/batch", body: newCase, who: submitters},
	{pattern: "POST /v1/case/claim", query: "$CASE", body: `{"take_over": true}`, who: reviewers},
	{pattern: "POST /v1/case/release", query: "$CASE", who: reviewers},
	{pattern: "POST /v1/case/amend", query: "$CASE", body: `{"facts": {"order_id": "B-8"}}`, who: submitters},
	{pattern: "POST /v1/case/review", query: "$CASE", body: `{"action": "uphold", "reason": "Sound."}`, who: reviewers},
	{pattern: "POST /v1/case/appeal", query: "$CASE", body: `{"reason": "Unfair."}`, who: submitters},
	{pattern: "POST /v1/case/correct", query: "$CASE", body: `{"reason": "Wrong.", "outcome": "deny", "decision": "No."}`, who: reviewers},
	{pattern: "POST /v1/case/retry", query: "$CASE", who: reviewers},
	{pattern: "POST /v1/case/cancel", query: "$CASE", who: reviewers},
	{pattern: "POST /v1/erase", body: `{"id": "$ID", "playbook": "$BOOK", "dry_run": true}`, who: admins, whole: true},
	{pattern: "POST /v1/erase", body: `{"id": "$ID", "dry_run": true}`, who: admins, whole: true},
	{pattern: "GET /v1/audit", who: viewers},
	{pattern: "GET /v1/audit", query: "playbook=$BOOK", who: viewers},
	{pattern: "GET /v1/audit/labels", who: viewers},
	{pattern: "POST /v1/audit/next", query: "playbook=$BOOK", who: reviewers},
	{pattern: "GET /v1/audit/file", query: "sample=$ID&exhibit=receipt", who: reviewers, absent: true},
	{pattern: "POST /v1/audit/answer", query: "sample=$ID", body: `{"outcome": "deny"}`, who: reviewers, absent: true},
	{pattern: "POST /v1/audit/resume", body: `{"playbook": "$BOOK", "route": "ensemble", "reason": "Fixed."}`, who: admins, whole: true},
	{pattern: "GET /v1/case/retention", query: "$CASE", who: viewers},
	{pattern: "GET /v1/legal-holds", who: viewers},
	{pattern: "POST /v1/case/place-legal-hold", query: "$CASE", body: `{"reason": "A claim."}`, who: reviewers},
	{pattern: "POST /v1/case/lift-legal-hold", query: "$CASE", body: `{"reason": "Settled."}`, who: admins},

	{pattern: "GET /audit", who: viewers},
	{pattern: "POST /audit", query: "playbook=$BOOK", who: reviewers},
	{pattern: "POST /audit", body: "do=resume&playbook=$BOOK&route=ensemble&reason=Fixed", who: admins, whole: true},
	{pattern: "GET /sample", query: "id=$ID", who: viewers, absent: true},
	{pattern: "POST /sample", query: "id=$ID", body: "action=outcome:deny", who: reviewers, absent: true},
	{pattern: "GET /labels", who: viewers},
	{pattern: "GET /retention", who: viewers},
	{pattern: "GET /retention", query: "$CASE", who: viewers},
	{pattern: "POST /retention", query: "$CASE", body: "do=place&reason=Claim", who: reviewers},
	{pattern: "POST /retention", query: "$CASE", body: "do=lift&reason=Settled", who: admins},
	{pattern: "GET /{$}", who: viewers},
	{pattern: "GET /{$}", query: "playbook=$BOOK", who: viewers},
	{pattern: "GET /review", who: viewers},
	{pattern: "GET /cases", who: viewers},
	{pattern: "GET /cases", query: "find=$ID", who: viewers},
	{pattern: "GET /case", query: "$CASE", who: viewers},
	{pattern: "GET /case/file", query: "$CASE&exhibit=receipt", who: viewers},
	{pattern: "GET /cases", query: "fact=order_id=A-7&find=decided", who: viewers},
	{pattern: "GET /cases/export", query: "status=decided", who: viewers},
	{pattern: "GET /batch", query: "id=$BATCH", who: viewers, whole: true},
	{pattern: "GET /batch/export", query: "id=$BATCH", who: viewers, whole: true},
	{pattern: "GET /playbook", query: "playbook=$BOOK", who: viewers},
	{pattern: "POST /playbook", body: "facts.amount=1", who: viewers},
	{pattern: "GET /submit", query: "playbook=$BOOK", who: reviewers},
	{pattern: "POST /submit", query: "playbook=$BOOK", body: "id=$ID&fact.order_id=B-8&fact.amount=1", who: reviewers, whole: true},
	{pattern: "POST /upload", body: uploadForm, who: reviewers},
	{pattern: "POST /review", query: "playbook=$BOOK&team=senior", who: reviewers},
	{pattern: "POST /case", query: "$CASE", body: "do=take", who: reviewers},
	{pattern: "POST /case", query: "$CASE", body: "do=renew", who: reviewers},
	{pattern: "POST /case", query: "$CASE", body: "do=release", who: reviewers},
	{pattern: "POST /case", query: "$CASE", body: "do=review&action=uphold&reason=Sound", who: reviewers},
	{pattern: "POST /case", query: "$CASE", body: "do=amend&facts.order_id=B-8", who: reviewers},
	{pattern: "POST /case", query: "$CASE", body: "do=retry", who: reviewers},
	{pattern: "GET /appeal", query: "$CASE", who: reviewers},
	{pattern: "POST /appeal", query: "$CASE", body: "reason=Unfair", who: reviewers},
	{pattern: "GET /correct", query: "$CASE", who: reviewers},
	{pattern: "POST /correct", query: "$CASE", body: "reason=Wrong&outcome=deny&decision=No", who: reviewers},
	{pattern: "POST /case", query: "$CASE", body: "do=cancel&why=No", who: reviewers},
}

func (r route) on(ref ledger.Ref) (request, body string) {
	fill := strings.NewReplacer("$ID", ref.ID, "$BOOK", ref.Playbook, "$BATCH", bus.BatchID([]string{ref.Root().Key()}),
		"$CASE", url.Values{"id": {ref.ID}, "playbook": {ref.Playbook}, "namespace": {ref.Namespace}}.Encode())
	return strings.TrimSuffix(r.pattern, "{$}") + "?" + fill.Replace(r.query), fill.Replace(r.body)
}

// limits are tried with each right. Whatever is outside them has "other" in its id or its playbook's name.
var limits = map[string]string{"all": "", "book": "playbook=kettle", "team": "playbook=kettle playbook=absent team=desk", "desk": "team=desk"}

const teamed = `question: Must the shop replace the kettle?
outcomes: [deny, replace]
policy: [policy.md]
prefilter: {enabled: false}
protocol: ensemble
ensemble: {protocol: direct, size: 2}
gate: {hard: {order_id: {type: string}, amount: {type: money}}}
`

type office struct {
	*testbed.Bed
	process
	people map[string]person
}

func newOffice(t *testing.T) office {
	t.Parallel()
	o := office{people: map[string]person{}, Bed: testbed.New(t, testbed.Options{
		Playbook: "name: kettle\n" + teamed + `team: 'amount > 500 ? "senior" : "desk"'`,
		Script: func(call *sim.Call) {
			if strings.Contains(call.Prompt, "doubtful") && call.Answer["citations"] != nil {
				call.Answer["citations"] = []any{}
			}
		},
	})}
	tokens := map[string]string{"mixed": "viewer + reviewer team=desk"}
	for right := range strings.FieldsSeq(everyone) {
		for name, limit := range limits {
			tokens[right+"-"+name] = right + " " + limit
		}
	}
	var text string
	for name, rights := range tokens {
		text += name + ":" + rights + ":" + secretOf(name) + "\n"
	}
	o.process = start(t, o.Bed, auth.NewDoor(must(auth.Parse(text)), nil))
	for name := range tokens {
		o.people[name] = o.holder(t, name)
	}
	return o
}

// file stores a held, a blocked and a decided case, and returns them and a child of the first.
func (o office) file(t *testing.T, prefix string, amount any) (refs []ledger.Ref) {
	for _, status := range []ledger.Status{ledger.NeedsReview, ledger.NeedsInfo, ledger.Decided} {
		c := testbed.Kettle(prefix + "-" + string(status))
		c.Playbook, c.Facts["amount"] = o.Book.Name, amount
		c.Evidence = append(c.Evidence, ledger.Attach("receipt", "receipt.txt", []byte("Paid for "+c.ID)))
		switch status {
		case ledger.NeedsInfo:
			delete(c.Facts, "order_id")
		case ledger.NeedsReview:
			c.Evidence = append(c.Evidence, ledger.Evidence{ID: "note", Text: "A doubtful story."})
		}
		if result := o.Decide(c); result.Status != status {
			t.Fatalf("%s is %s: %v", c.ID, result.Status, result.Reasons)
		}
		refs = append(refs, ledger.Ref{Namespace: ledger.Live, Playbook: c.Playbook, ID: c.ID})
		must(o.Bus.PutBatch(o.Ctx, bus.Batch{Playbooks: []string{c.Playbook}, Keys: []string{refs[len(refs)-1].Key()}}))
	}
	return append(refs, refs[0].In(o.Ledger(refs[0].ID).Children[0].Namespace))
}

func TestTheTableHasEveryRoute(t *testing.T) {
	o := newOffice(t)
	var document struct{ Paths map[string]map[string]any }
	if err := json.Unmarshal([]byte(o.visitor(t).expect("GET /openapi.json", "", 200).body), &document); err != nil {
		t.Fatal(err)
	}
	served := slices.Clone(o.pages)
	for path, methods := range document.Paths {
		for method := range methods {
			served = append(served, strings.ToUpper(method)+" "+path)
		}
	}
	for _, pattern := range served {
		if !slices.ContainsFunc(routes, func(r route) bool { return r.pattern == pattern }) {
			t.Errorf("%s is not in the table of routes in rights_test.go: add it, with who may use it", pattern)
		}
	}
}

func TestEveryRouteNeedsItsRight(t *testing.T) {
	o := newOffice(t)
	own := o.file(t, "own", 20)[0]
	stranger := o.holder(t, "stranger")
	for _, r := range routes {
		request, body := r.on(own)
		turnedAway := func(a answer) bool {
			return a.status == 401 || a.status == 403 || strings.HasPrefix(a.location, "/sign-in")
		}
		if a := stranger.send(request, body); !turnedAway(a) {
			t.Errorf("a stranger: %s gave %d", request, a.status)
		}
		for right := range strings.FieldsSeq(everyone) {
			for name, limit := range limits {
				allowed := slices.Contains(strings.Fields(r.who), right) && (!r.whole || !strings.Contains(limit, "team="))
				if a := o.people[right+"-"+name].send(request, body); turnedAway(a) == allowed || a.status == 404 && !r.absent || a.status >= 500 {
					t.Errorf("%s %s: %s gave %d: %.100q", right, limit, request, a.status, a.body)
				}
			}
		}
	}
	o.visitor(t).expect("GET /metrics", "", 401)
	o.people["admin-book"].expect("GET /metrics", "", 401)
	o.people["viewer-all"].expect("GET /metrics", "", 200)
}

var age = regexp.MustCompile(`(under )?\d+ min\b`)

// The same requests are made before and after the others' cases and playbook exist, and must get the same answers.
func TestALimitedRightCannotTellThatOtherCasesExist(t *testing.T) {
	o := newOffice(t)
	o.file(t, "own", 20)
	const audited = "\naudit: {sample: 1, pause_above: 0.5}\n"
	o.Load("name: kettle\n"+teamed+`team: 'amount > 500 ? "senior" : "desk"'`+audited, nil)
	// The others' verdict has an audit that finds it wrong, and their held case a legal hold.
	busy := func(refs []ledger.Ref) []ledger.Ref {
		admin, book := o.people["admin-all"], "?playbook="+refs[0].Playbook
		var reply struct{ Next struct{ Sample string } }
		o.Until("the verdict is sampled", func() bool {
			return json.Unmarshal([]byte(admin.expect("POST /v1/audit/next"+book, "", 200).body), &reply) == nil && reply.Next.Sample != ""
		})
		admin.expect("POST /v1/audit/answer"+book+"&sample="+reply.Next.Sample, `{"outcome": "replace"}`, 200, `"wrong":true`)
		admin.expect("POST /v1/case/place-legal-hold"+book+"&id="+refs[0].ID, `{"reason": "A claim."}`, 200)
		return refs
	}
	named := func(book, prefix string) (refs []ledger.Ref) {
		for _, status := range []string{"needs_review", "needs_info", "decided"} {
			refs = append(refs, ledger.Ref{Namespace: ledger.Live, Playbook: book, ID: prefix + "-" + status})
		}
		return append(refs, refs[0].In(ledger.Live+"/run-1"))
	}
	survey := func(limit string, refs []ledger.Ref) map[string]answer {
		answers := map[string]answer{}
		for right := range strings.FieldsSeq(everyone) {
			for _, r := range routes {
				for _, ref := range refs {
					request, body := r.on(ref)
					key := fmt.Sprint(right, " ", limits[limit], ": ", request, " ", body)
					if _, asked := answers[key]; !asked {
						a := o.people[right+"-"+limit].send(request, body)
						a.body = age.ReplaceAllString(a.body, "a while")
						answers[key] = a
					}
				}
			}
		}
		return answers
	}
	compare := func(hidden []ledger.Ref, add func() []ledger.Ref, limited ...string) {
		before := map[string]map[string]answer{}
		for _, limit := range limited {
			before[limit] = survey(limit, hidden)
		}
		if added := add(); !slices.Equal(added, hidden) {
			t.Fatalf("the cases are %v, not %v", added, hidden)
		}
		heads := func() (hashes []string) {
			for _, ref := range hidden {
				hashes = append(hashes, must(o.Bus.Head(o.Ctx, ref.Key())).Hash+must(o.Bus.Claim(o.Ctx, ref.Key())).By)
			}
			return hashes
		}
		untouched := heads()
		for _, limit := range limited {
			after := survey(limit, hidden)
			for _, key := range slices.Sorted(maps.Keys(after)) {
				if was, is := before[limit][key], after[key]; was != is {
					t.Errorf("%s gave %d and then %d: %s", key, was.status, is.status, firstDifference(was.location+was.body, is.location+is.body))
				}
			}
		}
		if !slices.Equal(heads(), untouched) {
			t.Error("a limited right changed another's case")
		}
	}
	compare(named("kettle", "other"), func() []ledger.Ref { return busy(o.file(t, "other", 900)) }, "team", "desk")
	compare(named("other", "far"), func() []ledger.Ref {
		o.Load("name: other\n"+teamed+audited, nil)
		return busy(o.file(t, "far", 20))
	}, "book", "desk")
}

func firstDifference(was, is string) string {
	i := 0
	for i < min(len(was), len(is)) && was[i] == is[i] {
		i++
	}
	i = max(0, i-60)
	return fmt.Sprintf("%.200q became %.200q", was[i:], is[i:])
}

// heard returns the cases that a replay tells of, up to the one named last, and the id of the event before that one's.
func (p person) heard(after string) (cases, place string) {
	response := p.open("GET /v1/events?after="+after, "")
	defer func() { _ = response.Body.Close() }()
	var ids, places []string
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		var body ledger.Result
		switch key, value, _ := strings.Cut(lines.Text(), ": "); {
		case key == "id":
			places = append(places, value)
		case key != "data" || json.Unmarshal([]byte(value), &body) != nil:
		case body.Status == ledger.Rejected:
			ids = append(ids, "rejected")
		case body.ID != "last":
			ids = append(ids, body.ID)
		default:
			return strings.Join(slices.Compact(slices.Sorted(slices.Values(ids))), " "), places[len(places)-2]
		}
	}
	p.t.Fatalf("the stream ended early, with status %d", response.StatusCode)
	return "", ""
}

func TestACaseIsItsPresentTeamsAlone(t *testing.T) {
	o := newOffice(t)
	desk, mixed, admin := o.people["reviewer-desk"], o.people["mixed"], o.people["admin-all"]
	moved := o.file(t, "own", 20)
	o.Decide(ledger.Case{ID: "teamless", Facts: map[string]any{"amount": "a lot"}})
	admin.expect("POST /v1/cases", `{"id": "own-decided", "metadata": {"of": "another team"}}`, 409)
	desk.expect("GET /v1/case?id=teamless", "", 404)
	o.people["viewer-book"].expect("GET /v1/case?id=teamless", "", 200)

	// The children of the first hearing move with their parent.
	child := "GET /v1/case?id=own-needs_review&namespace=" + moved[3].Namespace
	desk.expect(child, "", 200)
	desk.expect("GET /v1/cases?children=true&id=own-needs_review", "", 200, moved[3].Namespace)
	desk.expect("POST /v1/case/review?id=own-needs_review", `{"action": "ask", "reason": "Unclear.", "missing": ["amount"]}`, 200)
	desk.expect("POST /v1/case/amend?id=own-needs_review", `{"facts": {"amount": 900}}`, 200, `"team":"senior"`)
	o.Await("own-needs_review")
	desk.expect(child, "", 404)
	desk.expect("GET /v1/cases?children=true&id=own-needs_review", "", 200, `"cases":[]`)
	admin.expect("GET /v1/cases?children=true&team=senior", "", 200, `"`+moved[3].Namespace+`"`)
	admin.expect("GET /review?team=senior", "", 200, "own-needs_review")
	admin.expect("GET /review?team=desk", "", 200, "No case is held")

	// Someone who views all and reviews for one team is told what they lack, and offered no form.
	mixed.expect("POST /v1/case/claim?id=own-needs_review", "", 403, "needs the reviewer right")
	if page := mixed.expect("GET /case?id=own-needs_review", "", 200, "Why it is held").body; strings.Count(page, "<form") != 1 {
		t.Error("a viewer's page has a form other than signing out")
	}
	mixed.expect("GET /case?id=own-needs_info", "", 200, `id="amend"`)
	mixed.expect("POST /review", "", 303, "/review")

	book := o.Book
	o.Load("name: other\n"+teamed, nil)
	o.Decide(ledger.Case{ID: "far", Playbook: "other"})
	o.Book = book
	o.Events()
	o.Decide(ledger.Case{ID: "last", Playbook: "kettle", Facts: map[string]any{"amount": 1}})
	for name, want := range map[string]string{
		"viewer-all":     "far own-decided own-needs_info own-needs_review rejected teamless",
		"submitter-book": "own-decided own-needs_info own-needs_review rejected teamless",
		"admin-team":     "own-decided own-needs_info",
	} {
		got, place := o.people[name].heard("0")
		if rest, _ := o.people[name].heard(place); got != want || rest != "" {
			t.Errorf("%s heard of %s and then of %q, want %s", name, got, rest, want)
		}
		if _, err := strconv.Atoi(place); (err == nil) != (name == "viewer-all") {
			t.Errorf("%s got the event id %s", name, place)
		}
	}
	desk.expect("GET /v1/events?after=1", "", 409, "start again from 0")
}

func TestAChainIsItsLatestCasesTeamsAlone(t *testing.T) {
	o := newOffice(t)
	desk, admin := o.people["reviewer-desk"], o.people["admin-all"]
	o.file(t, "own", 20)
	admin.expect("POST /v1/case/correct?id=own-decided", `{"outcome": "replace", "reason": "Wrong.", "decision": "Yes."}`, 200)
	supersede := func(id string) {
		heir := testbed.Kettle(id)
		heir.Supersedes, heir.Facts["amount"] = "own-decided~2", 900
		o.Decide(heir)
	}
	wantWithDesk := func(with bool) {
		t.Helper()
		for _, id := range []string{"own-decided", "own-decided~2"} {
			desk.expect("GET /v1/case?id="+id, "", map[bool]int{true: 200, false: 404}[with])
		}
		for _, page := range []string{"/v1/cases?children=true", "/v1/cases/export", "/cases"} {
			if body := desk.expect("GET "+page, "", 200).body; strings.Contains(body, "own-decided") != with || !with && strings.Contains(body, "heir") {
				t.Errorf("%s gave %.2000s", page, body)
			}
		}
		if body := admin.expect("GET /v1/cases?team=senior", "", 200).body; strings.Contains(body, `"id":"own-decided"`) == with {
			t.Errorf("the senior team has %.2000s", body)
		}
	}
	supersede("heir-1")
	wantWithDesk(false)
	admin.expect("POST /v1/case/cancel?id=heir-1", "", 200)
	wantWithDesk(true)
	supersede("heir-2")
	wantWithDesk(false)
	desk.expect("GET /v1/case?id=heir-1", "", 404)

	// A process that reads the log afresh, in another order, finds the same.
	fresh := start(t, o.Bed, auth.NewDoor(must(auth.Parse("desk:viewer team=desk:"+secretOf("desk"))), nil))
	fresh.holder(t, "desk").expect("GET /v1/cases?count=true", "", 200, `"total":2`)

	admin.expect("POST /v1/erase", `{"id": "heir-2"}`, 200)
	wantWithDesk(true)
}
