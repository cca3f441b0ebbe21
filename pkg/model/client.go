package model

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// Every connection is kept for its idle time: any lower limit would reopen some for each wave of concurrent calls.
const idleConnectionsPerHost = math.MaxInt32

// Options configures a [Client]. The zero value is ready for use.
type Options struct {
	// HTTPClient replaces the default. Redirects are not followed, whatever its policy.
	HTTPClient *http.Client
	// Func answers for the model that [FuncConfig] describes.
	Func Func
	// Backoff is the first wait before a retry, and the first pause of an endpoint that is down.
	// Pauses grow to 30 times as long. Zero means a second.
	Backoff time.Duration
	// OnState is told when a model at an endpoint goes down, and when all of them are up again.
	// The cause holds no key and no prompt text. It must return quickly and not call the Client.
	OnState func(endpoint string, down bool, cause string)
}

// Client calls models. Share one in a process: it is safe for concurrent use, and remembers
// which endpoints are down.
type Client struct {
	http      *http.Client
	backoff   time.Duration
	health    *health
	directory *directory
	yield     cacheYield
	// rejected holds, by route, the extras that its server does not take.
	rejected sync.Map
}

// NewClient returns a client. It makes no request.
func NewClient(options Options) *Client {
	var client http.Client
	if options.HTTPClient != nil {
		client = *options.HTTPClient
	} else {
		client.Transport = &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			ForceAttemptHTTP2:   true,
			TLSHandshakeTimeout: 10 * time.Second,
			MaxIdleConnsPerHost: idleConnectionsPerHost,
			IdleConnTimeout:     90 * time.Second,
		}
	}
	if options.Func != nil {
		client.Transport = funcTransport{options.Func, cmp.Or(client.Transport, http.DefaultTransport)}
	}
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if options.Backoff <= 0 {
		options.Backoff = time.Second
	}
	return &Client{
		http:      &client,
		backoff:   options.Backoff,
		health:    newHealth(options.Backoff, options.OnState),
		directory: &directory{http: &client},
		yield:     cacheYield{unread: map[route]int{}},
	}
}

// Ask returns the first reply that fits the request's schema and passes its check.
//
// It moves to the next model after any failure but [Unusable], which has used up the asks. If no
// model serves, the primary's kind of failure is returned. The error is an [*Error], the Meter's error or the context's.
func (c *Client) Ask(ctx context.Context, request Request) (Reply, error) {
	targets, err := request.targets()
	if err != nil {
		return Reply{}, err
	}
	a := &asking{Client: c, request: request}
	var reported *Error
	for _, t := range targets {
		reply, failure, err := a.askModel(ctx, t)
		switch {
		case err != nil:
			return Reply{Usage: a.usage}, err
		case failure == nil:
			return reply, nil
		case failure.Kind == Unusable:
			return Reply{Usage: a.usage}, failure
		case reported == nil || endsSooner(failure, reported):
			reported = failure
		}
		if a.asks >= MaxAsks {
			break
		}
	}
	return Reply{Usage: a.usage}, reported
}

// endsSooner compares two outages.
func endsSooner(a, b *Error) bool {
	if a.Kind != Unavailable || b.Kind != Unavailable {
		return false
	}
	if a.Permanent || b.Permanent {
		return !a.Permanent
	}
	return a.Wait < b.Wait
}

func (r Request) targets() ([]target, error) {
	if len(r.Models) == 0 {
		return nil, setUpError("", errors.New("no model is configured: set --model-url and --model, or name one in the playbook"))
	}
	if err := checkSchema(r.Schema); err != nil {
		return nil, &Error{Kind: Rejected, Cause: err.Error()}
	}
	targets := make([]target, len(r.Models))
	for i, cfg := range r.Models {
		var err error
		if targets[i], err = newTarget(cfg); err != nil {
			return nil, setUpError(cfg.Endpoint(), err)
		}
	}
	return targets, nil
}

// setUpError is an outage, since the case is not at fault and can go on once the set-up is mended.
func setUpError(endpoint string, err error) *Error {
	return &Error{
		Kind: Unavailable, Endpoint: endpoint, Cause: err.Error(),
		Permanent: true, Wait: longestPause * time.Second, Since: time.Now(),
	}
}

// Window returns a model's context size in tokens: as configured, or as a self-hosted server
// reports it, or else 0.
func (c *Client) Window(ctx context.Context, cfg Config) int {
	t, err := newTarget(cfg)
	if err != nil || cfg.ContextTokens > 0 || t.keyFault() != nil {
		return max(cfg.ContextTokens, 0)
	}
	return c.directory.profile(ctx, t).window
}

// Probe checks that a model can be reached and can fill in a schema, with one tiny prompt.
func (c *Client) Probe(ctx context.Context, cfg Config) error {
	q := testPrompt()
	_, err := c.Ask(ctx, Request{
		Role: "doctor", Step: "probe", Models: []Config{cfg},
		Blocks: q.blocks, Schema: q.schema, MaxTokens: q.cap,
	})
	return err
}

func testPrompt() prompt {
	return prompt{
		blocks: []string{`Reply with this JSON object and nothing else: {"ok": true}`},
		schema: &jsonschema.Schema{
			Type:       "object",
			Properties: map[string]*jsonschema.Schema{"ok": {Type: "boolean"}},
			Required:   []string{"ok"},
		},
		cap: 64,
	}
}
