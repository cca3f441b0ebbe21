package model

import "time"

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
	// Cause never holds the key. Unless Kind is Unavailable it may quote the provider or the
	// model, and so the prompt: store it with the case and keep it out of logs.
	Cause string
	// Wait says when to come back, and Since when the outage began. Both are for Unavailable.
	Wait  time.Duration
	Since time.Time
	// Permanent marks an outage that a person must end, such as a refused key.
	Permanent bool
}

func (e *Error) Error() string {
	if e.Endpoint == "" {
		return e.Cause
	}
	return e.Endpoint + ": " + e.Cause
}
