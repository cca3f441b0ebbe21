package model

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestAnOpenBreakerMakesNoRequestAndLeaksNothing(t *testing.T) {
	const key = "sk-test-0123456789"
	t.Setenv("TEST_MODEL_KEY", " "+key+"\r\n")
	m := newMock(t, responds(401, `{"error":{"message":"Bad key `+key+` for PRIVATE text `+strings.Repeat("and more ", 500)+`"}}`))
	cfg := m.config()
	cfg.APIKeyEnv = "TEST_MODEL_KEY"
	var states []string
	client := NewClient(Options{Backoff: time.Minute, OnState: func(endpoint string, down bool, cause string) {
		states = append(states, fmt.Sprint(endpoint, " ", down, " ", cause))
	}})
	_, err := client.Ask(t.Context(), question(cfg))
	first := failure(t, err, Unavailable)
	if strings.Contains(first.Cause, key) || !strings.Contains(first.Cause, "Bad key [secret]") || len(first.Cause) > 500 {
		t.Errorf("cause %q", first.Cause)
	}
	if got := m.seen()[0].header.Get("Authorization"); got != "Bearer "+key {
		t.Errorf("sent %q", got)
	}

	reply, err := client.Ask(t.Context(), question(cfg))
	second := failure(t, err, Unavailable)
	if len(m.seen()) != 1 || reply.Usage.Calls != 0 || !second.Permanent || second.Wait <= 0 || !second.Since.Equal(first.Since) {
		t.Errorf("%d requests, then %+v", len(m.seen()), second)
	}
	if len(states) != 1 || !strings.HasPrefix(states[0], cfg.Endpoint()+" true") || strings.Contains(states[0]+second.Cause, "PRIVATE") {
		t.Errorf("states %q, another step's cause %q", states, second.Cause)
	}

	m.play(says(ruling))
	cfg.Model = "another"
	mustAsk(t, client, question(cfg))
}

func TestProbesBackOffUntilTheRouteIsUp(t *testing.T) {
	var states []bool
	h := newHealth(time.Second, func(_ string, down bool, _ string) { states = append(states, down) })
	key, refused := stepKey{step: "a"}, &fault{kind: Unavailable}
	start := time.Now()
	now := start
	wait := h.failed(key, refused, false, now, now).wait
	h.answered(key, start.Add(-time.Second)) // An older request's answer proves nothing.
	for _, want := range []time.Duration{1, 2, 4, 8, 8, 8} {
		if _, outage := h.admit(key, now); wait != want*time.Second || outage == nil || !outage.Since.Equal(start) {
			t.Fatalf("got a wait of %s and %+v, want %d s", wait, outage, want)
		}
		now = now.Add(wait)
		probe, _ := h.admit(key, now)
		if second, _ := h.admit(key, now); !probe || second {
			t.Fatalf("probes admitted: %v, %v; want only the first", probe, second)
		}
		wait = h.failed(key, refused, true, now, now).wait
	}
	h.answered(key, now)
	if _, outage := h.admit(key, now); outage != nil || !slices.Equal(states, []bool{true, false}) {
		t.Errorf("got %v and states %v", outage, states)
	}
}

