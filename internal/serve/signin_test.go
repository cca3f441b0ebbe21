package serve_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/rs/zerolog"
	"golang.org/x/oauth2"

	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/internal/dev/testbed"
)

type claims = map[string]any

// provider is an OpenID provider without the page at which people type their password.
type provider struct {
	url  string
	key  *ecdsa.PrivateKey
	down atomic.Bool
	// grants maps each unused code to its grant.
	grants sync.Map
}

type grant struct {
	asked url.Values
	token string
}

func newKey() *ecdsa.PrivateKey { return must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

func newProvider(t *testing.T) *provider {
	p := &provider{key: newKey()}
	described := &oidctest.Server{Algorithms: []string{oidc.ES256}, PublicKeys: []oidctest.PublicKey{{PublicKey: p.key.Public(), KeyID: "k", Algorithm: oidc.ES256}}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case p.down.Load():
			w.WriteHeader(http.StatusBadGateway)
		case r.URL.Path == "/token":
			p.redeem(w, r)
		default:
			described.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	described.SetIssuer(p.url)
	return p
}

func (p *provider) redeem(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 1<<16)
	stored, _ := p.grants.LoadAndDelete(r.FormValue("code"))
	g, _ := stored.(grant)
	w.Header().Set("Content-Type", "application/json")
	if _, secret, _ := r.BasicAuth(); secret != "hush" || g.asked.Get("redirect_uri") != r.FormValue("redirect_uri") ||
		g.asked.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
		http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
		return
	}
	_ = json.NewEncoder(w).Encode(claims{"access_token": "opaque", "token_type": "Bearer", "id_token": g.token})
}

func (p *provider) token(about ...claims) string {
	all := claims{"iss": p.url, "aud": "gavel", "exp": time.Now().Add(time.Hour).Unix()}
	for _, more := range about {
		maps.Copy(all, more)
	}
	return oidctest.SignIDToken(p.key, "k", oidc.ES256, string(must(json.Marshal(all))))
}

// vouch does what the provider's page would, and returns the address that it sends the browser back to.
func (p *provider) vouch(page string, about claims) string {
	asked, code := must(url.Parse(page)).Query(), rand.Text()
	p.grants.Store(code, grant{asked, p.token(claims{"nonce": asked.Get("nonce")}, about)})
	return asked.Get("redirect_uri") + "?" + url.Values{"code": {code}, "state": {asked.Get("state")}}.Encode()
}

const groups = `group desk: reviewer team=desk
group org:audit: viewer
group shops: submitter
person 42: ana
program shop
`

func (p *provider) door(identityClaim string) *auth.Door {
	client := auth.Client{Issuer: p.url, ID: "gavel", Secret: "hush", IdentityClaim: identityClaim, GroupsClaim: "groups"}
	door := auth.NewDoor(auth.Tokens{}, must(auth.NewProvider(client, zerolog.Nop())))
	must(0, door.SetTokens("ana:reviewer:"+secretOf("ana")+"\nshop:submitter:"+secretOf("shop")+"\nloose:reviewer:"+secretOf("loose")))
	must(0, door.SetGroups(groups))
	return door
}

func (p person) leave() string {
	return p.expect("GET /sign-in/provider?next=/cases", "", 303).location
}

func (p person) bearing(token string) person {
	p.bearer = token
	return p
}

// at sends a person's requests to another process, as a load balancer would.
func (p person) at(other process) person {
	browser := *p.browser
	browser.Transport = &http.Transport{Proxy: http.ProxyURL(must(url.Parse(other.url))), DisableKeepAlives: true}
	p.browser = &browser
	return p
}

var ana = claims{"sub": "42", "groups": []string{"desk", "unknown"}, "name": "The Boss", "preferred_username": "boss", "email": "boss@example.com"}

func idleBed(t *testing.T) *testbed.Bed {
	t.Parallel()
	return testbed.New(t, testbed.Options{Workers: -1, Playbook: testbed.Playbook + `team: 'order_id == "A-7" ? "desk" : "senior"'`})
}

