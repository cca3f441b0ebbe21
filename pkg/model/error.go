package model

import (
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
