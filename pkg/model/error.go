package model

import (
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"
)

// Kind says what a caller can do about an [Error].
type Kind string

// Only [Unavailable] is worth asking again.
const (
	// Refused means that the model or a content filter declined the prompt.
	Refused Kind = "refused"
	// TooLarge means that the prompt does not fit the context size, or was silently cut.
	TooLarge Kind = "too_large"
	// Unusable means that no reply was valid, re-asks included.
	Unusable Kind = "unusable"
	// Rejected means that the endpoint works but will not serve this request.
	Rejected Kind = "rejected"
	// Unavailable means that the endpoint serves nobody at present.
	Unavailable Kind = "unavailable"
)

// Error is a failure to get an answer from a model.
type Error struct {
	Kind Kind
	// Endpoint is the [Config.Endpoint] that failed.
	Endpoint string
	// Cause never holds the key. It may quote the provider, and so this request's prompt: store
	// it with the case, and log what [Options.OnState] is given instead.
	Cause string
	// Wait says when to come back, and Since when the outage began. Both are for Unavailable.
	Wait  time.Duration
	Since time.Time
	// Permanent marks an outage that a person must end, such as a refused key.
	Permanent bool
	// Throttled marks an outage in which the provider is up, and asks for fewer requests.
	Throttled bool
}

func (e *Error) Error() string {
	if e.Endpoint == "" {
		return e.Cause
	}
	return e.Endpoint + ": " + e.Cause
}

// maxQuoted bounds, in characters, the provider's text in a cause.
const maxQuoted = 300

// clip puts text on one line of at most limit characters.
func clip(text string, limit int) string {
	printable := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
	runes := []rune(strings.Join(strings.Fields(printable), " "))
	if len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return string(runes)
}

// fault is why one request failed.
type fault struct {
	kind Kind
	// summary is in our own words, so it can be logged and shown to other cases. detail is the
	// provider's, and may repeat the prompt or the key.
	summary, detail string
	// wait is what the provider asked for.
	wait                 time.Duration
	permanent, throttled bool
	// noRetry rules out another try within this Ask.
	noRetry bool
	// suspect says that the prompt, and not the endpoint, could be to blame.
	suspect bool
	// busy says that the provider put it down to load.
	busy bool
}

// glitch is a failure that may pass, or may be this prompt's doing.
func glitch(summary, detail string) *fault {
	return &fault{kind: Unavailable, summary: summary, detail: detail, suspect: true}
}

// standstill is an outage that a person must end.
func standstill(summary string) *fault {
	return &fault{kind: Unavailable, summary: summary, permanent: true, noRetry: true}
}

func tooLarge(summary string) *fault {
	const fix = ": raise the server's context size (llama.cpp -c, vLLM --max-model-len, OLLAMA_CONTEXT_LENGTH)," +
		" set context_tokens or --model-context to its true size, or shorten the case"
	return &fault{kind: TooLarge, summary: summary + fix}
}

// transportFault explains a request that got no whole response.
func transportFault(t target, err error, reached bool) *fault {
	if located, ok := errors.AsType[*url.Error](err); ok {
		// Its text has the whole URL.
		err = located.Err
	}
	var untrusted *tls.CertificateVerificationError
	switch {
	case reached:
		return glitch("the connection broke before the reply was complete", err.Error())
	case errors.As(err, &untrusted):
		return standstill("the server's TLS certificate is not accepted (" + t.quote(untrusted.Err.Error(), maxQuoted) +
			"): correct url, or name its authority in SSL_CERT_FILE")
	case errors.Is(err, http.ErrSchemeMismatch):
		return standstill("the server does not speak TLS: start url with http://")
	}
	return &fault{kind: Unavailable, summary: "cannot connect (" + t.quote(err.Error(), maxQuoted) + "): check url, and that the server is running"}
}

func (f *fault) cause(t target) string {
	if detail := t.quote(f.detail, maxQuoted); detail != "" {
		return f.summary + " (" + detail + ")"
	}
	return f.summary
}

func (f *fault) asError(t target) *Error {
	return &Error{Kind: f.kind, Endpoint: t.Endpoint(), Cause: f.cause(t), Permanent: f.permanent, Throttled: f.throttled}
}
