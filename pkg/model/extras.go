package model

import (
	"context"
	"strings"
)

// extras are settings that a request can do without, and that some servers reject.
type extras uint8

const (
	extraOdds extras = 1 << iota
	extraBreakpoints
	extraThinkLevel
)

// extraWords are how a complaint names each extra.
var extraWords = []struct {
	extra extras
	word  string
}{{extraOdds, "logprob"}, {extraBreakpoints, "prompt_cache"}, {extraThinkLevel, "think value"}}

// extras are those that the request will carry.
func (q prompt) extras(p profile) (sent extras) {
	if q.odds {
		sent |= extraOdds
	}
	if p.cache == cacheBreakpoint {
		sent |= extraBreakpoints
	}
	if p.thinkLevel {
		sent |= extraThinkLevel
	}
	return sent
}

func (p profile) without(dropped extras) profile {
	p.odds = p.odds && dropped&extraOdds == 0
	p.thinkLevel = p.thinkLevel && dropped&extraThinkLevel == 0
	if p.cache == cacheBreakpoint && dropped&extraBreakpoints != 0 {
		p.cache = automaticCache
	}
	return p
}

// blame picks the extra that a fault names or, for a rejection that names none, the first that was sent.
func (sent extras) blame(f *fault) extras {
	if f == nil || sent == 0 {
		return 0
	}
	for _, known := range extraWords {
		if sent&known.extra != 0 && strings.Contains(strings.ToLower(f.detail), known.word) {
			return known.extra
		}
	}
	if f.kind == Rejected {
		return sent & -sent
	}
	return 0
}

// sendWithExtras goes on without the extras that a server rejects, and remembers them if that helps.
func (a *asking) sendWithExtras(ctx context.Context, t target, q prompt) (exchange, error) {
	remembered, _ := a.rejected.Load(t.route())
	known, _ := remembered.(extras)
	for q.dropped = known; ; {
		got, err := a.send(ctx, t, q)
		if err == nil && got.blamed != 0 {
			q.dropped |= got.blamed
			continue
		}
		if err == nil && got.fault == nil && q.dropped != known {
			a.rejected.Store(t.route(), q.dropped)
		}
		return got, err
	}
}
