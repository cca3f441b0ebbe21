package cli

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/pkg/ledger"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestPlainClientGetsOneStopAndOneVerdictFromAProcessPerRole(t *testing.T) {
	d := newDesk(t)
	d.write("kettle.yaml", strings.Replace(d.read(d.book), "enabled: false", "enabled: true", 1))
	url := d.serve("--roles", "none").natsURL()
	var workers []*process
	for _, role := range ledger.Roles() {
		workers = append(workers, d.serve("--nats", url, "--roles", string(role)))
	}

	ctx, cancel := context.WithTimeout(t.Context(), longEnough)
	defer cancel()
	conn := must(nats.Connect(url))
	defer conn.Close()
	js := must(jetstream.New(conn))
	stream := must(js.Stream(ctx, must(js.StreamNameBySubject(ctx, "gavel.events.>"))))
	events := must(must(stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{})).Messages())
	defer events.Stop()
	seen := map[string]int{}
	read := func(count int) {
		for range count {
			msg := must(events.Next(jetstream.NextContext(ctx)))
			var body struct{ ID string }
			if err := json.Unmarshal(msg.Data(), &body); err != nil {
				t.Fatal(err)
			}
			seen[strings.Join(strings.Split(msg.Subject(), ".")[2:4], " ")+" "+body.ID]++
		}
	}
	submit := func(lines ...string) {
		for _, line := range lines {
			must(js.Publish(ctx, "gavel.submit", []byte(line)))
		}
	}

	submit(kettle("a"), kettle("a"), kettle("b"))
	read(4)
	submit(kettle("b"), kettle("c"))
	read(2)
	// Draining publishes whatever else the submissions could have caused.
	for _, worker := range workers {
		worker.signal(syscall.SIGTERM)
	}
	for _, worker := range workers {
		worker.wait().exits(0).omits("order-a", "customer-a")
	}
	same(t, "events", seen, map[string]int{
		"stop kettle a": 1, "stop kettle b": 1, "stop kettle c": 1, "verdict kettle a": 1, "verdict kettle b": 1, "verdict kettle c": 1,
	})
	same(t, "events stored", must(stream.Info(ctx)).State.Msgs, 6)
	d.wantCalls(3 * (debateCalls + 1))
}

func TestDecideUsesARunningServe(t *testing.T) {
	d := newDesk(t)
	url := d.serve("--nats-token", "sesame").natsURL()
	d.gavel("decide", d.cases("a"), "--json").exits(0).gives("a:decided")
	d.gavel("decide", d.cases("a", "b"), "--json", "--nats", url, "--nats-token", "sesame").exits(0).gives("a:decided", "b:decided").says("not paid for again: 1")
	d.decide(d.cases("c"), "--json", "--model", "unused").exits(0).says("their own models").omits("unused")
	d.gavel("list", "--nats", url, "--nats-token", "guess").exits(2).says("cannot connect").omits("guess")
	d.wantCalls(3 * debateCalls)
}

func TestSecondDecideCarriesOnWhenTheFirstLeaves(t *testing.T) {
	d := newDesk(t)
	arrived, release := d.hold("facts")
	first := d.start(d.working("decide", d.cases("a"), "--json")...)
	receive(t, arrived)
	feed, more := io.Pipe()
	second := d.startWith(feed, d.working("decide", "-", "--json")...)
	defer func() { _ = more.Close() }()
	must(io.WriteString(more, kettle("a")+kettle("b")))
	receive(t, arrived)
	release()
	first.wait().exits(0).gives("a:decided")

	must(io.WriteString(more, kettle("c")))
	_ = more.Close()
	second.wait().exits(0).gives("a:decided", "b:decided", "c:decided")
	d.wantCalls(3 * debateCalls)
}

func get(t *testing.T, url string) string {
	t.Helper()
	response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	return response.Status[:4] + strings.TrimSpace(string(must(io.ReadAll(response.Body))))
}

