package tools

import (
	"compress/gzip"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func write(w io.Writer, text string) { _, _ = io.WriteString(w, text) }

func echoURI(w http.ResponseWriter, r *http.Request) { write(w, r.RequestURI) }

func get(url string, args ...string) Spec {
	return Spec{Args: declare(args...), HTTP: &HTTP{URL: url}, Timeout: patience}
}

func answering(t *testing.T, status int, contentType, body string) Spec {
	return get(serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("the method was %s", r.Method)
		}
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		write(w, body)
	}) + "/?key=" + token)
}

func TestArgumentsCannotReshapeTheURL(t *testing.T) {
	t.Parallel()
	box, base := newBox(t), serve(t, echoURI)
	inPath, inQuery := get(base+"/orders/{id}/state", "id"), get(base+"/orders?id={id}&all=no", "id")
	for value, escaped := range map[string]string{
		"a?b=c#d":   "a%3Fb%3Dc%23d",
		"a&all=yes": "a%26all%3Dyes",
		"a b+c":     "a%20b%2Bc",
		"%2e%2e":    "%252e%252e",
		"..;":       "..%3B",
		"a\r\nX: y": "a%0D%0AX%3A%20y",
		"{id}@$1":   "%7Bid%7D%40%241",
		"订":         "%E8%AE%A2",
	} {
		wantText(t, box, inPath, values{"id": value}, "/orders/"+escaped+"/state")
		wantText(t, box, inQuery, values{"id": value}, "/orders?id="+escaped+"&all=no")
	}
	for _, value := range []string{".", "..", " .. ", "../admin", "7/refund", `..\admin`} {
		wantError(t, box, inPath, values{"id": value}, "part of a path")
	}
	wantError(t, box, inPath, values{"id": ""}, "missing")
	inPath.Args["id"] = decode(t, `"args":{"id":{"type":"string","default":""}}`).Args["id"]
	wantError(t, box, inPath, nil, "part of a path")
	wantText(t, box, inQuery, values{"id": "../7"}, "/orders?id=..%2F7&all=no")
}

func TestAnswersBecomeCompactText(t *testing.T) {
	t.Parallel()
	box := newBox(t)
	wantText(t, box, answering(t, 200, "application/json", `{ "z": "\u5f20 \u003c\/a> \"b\"\n",  "a": 12345678901234567890.10 }`),
		nil, `{"z":"张 </a> \"b\"\n","a":12345678901234567890.10}`)
	wantText(t, box, answering(t, 200, "application/hal+json; charset=utf-8", "[ ]"), nil, "[]")
	wantText(t, box, answering(t, 200, "text/csv", "a,b\n1,2\n"), nil, "a,b\n1,2")
	wantText(t, box, answering(t, 204, "", ""), nil, "no content")
	missing, astray := answering(t, 404, "application/json", `{"error": "no such parcel"}`), answering(t, 404, "text/html", "<h1>Not Found</h1>")
	wantError(t, box, missing, nil, "set not_found")
	missing.HTTP.NotFound, astray.HTTP.NotFound = "no such parcel", "no such parcel"
	wantText(t, box, missing, nil, "not found")
	wantError(t, box, astray, nil, "404")

	wantError(t, box, answering(t, 200, "image/png", "PNG"), nil, "neither text nor JSON")
	wantError(t, box, answering(t, 200, "application/json", `{"a":`), nil, "not valid JSON")
	wantError(t, box, answering(t, 200, "text/plain", "caf\xe9"), nil, "not UTF-8")
	for _, status := range []int{401, 429, 500} {
		wantError(t, box, answering(t, status, "text/plain", token), nil, strconv.Itoa(status))
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	t.Parallel()
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	base := serve(t, http.RedirectHandler(other, http.StatusTemporaryRedirect).ServeHTTP)
	wantError(t, newBox(t), get(base), nil, "redirects are not followed")
	wantError(t, newBox(t), Spec{MCP: &MCP{URL: base, Tool: "order"}, Timeout: patience}, nil, "Redirect")
}

func TestVariablesSupplyTheBaseAndHeadersAndAreNeverEchoed(t *testing.T) {
	t.Parallel()
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer "+token && r.FormValue("key") == "other-s3cret" {
			write(w, r.RequestURI+" for "+token)
		}
	})
	box, spec := newBox(t), get("/orders/{id}?full=1", "id")
	spec.HTTP.URLEnv = variable(t, base+"/v2/?key=other-s3cret")
	spec.HTTP.HeadersEnv = map[string]string{"authorization": variable(t, "Bearer "+token+"\n")}
	args := values{"id": "A-7"}
	wantText(t, box, spec, args, "/v2/orders/A-7?[secret]&full=1 for [secret]")

	spec.HTTP.HeadersEnv["authorization"] = variable(t, token+"\nX: y")
	wantError(t, box, spec, args, "does not hold a header's value")
	spec.HTTP.URLEnv = variable(t, token)
	wantError(t, box, spec, args, "does not hold an http or https URL")
	spec.HTTP.URLEnv = "GAVEL_TEST_UNSET"
	wantError(t, box, spec, args, "GAVEL_TEST_UNSET is not set")
}

func TestAnAnswerOverTheLimitIsAnError(t *testing.T) {
	t.Parallel()
	box, full := newBox(t), strings.Repeat("a", 8192)
	wantText(t, box, answering(t, 200, "text/plain", full), nil, full)
	over := answering(t, 200, "text/plain", full+"a")
	wantError(t, box, over, nil, "over the limit of 8192 bytes")
	over.MaxBytes = 8193
	wantText(t, box, over, nil, full+"a")

	endless := get(serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		for zipped := gzip.NewWriter(w); r.Context().Err() == nil && zipped.Flush() == nil; {
			write(zipped, full)
		}
	}))
	wantError(t, box, endless, nil, "over the limit")
}

func TestASlowOrBrokenEndpointIsAnError(t *testing.T) {
	t.Parallel()
	box, query := newBox(t), "/?key="+token
	stalls := serve(t, func(w http.ResponseWriter, r *http.Request) {
		write(w, "the start")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	stops := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		write(w, "the start")
	})
	untrusted := httptest.NewUnstartedServer(http.HandlerFunc(echoURI))
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()

	wantError(t, box, hurried(get(stalls+query)), nil, "no answer within 300ms")
	wantError(t, box, hurried(get("http://"+silentAddress(t)+query)), nil, "no answer within 300ms")
	wantError(t, box, get(stops+query), nil, "cut off")
	wantError(t, box, get("http://"+refusingAddress(t)+query), nil, "refused the connection")
	wantError(t, box, get(untrusted.URL+query), nil, "not trusted")
}
