package model

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"time"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	// maxTries bounds the sends of one request to one model, while it meets outages.
	maxTries = 3
	// shortWait is the longest wait a provider can ask for that is spent inside Ask.
	shortWait = 5 * time.Second
	// testTimeout bounds the test prompt that tells a bad prompt from an outage.
	testTimeout = 30 * time.Second
)

// exchange is one request and what came of it.
type exchange struct {
	completion
	fault *fault
	sent  time.Time
	// reached says that the endpoint saw the request, and abandoned that we stopped waiting for it.
	reached, abandoned bool
	oversized          bool
	// counted is the prompt's tokens as the server gave them, where tokens may hold an estimate.
	counted     int
	cap, window int
	// blamed are the extras that may have caused the fault.
	blamed extras
	// mayCut says that the server is not known to reject a prompt that is too long.
	mayCut bool
}

func (e exchange) isOutage() bool { return e.fault != nil && e.fault.kind == Unavailable }

// complete gets one answer from a model, through its breaker and a few retries.
func (a *asking) complete(ctx context.Context, t target, q prompt) (exchange, *Error, error) {
	if err := ctx.Err(); err != nil {
		return exchange{}, nil, err
	}
	key := stepKey{t.route(), a.request.Step}
	probe, outage := a.health.admit(key, time.Now())
	if outage != nil {
		return exchange{}, outage, nil
	}
	suspect := false
	for try := 1; ; try++ {
		// A server can fail on log-probabilities without saying so.
		q.odds = q.odds && try < maxTries
		got, err := a.sendWithExtras(ctx, t, q)
		if err != nil {
			return got, nil, err
		}
		if !got.isOutage() {
			a.asks++
			a.health.answered(key, got.sent)
			if got.fault != nil {
				return got, got.fault.asError(t), nil
			}
			return got, nil, nil
		}
		// A prompt that crashes a server meets a refused connection next.
		suspect = got.fault.suspect || (suspect && !got.reached)
		if try == maxTries || probe || got.fault.noRetry || got.fault.wait > shortWait || a.health.isDown(key.route) {
			got.fault.suspect = suspect
			failure, err := a.giveUp(ctx, t, got, probe)
			return got, failure, err
		}
		pause := a.backoff << (try - 1)
		select {
		case <-time.After(max(got.fault.wait, pause/2) + rand.N(pause/2+1)): //nolint:gosec // Jitter is no secret.
		case <-ctx.Done():
			return got, nil, ctx.Err()
		}
	}
}

// giveUp decides between an outage, after which the step comes back, and a prompt that will never pass.
func (a *asking) giveUp(ctx context.Context, t target, last exchange, probe bool) (*Error, error) {
	failure := last.fault.asError(t)
	result := a.health.failed(stepKey{t.route(), a.request.Step}, last.fault, probe, last.sent, time.Now())
	if result.poisoned {
		failure.Kind, failure.Permanent = Rejected, false
		failure.Cause = "this prompt keeps failing while the endpoint answers others: " + failure.Cause
		return failure, nil
	}
	failure.Wait, failure.Since = result.wait, result.since
	if !result.wantsTest {
		return failure, nil
	}
	// Without this, a bad prompt that is the last work left would look like an outage for ever.
	t.Timeout = min(cmp.Or(t.Timeout, testTimeout), testTimeout)
	test, err := a.send(ctx, t, testPrompt())
	if err == nil && !test.isOutage() {
		a.asks++
		a.health.answered(stepKey{route: t.route()}, test.sent)
		failure.Wait, failure.Permanent = a.backoff, false
	}
	return failure, err
}

