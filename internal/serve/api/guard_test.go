package api_test

import (
	"testing"
	"time"

	"github.com/gavel/gavel/internal/cases/actions"
)

func TestAServerWithTokensAnswersUnderAnyName(t *testing.T) {
	s := serve(t, newBed(t, -1), settings{tokens: staff()})
	s.get("/openapi.json").is(200, `"url":"`+s.url+`"`)
	same(t, "challenge", s.get("/v1/playbooks").is(401).header.Get("WWW-Authenticate"), "Bearer")
	s.get("/healthz").is(200)
	s.as("shop").with("Host", "gavel.example").with("X-Forwarded-Proto", "https").get("/v1/playbooks").is(200)
}

func TestAnotherSiteCannotDriveAnOpenServer(t *testing.T) {
	s := serve(t, newBed(t, -1), settings{})
	s.with("Sec-Fetch-Site", "cross-site").post("/v1/cases", kettle("a")).is(403)
	s.with("Sec-Fetch-Site", "same-site").get("/v1/events").is(403)
	s.with("Origin", "https://other.example").post("/v1/cases", kettle("a")).is(403)
	s.with("Origin", "null").post("/review", "").is(403)
	for _, host := range []string{"rebound.example:7420", "localhost.example", "127.0.0.1.example"} {
		s.with("Host", host).with("Sec-Fetch-Site", "same-origin").get("/v1/cases").is(403, "GAVEL_TOKENS")
	}
	for _, mark := range []string{"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP"} {
		s.with(mark, "proxied").get("/v1/cases").is(403, "through a proxy")
	}
	s.with("Host", "rebound.example").get("/healthz").is(200)
	s.with("Host", "[::1]:7420").get("/v1/case?id=a").is(404)
	s.with("Host", "localhost:7420").with("Origin", "http://localhost:7420").post("/v1/cases", kettle("a")).is(202)
}

func TestLimitsAreStatedAndChangeNothing(t *testing.T) {
	bed := newBed(t, -1)
	s := serve(t, bed, settings{tokens: staff(), perSecond: 2})
	var refused answer
	bed.Until("the rate is passed", func() bool { refused = s.as("shop").get("/v1/playbooks"); return refused.status != 200 })
	same(t, "Retry-After", refused.is(429, "2 requests a second").header.Get("Retry-After"), 1)
	s.as("ana").get("/v1/playbooks").is(200)

	s = serve(t, bed, settings{})
	for range actions.MaxWaits {
		defer must(s.actions.Wait(time.Second)).End()
	}
	s.post("/v1/cases?wait=1", kettle("a")).is(429, "1000 requests that wait")
	s.get("/v1/case?id=a").is(404)
	for range actions.MaxStreams {
		defer must(s.actions.Stream(bed.Ctx, "")).End()
	}
	s.get("/v1/events").is(429, "100 event streams")
}
