package webhook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

var quick = pace{first: 10 * time.Millisecond, longestRetry: 50 * time.Millisecond, longestRest: 50 * time.Millisecond}

// request is one that a test's receiver got, with a good signature.
type request struct {
	Payload
	header http.Header
	body   []byte
	caseID string
	at     time.Time
}

type endpoint struct {
	*httptest.Server
	mu       sync.Mutex
	requests []request
	taken    []string
}

// listen starts a receiver that checks each signature with the reference library, and replies with answer's status.
func listen(t *testing.T, answer func(request, http.Header) int) *endpoint {
	e := &endpoint{}
	e.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got := request{header: r.Header, at: time.Now()}
		got.body, _ = io.ReadAll(r.Body)
		var data struct{ ID string }
		if err := errors.Join(verify(secret, got), json.Unmarshal(got.body, &got.Payload), json.Unmarshal(got.Data, &data)); err != nil {
			t.Error(err)
		}
		got.caseID = data.ID
		e.mu.Lock()
		e.requests = append(e.requests, got)
		e.mu.Unlock()
		status := http.StatusNoContent
		if answer != nil {
			status = answer(got, w.Header())
		}
		if status/100 == 2 {
			e.mu.Lock()
			e.taken = append(e.taken, got.caseID)
			e.mu.Unlock()
		}
		w.WriteHeader(status)
	}))
	t.Cleanup(e.Close)
	return e
}

func verify(secret string, r request) error {
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return err
	}
	return verifier.Verify(r.body, r.header)
}

func (e *endpoint) got() []request {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.requests)
}

// took lists the cases of the requests that were answered with 2xx.
func (e *endpoint) took() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Sorted(slices.Values(e.taken))
}

func (e *endpoint) as(name, more string) string {
	return fmt.Sprintf("{name: %s, url: '%s/hunter22', secret_env: BOTH, %s}", name, e.URL, more)
}

func parse(t *testing.T, entries ...string) []Receiver {
	t.Helper()
	receivers, err := Parse("hooks.yaml", "webhooks: ["+strings.Join(entries, ",")+"]", getenv)
	check(t, err)
	return receivers
}

type site struct {
	*testbed.Bed
	t *testing.T
}

func newSite(t *testing.T) site {
	t.Parallel()
	return site{testbed.New(t, testbed.Options{}), t}
}

// send stands for one process, with a connection of its own.
func (s site) send(p pace, entries ...string) (connection *bus.Bus, stop func()) {
	connection = s.Connect()
	stop, err := p.start(s.Ctx, connection, parse(s.t, entries...), Options{})
	check(s.t, err)
	s.t.Cleanup(stop)
	return connection, stop
}

// reject is the shortest way to an event.
func (s site) reject(ids ...string) {
	for _, id := range ids {
		check(s.t, s.Bus.Reject(s.Ctx, ledger.Result{ID: id, Playbook: "kettle", Status: ledger.Rejected, At: time.Now()}, id))
	}
}

func (s site) until(name, what string, done func(bus.Webhook) bool) (state bus.Webhook) {
	s.t.Helper()
	s.Until(name+" "+what, func() bool {
		all, err := s.Bus.Webhooks(s.Ctx)
		check(s.t, err)
		state = all[slices.IndexFunc(all, func(w bus.Webhook) bool { return w.Name == name })]
		return done(state)
	})
	return state
}

// delivered waits for a receiver to have taken these cases, and to have nothing left.
func (s site) delivered(name string, e *endpoint, want ...string) {
	s.t.Helper()
	s.until(name, "has caught up", func(w bus.Webhook) bool { return len(e.took()) >= len(want) && w.Waiting+w.Taken == 0 })
	equal(s.t, e.took(), want)
}

