package model

import (
	"cmp"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// longestPause is the most time between probes, in units of Options.Backoff. A step that
	// comes back during the probe that succeeds waits once more, so work resumes within two of these.
	longestPause = 8
	// rememberedSteps bounds the failing steps that are kept in mind, over all endpoints.
	rememberedSteps = 4096
	// A step is rejected once it has failed this often although the endpoint had answered
	// something else since its last failure. Fewer could be outages in a row. An overloaded
	// provider turns away many good prompts, so its word counts for less.
	singledOutLimit     = 3
	singledOutBusyLimit = 8
	// testEvery is how many failures of a step, with nothing else answered, call for a test prompt.
	testEvery = 3
)

// route is what a breaker guards. A model or a key can fail while its endpoint works.
type route struct{ endpoint, model, keyVariable string }

func (t target) route() route { return route{t.Endpoint(), t.name(), t.APIKeyEnv} }

type breaker struct {
	// outage is nil while the route is up.
	outage          *fault
	since, reopenAt time.Time
	pause           time.Duration
	// answered is when the latest request that got an answer was sent. Requests overlap, and a
	// slow answer says nothing about the time after it was sent.
	answered time.Time
}

type stepKey struct {
	route route
	step  string
}

// history is one step's failures that its prompt could have caused.
type history struct {
	first, last          time.Time
	failures, singledOut int
}

// health tracks which routes are down, and which steps fail on routes that are up.
type health struct {
	backoff time.Duration
	onState func(endpoint string, down bool, cause string)

	mu       sync.Mutex
	breakers map[route]*breaker
	steps    *simplelru.LRU[stepKey, history]
}

func newHealth(backoff time.Duration, onState func(string, bool, string)) *health {
	if onState == nil {
		onState = func(string, bool, string) {}
	}
	steps, _ := simplelru.NewLRU[stepKey, history](rememberedSteps, nil) // fails only for a size under 1
	return &health{backoff: backoff, onState: onState, breakers: map[route]*breaker{}, steps: steps}
}

func (h *health) breaker(r route) *breaker {
	if h.breakers[r] == nil {
		h.breakers[r] = &breaker{}
	}
	return h.breakers[r]
}

// admit returns the outage while a route is down, except for one probe in each pause.
func (h *health) admit(key stepKey, now time.Time) (probe bool, outage *Error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	b := h.breaker(key.route)
	if b.outage == nil {
		return false, nil
	}
	if wait := h.wait(b, key, now); wait > 0 {
		return false, &Error{
			Kind: Unavailable, Endpoint: key.route.endpoint, Cause: b.outage.summary,
			Wait: wait, Since: b.since, Permanent: b.outage.permanent, Throttled: b.outage.throttled,
		}
	}
	b.reopenAt = now.Add(b.pause)
	return true, nil
}

// wait holds back a step that has failed before, so that a bad prompt cannot take every probe.
func (h *health) wait(b *breaker, key stepKey, now time.Time) time.Duration {
	if h.steps.Contains(key) {
		return b.reopenAt.Add(h.backoff).Sub(now)
	}
	return b.reopenAt.Sub(now)
}

func (h *health) isDown(r route) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.breaker(r).outage != nil
}

// answered records that a request sent at the given time got any reply but an outage.
func (h *health) answered(key stepKey, sent time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.steps.Remove(key)
	b := h.breaker(key.route)
	if sent.After(b.answered) {
		b.answered = sent
	}
	if b.outage == nil || sent.Before(b.since) {
		return
	}
	b.outage = nil
	for other, state := range h.breakers {
		if other.endpoint == key.route.endpoint && state.outage != nil {
			return
		}
	}
	h.onState(key.route.endpoint, false, "")
}

// setback is what a step's failure amounts to.
type setback struct {
	// poisoned says that the prompt is to blame.
	poisoned bool
	// wantsTest says that only another prompt can tell, and none has come.
	wantsTest bool
	wait      time.Duration
	since     time.Time
}

// failed records that a step's tries, the last of them sent at the given time, ended in an outage.
func (h *health) failed(key stepKey, f *fault, probe bool, sent, now time.Time) setback {
	h.mu.Lock()
	defer h.mu.Unlock()
	b := h.breaker(key.route)
	past, known := h.steps.Get(key)
	singledOut := f.suspect && known && b.answered.After(past.last)
	if f.suspect && key.step != "" {
		past.first, past.last = cmp.Or(past.first, now), now
		past.failures++
		if singledOut {
			past.singledOut++
		}
		if past.singledOut >= singledOutBusyLimit || (past.singledOut >= singledOutLimit && !f.busy) {
			h.steps.Remove(key)
			return setback{poisoned: true}
		}
		h.steps.Add(key, past)
	}
	wantsTest := f.suspect && past.failures >= testEvery && (singledOut || past.failures%testEvery == 0)
	if b.outage == nil && (singledOut || (f.suspect && b.answered.After(sent))) {
		// The route works for others, so only this step waits.
		return setback{wantsTest: wantsTest, wait: max(h.backoff, f.wait), since: cmp.Or(past.first, now)}
	}
	h.open(b, key.route, f, probe, now)
	return setback{wantsTest: wantsTest, wait: h.wait(b, key, now), since: b.since}
}

func (h *health) open(b *breaker, r route, f *fault, probe bool, now time.Time) {
	changed := b.outage == nil || b.outage.permanent != f.permanent
	switch {
	case b.outage == nil:
		b.since, b.pause, b.reopenAt = now, h.backoff, now
	case probe:
		b.pause = min(2*b.pause, longestPause*h.backoff)
	}
	if until := now.Add(max(b.pause, f.wait)); until.After(b.reopenAt) {
		b.reopenAt = until
	}
	// The detail stays out: it belongs to one case, and this is shown to all.
	b.outage = &fault{summary: f.summary, permanent: f.permanent, throttled: f.throttled}
	if changed {
		h.onState(r.endpoint, true, r.model+": "+f.summary)
	}
}