func TestServeAnswersProbesAndDrainsOnSIGTERM(t *testing.T) {
	d := newDesk(t)
	arrived, release := d.hold("facts")
	server := d.serve()
	base := server.says(`listening listen=(\S+)`)
	server.natsURL()
	file := d.cases("a")
	d.gavel("submit", file).exits(0).prints("a  queued").omits("Nothing is running")
	receive(t, arrived)
	same(t, "/readyz", get(t, base+"/readyz"), "200 ok")
	same(t, "/metrics has Gavel's own", strings.Contains(get(t, base+"/metrics"), "\ngavel_"), true)
	same(t, "another path", get(t, base+"/nowhere")[:3], 404)

	server.signal(syscall.SIGTERM)
	server.says("draining")
	same(t, "/readyz", get(t, base+"/readyz"), "503 draining")
	same(t, "/healthz", get(t, base+"/healthz"), "200 ok")
	release()
	server.wait().exits(0)
	d.wantCalls(debateCalls - 3)
	d.decide(file, "--json").exits(0).gives("a:decided")
	d.wantCalls(debateCalls)
}

func TestServeTakesTokensAndStopsWithAStreamOpen(t *testing.T) {
	d := newDesk(t)
	const secret = "0123456789abcdef01234567"
	tokens := filepath.Join(t.TempDir(), "tokens")
	must(0, os.WriteFile(tokens, []byte("shop:submitter:"+secret+"\n"), 0o600))
	server := d.start(d.working("serve", "--tokens-file", tokens, "--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0")...)
	base, probes := server.says(`listening listen=(\S+)`), server.says(`metrics-listen=(\S+)`)
	server.natsURL()
	call := func(method, path, body string) io.Reader {
		request := must(http.NewRequestWithContext(t.Context(), method, base+path, strings.NewReader(body)))
		request.Header.Set("Authorization", "Bearer "+secret)
		response := must(http.DefaultClient.Do(request)) //nolint:bodyclose // with the test's context
		same(t, path, response.StatusCode, 200)
		return response.Body
	}
	same(t, "without a token", get(t, base+"/v1/cases")[:3], 401)
	same(t, "on the probes' port", get(t, probes+"/v1/cases")[:3], 404)
	stream := call(http.MethodGet, "/v1/events", "")
	same(t, "decided", strings.Contains(string(must(io.ReadAll(call(http.MethodPost, "/v1/decide", kettle("a"))))), `"decided"`), true)
	server.signal(syscall.SIGTERM)
	server.wait().exits(0).omits(secret)
	// A stream that was cut off, and not ended, would give an error here.
	same(t, "the stream", strings.HasPrefix(string(must(io.ReadAll(stream))), "retry: 1000\nid: 0\n\n"), true)
}

func TestOpenAddressesAreRefusedBeforeAnythingListens(t *testing.T) {
	d := newDesk(t)
	// The port is taken, so an attempt to listen first would give another error.
	taken := must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = taken.Close() }()
	loopback := taken.Addr().String()
	for _, open := range []string{strings.Replace(loopback, "127.0.0.1", "0.0.0.0", 1), strings.TrimPrefix(loopback, "127.0.0.1")} {
		d.gavel(d.working("serve", "--listen", loopback, "--nats-listen", open)...).exits(2).says("without authentication", "GAVEL_NATS_TOKEN").omits("listening")
		d.gavel(d.working("serve", "--listen", open, "--nats-listen", loopback)...).exits(2).says("not a loopback address", "GAVEL_TOKENS", "--metrics-listen").omits("listening")
	}
	d.start(d.working("GAVEL_TOKENS=ana:admin:short", "serve", "--listen", loopback)...).wait().exits(2).says("GAVEL_TOKENS: token 1", "24 or more").omits("short")
	d.wantNoDataDirectory()
}

func TestPausedRoleHoldsCasesUntilResumed(t *testing.T) {
	d := newDesk(t)
	d.serve().natsURL()
	d.gavel("pause", "judge").exits(0).says("judge paused")
	waiting := d.start("decide", d.cases("a"), "--json")
	waiting.says("judge is paused; `gavel resume judge`")
	d.wantCalls(debateCalls - 3)
	d.gavel("doctor").exits(0).prints("judge is paused; waiting: 2")
	d.gavel("resume", "all").exits(0)
	waiting.wait().exits(0).gives("a:decided")
}

func TestSimSaysWhatItIsAndDecidesACase(t *testing.T) {
	d := newDesk(t)
	server := d.start("sim", "--listen", "127.0.0.1:0", "--delay", "1ms")
	d.decide(d.cases("a"), "--model-url", server.says(`mean nothing.\n.*--model-url (\S+)`)).exits(0).prints("a  decided", "it means nothing")
	server.signal(syscall.SIGTERM)
	server.wait().exits(0)
}
