package model

import (
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"time"
)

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

func tooLarge(summary, detail string) *fault {
	const fix = ": raise the server's context size (llama.cpp -c, vLLM --max-model-len, OLLAMA_CONTEXT_LENGTH)," +
		" set context_tokens or --model-context to its true size, or shorten the case"
	return &fault{kind: TooLarge, summary: summary + fix, detail: detail}
}

// transportFault explains a request that got no whole response.
func transportFault(t target, err error, reached bool) *fault {
	var located *url.Error
	if errors.As(err, &located) {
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