func TestUnsentRequestsAreNoCalls(t *testing.T) {
	closed, open := newMock(t, says(ruling)), newMock(t, says(ruling))
	closed.Close()
	t.Setenv("TEST_EMPTY_KEY", "")
	t.Setenv("TEST_BROKEN_KEY", "sk-hunter2\nmore")
	for cause, cfg := range map[string]Config{
		"cannot connect":            {URL: strings.Replace(closed.URL, "//", "//me:hunter2@", 1) + "/v1?key=hunter2", Model: "m"},
		"TEST_EMPTY_KEY is not set": {URL: open.URL, Model: "m", APIKeyEnv: "TEST_EMPTY_KEY"},
		"copy it again":             {URL: open.URL, Model: "m", APIKeyEnv: "TEST_BROKEN_KEY"},
		"start url with http://":    {URL: strings.Replace(open.URL, "http", "https", 1), Model: "m"},
	} {
		reply, err := quickClient().Ask(t.Context(), question(cfg))
		got := failure(t, err, Unavailable)
		if reply.Usage.Calls != 0 || !strings.Contains(got.Cause, cause) || strings.Contains(got.Error(), "hunter2") ||
			got.Permanent == (cause == "cannot connect") {
			t.Errorf("got %+v and %+v, want %q", got, reply.Usage, cause)
		}
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	elsewhere := newMock(t, says(ruling))
	m := newMock(t, responds(307, "", "Location", elsewhere.URL))
	_, err := NewClient(Options{HTTPClient: &http.Client{}}).Ask(t.Context(), question(m.config()))
	if got := failure(t, err, Unavailable); !got.Permanent || len(elsewhere.seen()) != 0 {
		t.Errorf("got %+v; %d requests followed", got, len(elsewhere.seen()))
	}
}

// requeue asks as a queue would, until the step is no longer told to come back.
func requeue(t *testing.T, client *Client, request Request, limit int, between func()) error {
	t.Helper()
	var err error
	for range limit {
		_, err = client.Ask(t.Context(), request)
		var failed *Error
		if !errors.As(err, &failed) || failed.Kind != Unavailable {
			break
		}
		time.Sleep(failed.Wait)
		between()
	}
	return err
}

func TestABadPromptCannotPauseTheQueue(t *testing.T) {
	padsForEver := func(w http.ResponseWriter, r *http.Request) {
		responds(200, "\n")(w, r)
		_ = http.NewResponseController(w).Flush()
		hangs(w, r)
	}
	for name, bad := range map[string]http.HandlerFunc{"500": responds(500, ""), "503": responds(503, ""), "time-out": padsForEver} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("X-Gavel-Step") == "step-1" {
					bad(w, r)
					return
				}
				says(ruling)(w, r)
			})
			cfg, client := m.config(), quickClient()
			other := question(cfg)
			other.Step = "step-2"
			if name == "time-out" {
				cfg.Timeout = 100 * time.Millisecond
			}
			err := requeue(t, client, question(cfg), singledOutBusyLimit+1, func() { mustAsk(t, client, other) })
			failure(t, err, Rejected)
			mustAsk(t, client, other)
		})
	}
}

func TestABadPromptEndsWhenNoOtherWorkIsLeft(t *testing.T) {
	var m *mock
	m = newMock(t, func(w http.ResponseWriter, r *http.Request) {
		if requests := m.seen(); strings.Contains(requests[len(requests)-1].body, "The case.") {
			responds(500, "")(w, r)
			return
		}
		says(`{"ok":true}`)(w, r)
	})
	request, meter := question(m.config()), &tally{allowed: 100}
	request.Meter = meter
	failure(t, requeue(t, quickClient(), request, testEvery+singledOutLimit, func() {}), Rejected)
	if meter.settled.Calls != len(m.seen()) {
		t.Errorf("%d of %d requests were counted", meter.settled.Calls, len(m.seen()))
	}
}

func TestALongOutageRejectsNothing(t *testing.T) {
	m := newMock(t, says(ruling), responds(500, ""))
	client := NewClient(Options{Backoff: 200 * time.Microsecond})
	mustAsk(t, client, question(m.config()))
	all := func(check func(error) bool, limit int) {
		var group sync.WaitGroup
		for i := range 8 {
			group.Go(func() {
				request := question(m.config())
				request.Step = fmt.Sprint("step-", i)
				if err := requeue(t, client, request, limit, func() {}); !check(err) {
					t.Errorf("%s: %v", request.Step, err)
				}
			})
		}
		group.Wait()
	}
	all(func(err error) bool {
		var failed *Error
		return errors.As(err, &failed) && failed.Kind == Unavailable
	}, 60)
	m.play(says(ruling))
	all(func(err error) bool { return err == nil }, 1000)
}

func TestMemoryOfStepsIsBounded(t *testing.T) {
	h, now := newHealth(time.Second, nil), time.Now()
	for i := range 2 * rememberedSteps {
		h.failed(stepKey{step: fmt.Sprint(i)}, glitch("", ""), false, now, now)
	}
	if got := h.steps.Len(); got != rememberedSteps {
		t.Errorf("%d steps are remembered, want %d", got, rememberedSteps)
	}
}