// send makes one metered request. Its error is the Meter's, the context's or a request that
// cannot be encoded; what the endpoint did wrong is in the exchange.
func (a *asking) send(ctx context.Context, t target, q prompt) (exchange, error) {
	if f := t.keyFault(); f != nil {
		return exchange{fault: f, sent: time.Now()}, nil
	}
	p := a.directory.profile(ctx, t).without(q.dropped)
	p.output, q.cache = q.shareCache(p, a.yield.readsBack(t.route()))
	input := q.sum(words.LikelyTokens) + words.LikelyTokens(q.note)
	if q.picture != nil {
		input += pictureTokens
	}
	if p.hosted() && p.output == outputSchema {
		input += words.LikelyTokens(string(q.sentSchema(p)))
	}
	q.cap = cmp.Or(q.cap, firstCap(a.request.MaxTokens, p, input))
	q.odds = q.odds && p.odds
	address, body, err := completionRequest(t, p, q)
	if err != nil {
		return exchange{}, &Error{Kind: Rejected, Endpoint: t.Endpoint(), Cause: "the request cannot be encoded: " + err.Error()}
	}
	if err := ctx.Err(); err != nil {
		return exchange{}, err
	}
	var settle func(ledger.Usage)
	if meter := a.request.Meter; meter != nil {
		worst := tokens{input: input, output: q.cap}
		if q.cache.marker != automaticCache && t.Price.write() > t.Price.Input {
			worst.written = q.prefix(q.cache.blocks).sum(words.LikelyTokens)
		}
		if settle, err = meter.Admit(ctx, t.Config, worst.usage(t.Price)); err != nil {
			return exchange{}, err
		}
	}
	got := a.post(ctx, t, p, address, body, q.responseLimit())
	got.blamed, got.mayCut = q.extras(p).blame(got.fault), p.api == chatAPI && (p.provider == "ollama" || p.provider == "generic")
	if q.cache.marker != automaticCache && q.cache.blocks == len(q.blocks)-1 {
		a.yield.record(t.route(), got.tokens)
	}
	got.cap, got.window, got.counted = q.cap, p.window, got.tokens.input
	got.estimateMissing(input)
	used := got.usage(t.Price)
	a.usage = a.usage.Plus(used)
	if settle != nil {
		settle(used)
	}
	if got.isOutage() {
		return got, ctx.Err()
	}
	return got, nil
}

func (a *asking) post(ctx context.Context, t target, p profile, address url.URL, body []byte, limit int) exchange {
	// The deadline covers the body too, which a busy server pads to keep the connection alive.
	timeout := p.timeout(t.Config)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	header := t.authorization(p.provider)
	header.Set("Content-Type", "application/json")
	header.Set("X-Gavel-Role", clip(a.request.Role, maxQuoted))
	header.Set("X-Gavel-Step", clip(a.request.Step, maxQuoted))

	got := exchange{sent: time.Now()}
	response, reached, err := t.do(ctx, a.http, http.MethodPost, address, body, header)
	got.reached = reached
	var data []byte
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
		_ = response.Body.Close()
	}
	switch {
	case err != nil && reached && ctx.Err() != nil:
		got.abandoned = true
		got.fault = glitch(fmt.Sprintf("no reply within %s: raise timeout, or lower --concurrency", timeout), "")
		got.fault.noRetry = true
	case err != nil:
		got.fault = transportFault(t, err, reached)
	case len(data) > limit && response.StatusCode == http.StatusOK:
		got.cutOff, got.oversized = true, true
	default:
		got.completion, got.fault = readResponse(t, response.StatusCode, response.Header, data)
	}
	return got
}

// estimateMissing fills in the counts of a request that was worked on. Errors are not billed.
func (e *exchange) estimateMissing(input int) {
	output := words.LikelyTokens(e.text) + words.LikelyTokens(e.reasoning)
	if e.fault != nil && !e.abandoned && output == 0 {
		return
	}
	if e.cutOff {
		output = e.cap
	}
	e.tokens.input, e.tokens.output = cmp.Or(e.tokens.input, input), cmp.Or(e.tokens.output, output)
}

func (e exchange) usage(price Price) ledger.Usage {
	if !e.reached {
		return ledger.Usage{}
	}
	used := e.tokens.usage(price)
	if e.isOutage() || e.blamed != 0 {
		used.Unanswered = 1
	}
	return used
}