func numbered(count int) (ids []string) {
	for i := range count {
		ids = append(ids, fmt.Sprintf("c%03d", i))
	}
	return ids
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestAVerdictArrivesUnchangedAndSignedByEachSecret(t *testing.T) {
	s := newSite(t)
	verdicts, all, other := listen(t, nil), listen(t, nil), listen(t, nil)
	s.reject("earlier")
	s.send(quick, verdicts.as("verdicts", "events: [verdict]"), all.as("all", "from: 1"), other.as("other", "playbook: toaster"))
	const id = "订单 <7>.1"
	result := s.Decide(testbed.Kettle(id))
	s.delivered("verdicts", verdicts, id)
	s.delivered("all", all, "earlier", id, id)
	s.delivered("other", other)

	got, event := verdicts.got()[0], s.Events(ledger.EventVerdict)[0]
	equal(t, []any{got.Type, got.Seq, got.Timestamp.Equal(result.At)}, []any{"gavel.verdict", event.Seq, true})
	equal(t, string(got.Data), string(event.Body))
	equal(t, got.header.Get("webhook-id"), event.ID)
	if strings.Contains(event.ID, ".") || !strings.HasPrefix(event.ID, "verdict-") {
		t.Errorf("the id is %q", event.ID)
	}
	check(t, verify(oldSecret, got))
	got.body = bytes.Replace(got.body, []byte("deny"), []byte("replace"), 1)
	equal(t, errors.Is(verify(secret, got), standardwebhooks.ErrNoMatchingSignature), true)
}

func TestARefusedEventIsSentAgainAndHoldsUpNoOther(t *testing.T) {
	s := newSite(t)
	var mended atomic.Bool
	e := listen(t, func(r request, _ http.Header) int {
		if r.caseID == "bad" && !mended.Load() {
			return http.StatusUnprocessableEntity
		}
		return http.StatusOK
	})
	s.send(quick, e.as("shop", "concurrency: 1"))
	s.reject("a", "bad", "c", "d")
	state := s.until("shop", "has only the refused event", func(w bus.Webhook) bool {
		return len(e.took()) == 3 && w.Waiting == 0 && w.Taken == 1 && w.Failure != nil && w.Failure.Attempt > 1
	})
	equal(t, []any{state.OldestSeq, state.Failure.Seq, state.Failure.Cause}, "[2 2 422 Unprocessable Entity]")
	mended.Store(true)
	s.delivered("shop", e, "a", "bad", "c", "d")
	ids := map[string]bool{}
	for _, r := range e.got() {
		ids[r.header.Get("webhook-id")] = true
	}
	equal(t, len(ids), 4)
}

func TestDeadReceiversDelayNoOtherAndAreOnlyProbed(t *testing.T) {
	s := newSite(t)
	release := make(chan struct{})
	hung := listen(t, func(request, http.Header) int { <-release; return http.StatusOK })
	free := sync.OnceFunc(func() { close(release) })
	defer free()
	busy := listen(t, func(request, http.Header) int { return http.StatusServiceUnavailable })
	cut := listen(t, func(request, http.Header) int { panic(http.ErrAbortHandler) })
	live := listen(t, nil)
	slow := pace{first: time.Hour, longestRetry: time.Hour, longestRest: time.Hour}
	s.send(slow, hung.as("hung", "timeout: 60s"), busy.as("busy", "concurrency: 2"), cut.as("cut", ""), live.as("live", ""))
	ids := numbered(40)
	s.reject(ids...)
	s.delivered("live", live, ids...)

	state := s.until("busy", "has failed", func(w bus.Webhook) bool { return w.Failure != nil && len(busy.got()) >= 2 })
	equal(t, []any{len(busy.got()), state.Waiting + state.Taken, state.OldestSeq}, "[2 40 1]")
	if cause := s.until("cut", "has failed", func(w bus.Webhook) bool { return w.Failure != nil }).Failure.Cause; strings.Contains(cause, "hunter22") {
		t.Errorf("the cause repeats the URL: %s", cause)
	}
	equal(t, len(hung.took()), 0)
	free()
	s.delivered("hung", hung, ids...)
}

func TestSeveralProcessesSendEachEventOnceAndARestartMissesNothing(t *testing.T) {
	s := newSite(t)
	e := listen(t, nil)
	_, stopFirst := s.send(quick, e.as("shop", ""))
	_, stopSecond := s.send(quick, e.as("shop", ""))
	ids := numbered(80)
	s.reject(ids[:60]...)
	s.delivered("shop", e, ids[:60]...)
	stopFirst()
	stopSecond()
	s.reject(ids[60:]...)
	s.send(quick, e.as("shop", ""))
	s.delivered("shop", e, ids...)
}

func TestAnotherProcessSendsWhatAKilledOneHeld(t *testing.T) {
	s := newSite(t)
	var calls atomic.Int32
	killed := make(chan struct{})
	e := listen(t, func(request, http.Header) int {
		if calls.Add(1) == 1 {
			<-killed
			return http.StatusInternalServerError
		}
		return http.StatusOK
	})
	connection, _ := s.send(quick, e.as("shop", ""))
	s.reject("a")
	s.Until("the request is under way", func() bool { return calls.Load() == 1 })
	connection.Close()
	close(killed)
	s.send(quick, e.as("shop", ""))
	s.delivered("shop", e, "a")
}

func TestARedirectIsAFailureAndSilenceATimeOut(t *testing.T) {
	s := newSite(t)
	elsewhere := listen(t, nil)
	moved := listen(t, func(_ request, h http.Header) int {
		h.Set("Location", elsewhere.URL)
		return http.StatusTemporaryRedirect
	})
	release := make(chan struct{})
	defer close(release)
	silent := listen(t, func(request, http.Header) int { <-release; return http.StatusOK })
	s.send(quick, moved.as("moved", ""), silent.as("silent", "timeout: 1s"))
	s.reject("a")
	failed := func(w bus.Webhook) bool { return w.Failure != nil }
	equal(t, s.until("moved", "has failed", failed).Failure.Cause, "307 Temporary Redirect: redirects are not followed, so give the final URL")
	equal(t, s.until("silent", "has failed", failed).Failure.Cause, "no reply within 1s")
	equal(t, len(elsewhere.got()), 0)
}

func TestRetryAfterIsObeyedAndEachAttemptIsSignedAfresh(t *testing.T) {
	s := newSite(t)
	var calls atomic.Int32
	e := listen(t, func(_ request, h http.Header) int {
		if calls.Add(1) > 1 {
			return http.StatusOK
		}
		h.Set("Retry-After", "2")
		return http.StatusTooManyRequests
	})
	s.send(quick, e.as("shop", ""))
	s.reject("a")
	s.delivered("shop", e, "a")
	first, second := e.got()[0], e.got()[1]
	if gap := second.at.Sub(first.at); gap < 1900*time.Millisecond || first.header.Get("webhook-timestamp") == second.header.Get("webhook-timestamp") {
		t.Errorf("the second attempt came after %s, with %v", gap, second.header)
	}
}

func TestGonePausesAReceiverAcrossRestartsUntilItIsResumed(t *testing.T) {
	s := newSite(t)
	var status atomic.Int32
	status.Store(http.StatusGone)
	e := listen(t, func(request, http.Header) int { return int(status.Load()) })
	_, stop := s.send(quick, e.as("shop", ""))
	s.reject("a")
	s.until("shop", "is paused", func(w bus.Webhook) bool { return w.Paused })
	stop()
	s.send(quick, e.as("shop", ""))
	s.reject("b")
	equal(t, s.until("shop", "has a backlog", func(w bus.Webhook) bool { return w.Waiting == 1 }).Paused, true)
	status.Store(http.StatusOK)
	check(t, s.Bus.SetWebhookPaused(s.Ctx, "shop", false))
	s.delivered("shop", e, "a", "b")
}

func TestAnErasedCaseIsNotSentAgain(t *testing.T) {
	s := newSite(t)
	e := listen(t, func(request, http.Header) int { return http.StatusBadRequest })
	s.send(quick, e.as("shop", "events: [verdict]"))
	s.Decide(testbed.Kettle("a"))
	s.until("shop", "has failed", func(w bus.Webhook) bool { return w.Failure != nil })
	check(t, s.Client.Erase(s.Ctx, "kettle", "a"))
	s.delivered("shop", e)
}

func TestAChangeOfEventsKeepsThePositionAndRepeatsNothing(t *testing.T) {
	s := newSite(t)
	e := listen(t, nil)
	_, stop := s.send(quick, e.as("shop", "events: [rejected]"))
	s.reject("a")
	s.delivered("shop", e, "a")
	stop()
	s.reject("b")
	s.send(quick, e.as("shop", "events: [rejected, verdict], from: 1"))
	s.Decide(testbed.Kettle("c"))
	s.delivered("shop", e, "a", "b", "c")
}
