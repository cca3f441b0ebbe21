package console

import (
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// reader is a browser with no scripts. The tests in browser/ drive a real one.
type reader struct {
	t       *testing.T
	console *Console
	header  http.Header
}

func newReader(t *testing.T, bed *testbed.Bed, tokens auth.Tokens) *reader {
	c := actions.New(bed.Ctx, bed.Bus, actions.Options{ClaimFor: time.Hour})
	t.Cleanup(c.Close)
	door := auth.NewDoor(tokens, nil)
	if !door.HasTokens() {
		door = auth.OpenDoor()
	}
	return &reader{t, New(c, door), http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}}
}

// ask posts the form if there is one, and checks the status and the text of the answer.
func (r *reader) ask(address, form string, status int, holds ...string) *httptest.ResponseRecorder {
	r.t.Helper()
	request := httptest.NewRequestWithContext(r.t.Context(), map[bool]string{true: "GET", false: "POST"}[form == ""], address, strings.NewReader(form))
	request.Header = r.header
	answer := httptest.NewRecorder()
	r.console.ServeHTTP(answer, request)
	if answer.Code != status || answer.Header().Get("Content-Security-Policy") != policy {
		r.t.Fatalf("%s gave %d, want %d: %s", address, answer.Code, status, answer.Body)
	}
	for _, text := range holds {
		if !strings.Contains(answer.Body.String(), text) {
			r.t.Errorf("%s lacks %q", address, text)
		}
	}
	if cookie, _, _ := strings.Cut(answer.Header().Get("Set-Cookie"), ";"); cookie != "" {
		r.header.Set("Cookie", cookie)
	}
	return answer
}

var (
	citationLink = regexp.MustCompile(`href="#(cite-\w+)"`)
	childLink    = regexp.MustCompile(`href="(/case\?[^"]*namespace=[^"]*)"`)
)

func TestEveryProtocolHasAPageWhoseCitationsLeadSomewhere(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t, testbed.Options{})
	shows := map[string][]string{
		"debate": {"Blue adopts it", "<ins>", "statements reversed"}, "crossfire": {"Red opens", "Blue replies"},
		"review": {"The producer", "The arbiter"}, "committee": {"The skeptic rebuts", "of 100"}, "direct": {"answers directly"},
		"vote": {"Ballot 5", "5 of 5 answers agree"}, "selfcheck": {"reviews its answer"}, "react": {"chooses look-ups", "tool:1", "signed for"}, "panel": {"Panel reviewer 5"},
		"ensemble": {"run-3"}, "split": {"part-2", "Was it dropped?"}, "pipeline": {"Opens second"},
	}
	carrier := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "It was signed for.") }))
	t.Cleanup(carrier.Close)
	settings := map[string]string{
		"react":    "tools: {parcel: {description: Tracking, args: {number: {type: string}}, http: {url: '" + carrier.URL + "/?n={number}'}}}\n",
		"split":    "split: {questions: ['When did it fail?', 'Was it dropped?'], protocol: direct}\n",
		"ensemble": "ensemble: {protocol: direct}\n",
		"pipeline": "stages: {first: {protocol: direct}, second: {protocol: committee, reads: [first.decision]}}\n",
	}
	for _, protocol := range playbook.Protocols() {
		bed.Load(strings.Replace(testbed.Playbook, "kettle", protocol, 1)+"protocol: "+protocol+"\n"+settings[protocol], nil)
		bed.Decide(testbed.Kettle(".."))
		r := newReader(t, bed, auth.Tokens{})
		page := r.ask("/case?id=..&playbook="+protocol, "", 200, append(shows[protocol], `<mark`)...).Body.String()
		for _, link := range citationLink.FindAllStringSubmatch(page, -1) {
			if !strings.Contains(page, `id="`+link[1]+`"`) {
				t.Errorf("%s: %s leads nowhere", protocol, link[1])
			}
		}
		children := childLink.FindAllStringSubmatch(page, -1)
		if want := len(bed.Ledger("..").Children); len(children) != want {
			t.Errorf("%s links to %d children of %d", protocol, len(children), want)
		}
		for _, link := range children {
			r.ask(html.UnescapeString(link[1]), "", 200, "its parent case", "Verdict")
		}
	}
}

func TestEveryKindOfTurnHasAPlaceInThePage(t *testing.T) {
	text, _ := files.ReadFile("pages/parts/turn.html")
	for kind := range reflect.TypeFor[ledger.Turn]().Fields() {
		// The methods of turn show the first two, and only the log of a route has a count.
		if kind.Name != "Lookups" && kind.Name != "Cues" && kind.Name != "Count" && !strings.Contains(string(text), ".Turn."+kind.Name) {
			t.Errorf("turn.html does not show a turn's %s", kind.Name)
		}
	}
}

func doubting(call *sim.Call) {
	if scores, ok := call.Answer["scores"].(map[string]any); ok {
		scores["facts"] = map[string]any{"score": 1, "reason": "Unproven."}
	}
}