func TestAPersonHasOneNameAtEveryProcessAndByEveryWayIn(t *testing.T) {
	bed, p := idleBed(t), newProvider(t)
	first, second := start(t, bed, p.door("sub")), start(t, bed, p.door("sub"))
	browser := first.visitor(t)
	browser.expect("GET /sign-in?next=/cases", "", 200, `href="/sign-in/provider?next=%2Fcases"`)
	browser.at(second).expect("GET "+p.vouch(browser.leave(), ana), "", 303, "/cases")

	ways := map[string]func(id string){
		"sign-in": func(id string) { browser.expect("POST /case?id="+id, "do=cancel&why=No&by=eve", 303) },
		"jwt": func(id string) {
			second.visitor(t).bearing(p.token(ana)).expect("POST /v1/case/cancel?id="+id, `{"by": "eve"}`, 200)
		},
		"token": func(id string) { first.holder(t, "ana").expect("POST /v1/case/cancel?id="+id, `{"by": "eve"}`, 200) },
		"token-sign-in": func(id string) {
			first.holder(t, "ana").at(second).expect("POST /case?id="+id, "do=cancel&why=No&by=eve", 303)
		},
	}
	for way, cancel := range ways {
		bed.Submit(testbed.Kettle(way))
		cancel(way)
		if by := bed.Records(way)[1].Turn.Act.By; by != "ana" {
			t.Errorf("by %s the act is of %q", way, by)
		}
	}
	first.holder(t, "loose").expect("GET /v1/cases", "", 403, "could count as a second person")
	first.holder(t, "shop").expect("POST /v1/cases", `{"id": "large", "facts": {"order_id": "B-8"}}`, 202)
	browser.expect("GET /case?id=large", "", 404)

	// A copy of the cookie is of no use after signing out, in any process.
	copied, site := first.visitor(t), must(url.Parse(first.url))
	copied.browser.Jar.SetCookies(site, browser.browser.Jar.Cookies(site))
	copied.at(second).expect("GET /cases", "", 200)
	out := browser.expect("POST /sign-out", "", 303).location
	copied.at(second).expect("GET /cases", "", 303, "/sign-in")
	browser.expect("GET "+out, "", 200, "afresh=1")
	browser.expect("GET /sign-in/provider?afresh=1", "", 303, "prompt=login")
}

func TestASignInThatDoesNotAddUpStartsNoSession(t *testing.T) {
	bed, p := idleBed(t), newProvider(t)
	site := start(t, bed, p.door("sub"))
	browser := site.visitor(t)
	with := func(changes claims) claims {
		changed := maps.Clone(ana)
		maps.Copy(changed, changes)
		return changed
	}
	for _, c := range []struct {
		changes claims
		bearer  int
		says    string
	}{
		{claims{"nonce": "another"}, 200, "did not confirm"},
		{claims{"aud": "another"}, 401, "did not confirm"},
		{claims{"iss": p.url + "/another"}, 401, "did not confirm"},
		{claims{"exp": time.Now().Add(-time.Minute).Unix()}, 401, "did not confirm"},
		{claims{"groups": nil}, 403, "has no right here"},
		{claims{"groups": "shops"}, 200, "can only submit"},
		{claims{"sub": ""}, 403, "no sub claim"},
		{claims{"sub": "Ana"}, 403, "name of a token or of someone else"},
		{claims{"sub": "４２"}, 403, "name of a token or of someone else"},
		{claims{"sub": "shop"}, 403, "name of a token or of someone else"},
	} {
		browser.expect("GET "+p.vouch(browser.leave(), with(c.changes)), "", 403, c.says)
		browser.bearing(p.token(with(c.changes))).expect("GET /v1/playbooks", "", c.bearer)
	}
	browser.bearing((&provider{url: p.url, key: newKey()}).token(ana)).expect("GET /v1/playbooks", "", 401)

	// Another browser's answer, and then its code under this browser's state.
	theirs := p.vouch(site.visitor(t).leave(), ana)
	browser.expect("GET "+theirs, "", 403, "not begun in this browser")
	state := func() string { return "state=" + must(url.Parse(browser.leave())).Query().Get("state") }
	code, _, _ := strings.Cut(theirs, "state=")
	browser.expect("GET "+code+state(), "", 403, "did not confirm")
	browser.expect("GET /sign-in/callback?error=access_denied&error_description=<b>&"+state(), "", 403, "access_denied &lt;b&gt;")
	browser.expect("GET /cases", "", 303, "/sign-in")

	page := browser.expect("GET /sign-in/provider?next=//other.example", "", 303).location
	back := p.vouch(page, with(claims{"sub": strings.Repeat("7", 200), "groups": "org:audit"}))
	if to := browser.expect("GET "+back, "", 303).location; to != "/" {
		t.Errorf("the sign-in led to %s", to)
	}
	browser.expect("GET /cases", "", 200, "<bdi>oidc-")
	browser.expect("GET "+back, "", 403)
}

