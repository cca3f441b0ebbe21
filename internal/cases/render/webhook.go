package render

import "github.com/gavel/gavel/pkg/bus"

// WebhookState says in a word how a receiver stands.
func WebhookState(w bus.Webhook) string {
	switch {
	case w.Paused:
		return "paused"
	case w.Waiting+w.Taken == 0:
		return "current"
	case w.Failure != nil && w.Failure.Seq >= w.OldestSeq:
		return "failing"
	case w.Pulls+w.Taken == 0:
		return "unserved"
	}
	return "sending"
}

// Webhook describes a receiver's backlog and its last failure.
func Webhook(w bus.Webhook) string {
	var p page
	p.line(0, "%s  %s", w.Name, WebhookState(w))
	if w.OldestSeq > 0 {
		p.line(1, "%s undelivered, from event %d of %s", Count(w.Waiting+w.Taken, "event"), w.OldestSeq, clock(w.Oldest))
	}
	if f := w.Failure; f != nil {
		p.line(1, "last failure at %s, event %d, attempt %d: %s", clock(f.At), f.Seq, f.Attempt, f.Cause)
	}
	return p.String()
}