func TestReviewingHeldChildrenCarriesTheirParentOn(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t, testbed.Options{Playbook: testbed.Playbook + "protocol: ensemble\n", Script: doubting})
	bed.Decide(testbed.Kettle("a"))
	r := newReader(t, bed, auth.Tokens{})
	r.ask("/review", "", 200, "id=a")
	seen := regexp.MustCompile(`name="seen" value="(\d+)"`)
	for _, link := range childLink.FindAllStringSubmatch(r.ask("/case?id=a", "", 200, "Why it is held").Body.String(), -1) {
		address := html.UnescapeString(link[1])
		version := seen.FindStringSubmatch(r.ask(address, "", 200, "Your review").Body.String())[1]
		r.ask(address, "do=review&action=override&outcome=replace&reason=Proven&by=ana&seen="+version, 303)
	}
	bed.Until("the parent is decided", func() bool { return bed.Ledger("a").Status == ledger.Decided })
	r.ask("/case?id=a", "", 200, "3 of 3 answers agree")
}

func TestAStaleFormStoresNothingAndAPollIsCheap(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t, testbed.Options{Script: doubting})
	bed.Decide(testbed.Kettle("a"))
	r := newReader(t, bed, auth.Tokens{})
	const address = "/case?id=a"
	held := len(bed.Records("a")) - 1
	r.ask(address, "do=review&action=uphold&reason=Typed+with+care&by=ana&seen="+strconv.Itoa(held-1), 409, "has moved on", "Typed with care")
	tag := regexp.MustCompile(`data-tag="([^"]+)"`).FindStringSubmatch(r.ask(address, "", 200, "Why it is held").Body.String())[1]
	r.header.Set("If-None-Match", html.UnescapeString(tag))
	r.ask(address, "", 304)
	r.ask(address, "do=claim", 303)
	r.ask(address, "", 200, "Yours until")
	r.ask("/case?id=b", "", 404, "no such case")
	r.ask("/cases?cursor=x", "", 422)
	r.ask("/submit", "id="+strings.Repeat("x", maxFormBytes), 400, "512 KiB")
}

func TestAClaimGoesThroughOnceANameIsGiven(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t, testbed.Options{Script: doubting})
	bed.Decide(testbed.Kettle("a"))
	for _, address := range []string{"/review", "/case?id=a"} {
		r := newReader(t, bed, auth.Tokens{})
		signIn := r.ask(address, "do=claim", 303).Header().Get("Location")
		r.ask(signIn, "", 200, `name="do" value="claim"`)
		const form = "by=ana&do=claim"
		r.ask(r.ask(signIn, form, 307).Header().Get("Location"), form, 303)
		r.ask("/case?id=a", "", 200, "Yours until")
		r.ask("/case?id=a", "do=release", 303)
	}
}

func TestOnlyAReviewersTokenSignsIn(t *testing.T) {
	t.Parallel()
	const reviewer, submitter = "reviewer-0123456789abcdef", "submitter-0123456789abcdef"
	tokens, _ := auth.Parse("ana:reviewer:" + reviewer + ",shop:submitter:" + submitter)
	r := newReader(t, testbed.New(t, testbed.Options{Workers: -1}), tokens)
	r.header.Set("Cookie", nameCookie+"=ana")
	for address, form := range map[string]string{"/": "", "/review": "a=1", "/cases": "", "/case?id=a": "do=cancel&by=ana", "/submit": "id=a", "/upload": "a=1"} {
		if to := r.ask(address, form, 303).Header().Get("Location"); !strings.HasPrefix(to, "/sign-in") {
			t.Errorf("%s led to %s", address, to)
		}
	}
	r.ask("/sign-in", "token="+submitter, 403, "can only submit")
	for next, want := range map[string]string{"/case?id=a": "/case?id=a", "//other.example": "/", `/\other.example`: "/", "https://other.example": "/"} {
		answer := r.ask("/sign-in?next="+url.QueryEscape(next), "token="+reviewer, 303)
		if to, cookie := answer.Header().Get("Location"), answer.Header().Get("Set-Cookie"); to != want || strings.Contains(cookie, reviewer) || !strings.Contains(cookie, "HttpOnly") {
			t.Errorf("%s led to %s with %s", next, to, cookie)
		}
	}
	r.ask("/", "", 200, "<bdi>ana</bdi>")

	if page := r.ask("/case?id=a", "as=ben&do=cancel&why=Private", 403, "another name").Body.String(); strings.Contains(page, "Private") {
		t.Error("ana is shown what ben typed")
	}
	session := r.header.Get("Cookie")
	r.ask("/sign-out", "a=1", 303)
	r.header.Set("Cookie", session)
	r.ask("/", "", 303)
	r.ask("/case?id=a", "as=ana&do=review&reason=Typed+with+care", 403, "session has ended", "Typed with care", `action="/sign-in?next=%2Fcase`)
	r.ask("/sign-in", "token="+reviewer, 303)
	r.ask("/", "", 200)
}