func TestAnAddressIsAnIdentityOnlyIfVerified(t *testing.T) {
	bed, p := idleBed(t), newProvider(t)
	caller := start(t, bed, p.door("email")).visitor(t)
	caller.bearing(p.token(ana)).expect("GET /v1/cases", "", 403, "not verified")
	caller.bearing(p.token(claims{"sub": "42", "groups": "desk"})).expect("GET /v1/cases", "", 403, "no email claim")
	caller.bearing(p.token(ana, claims{"email": "Boss@Example.com", "email_verified": true})).expect("POST /v1/erase", "{}", 403, "boss@example.com has reviewer")
	if _, err := auth.NewProvider(auth.Client{Issuer: p.url, ID: "gavel", IdentityClaim: "preferred_username", GroupsClaim: "groups"}, zerolog.Nop()); err == nil {
		t.Error("a name that people choose was taken for an identity")
	}
}

func TestTokensWorkWhileTheProviderIsDown(t *testing.T) {
	bed, p := idleBed(t), newProvider(t)
	p.down.Store(true)
	site := start(t, bed, p.door("sub"))
	site.visitor(t).expect("GET /sign-in/provider", "", 503, "cannot be used at present")
	site.holder(t, "ana").expect("GET /cases", "", 200)
	caller := site.visitor(t).bearing(p.token(ana))
	caller.expect("GET /v1/playbooks", "", 503)
	p.down.Store(false)
	bed.Until("the provider is asked again", func() bool { return caller.send("GET /v1/playbooks", "").status == 200 })
}

func TestWhatIsWithdrawnEndsSessionsAndStreams(t *testing.T) {
	bed, p := idleBed(t), newProvider(t)
	door := p.door("sub")
	site := start(t, bed, door)
	member, holder, shop := site.visitor(t).bearing(p.token(ana)), site.holder(t, "ana"), site.holder(t, "shop")
	member.expect("GET "+p.vouch(member.leave(), ana), "", 303)
	unaffected := shop.open("GET /v1/events?type=cancelled", "")
	defer func() { _ = unaffected.Body.Close() }()
	endsStream := func(who person, change func() error) {
		t.Helper()
		stream := who.open("GET /v1/events", "")
		defer func() { _ = stream.Body.Close() }()
		must(0, change())
		if _, err := io.ReadAll(stream.Body); err != nil || stream.StatusCode != http.StatusOK || bed.Ctx.Err() != nil {
			t.Fatalf("the stream had status %d, and ended with %v, %v", stream.StatusCode, err, bed.Ctx.Err())
		}
	}
	endsStream(member.bearing(p.token(ana, claims{"exp": time.Now().Unix() + 3})), func() error { return nil })
	endsStream(member, func() error { return door.SetGroups(strings.Replace(groups, "reviewer team=desk", "viewer", 1)) })
	member.expect("POST /review", "", 403, "needs the reviewer right")
	endsStream(holder, func() error { return door.SetGroups(groups + "withdrawn 42") })
	for _, who := range []person{member, holder} {
		who.expect("GET /cases", "", 303, "/sign-in")
		who.expect("GET /v1/cases", "", 403, "withdrawn")
	}
	must(0, door.SetGroups(groups))
	holder.expect("GET /cases", "", 200)
	endsStream(holder, func() error { return door.SetTokens("shop:submitter:" + secretOf("shop")) })
	holder.expect("GET /cases", "", 303, "/sign-in")
	holder.expect("GET /v1/cases", "", 401)

	bed.Submit(testbed.Kettle("last"))
	member.expect("POST /v1/case/cancel?id=last", "", 200)
	bed.StartWorker()
	if _, err := io.ReadFull(unaffected.Body, make([]byte, 100)); err != nil {
		t.Errorf("another token's stream ended too: %v", err)
	}
}
