package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/gavel/gavel/internal/text/exactjson"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/version"
)

// drainedBytes of a reply are read and dropped, so that its connection can be used again.
const drainedBytes = 64 << 10

// Payload is the body of a request, in the shape that the specification recommends.
type Payload struct {
	Type      string          `json:"type" jsonschema:"gavel. and the event's type."`
	Timestamp time.Time       `json:"timestamp" jsonschema:"When the event happened, whenever it is sent."`
	Seq       uint64          `json:"seq" jsonschema:"The event's place in the stream."`
	Data      json.RawMessage `json:"data" jsonschema:"The event's body: a stop for gavel.stop, an overdue for gavel.overdue, a route for gavel.route_paused and gavel.route_resumed, and otherwise a result."`
}

// failure is an attempt that got no 2xx. Its cause has neither the URL, which may be
// a secret, nor the reply's body, which may quote the case.
type failure struct {
	cause string
	// status is zero if no reply came.
	status     int
	retryAfter time.Duration
}

// overloaded is true when the trouble is likely to be the receiver's, and not this event's.
func (f failure) overloaded() bool {
	switch f.status {
	case 0, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}

// newClient shares no connection with another receiver's.
func (r Receiver) newClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost, transport.MaxResponseHeaderBytes = r.concurrency, drainedBytes
	return &http.Client{
		Transport: transport, Timeout: r.timeout,
		// Following a redirect would let the receiver choose where cases go.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// post makes one attempt, and returns nil if the receiver took the event.
func (r Receiver) post(ctx context.Context, client *http.Client, event bus.Event) *failure {
	request, err := r.request(ctx, event, time.Now())
	if err != nil {
		return r.unanswered(err)
	}
	reply, err := client.Do(request)
	if err != nil {
		return r.unanswered(err)
	}
	// The status alone is the answer.
	_, _ = io.CopyN(io.Discard, reply.Body, drainedBytes)
	_ = reply.Body.Close()
	if reply.StatusCode/100 == 2 {
		return nil
	}
	cause := strings.TrimSpace(fmt.Sprintf("%d %s", reply.StatusCode, http.StatusText(reply.StatusCode)))
	if reply.StatusCode/100 == 3 {
		cause += ": redirects are not followed, so give the final URL"
	}
	return &failure{cause: cause, status: reply.StatusCode, retryAfter: retryAfter(reply.Header.Get("Retry-After"), time.Now())}
}

func (r Receiver) request(ctx context.Context, event bus.Event, now time.Time) (*http.Request, error) {
	// The data stays byte for byte the event's body, and no line feed follows, which a receiver might trim before it verifies.
	payload, err := exactjson.Marshal(Payload{Type: "gavel." + string(event.Type), Timestamp: event.At, Seq: event.Seq, Data: event.Body})
	if err != nil {
		return nil, err
	}
	signatures := make([]string, len(r.signers))
	for i, signer := range r.signers {
		if signatures[i], err = signer.Sign(event.ID, now, payload); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url.String(), bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "gavel/"+version.String())
	request.Header.Set(standardwebhooks.HeaderWebhookID, event.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	return request, nil
}

func (r Receiver) unanswered(err error) *failure {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		if wrapped.Timeout() {
			return &failure{cause: "no reply within " + r.timeout.String()}
		}
		err = wrapped.Err
	}
	return &failure{cause: fmt.Sprintf("%.200s", err)}
}

// retryAfter reads seconds or a date, and bounds them so that a mistake cannot put an event off for good.
func retryAfter(header string, now time.Time) (wait time.Duration) {
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil || errors.Is(err, strconv.ErrRange) {
		wait = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(header); err == nil {
		wait = at.Sub(now)
	}
	return min(max(wait, 0), usualPace.longestRetry)
}
