package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	defaultCap = 1024
	// thinkingRoom is added to the cap of a model whose reasoning counts against it.
	thinkingRoom = 4096
	// highestCap bounds raising, and is the most that some hosted models accept.
	highestCap = 16384
	// leastCap is sent even where the window looks full, since the estimate may be high.
	leastCap = 256
	// maxNote bounds, in characters, what a re-ask says was wrong.
	maxNote = 1200
)

var (
	errCutOff  = errors.New("the reply was cut off at the token limit")
	errTooLong = errors.New("the reply was too long and was cut off; be much briefer")
	errLooping = errors.New("the reply repeated itself or ran on in white space; write compact JSON, briefly, and stop")
	errNoRoom  = errors.New("the reply was cut off for lack of room; be much briefer")
)

// asking is the state of one Ask.
type asking struct {
	*Client
	request Request
	usage   ledger.Usage
	// asks counts answered requests.
	asks int
}

// askModel asks and re-asks one model. A failure leaves the other models to try; an error does not.
func (a *asking) askModel(ctx context.Context, t target) (reply Reply, failure *Error, err error) {
	r := a.request
	q := prompt{system: r.System, blocks: r.Blocks, picture: r.Picture, schema: r.Schema, temperature: r.Temperature, odds: r.Odds}
	if t.ContextTokens > 0 && q.exceeds(t.ContextTokens) {
		summary := fmt.Sprintf("the prompt has over %d tokens and the model's context size is %d", q.sum(words.FewestTokens), t.ContextTokens)
		return Reply{}, tooLarge(summary).asError(t), nil
	}
	var problem error
	for a.asks < MaxAsks {
		got, failure, err := a.complete(ctx, t, q)
		if failure != nil || err != nil {
			return Reply{}, failure, err
		}
		if failure, err := a.checkReadWhole(ctx, t, q, got); failure != nil || err != nil {
			return Reply{}, failure, err
		}
		switch {
		case got.looped:
			problem = errLooping
		case got.brokeGrammar:
			q.plainSchema, problem = true, errMalformed
		case got.cutOff:
			q.cap, problem = got.nextCap()
		default:
			var answer attempt
			if answer, problem = extract(got.answer(), r.Schema, r.Blocks); problem != nil {
				q.misshapen = true
			} else if r.Check != nil {
				problem = r.Check(answer.value, a.asks >= MaxAsks)
			}
			if problem == nil {
				return Reply{Value: answer.value, Model: t.Model, Usage: a.usage, object: answer.text, written: got.written}, nil, nil
			}
		}
		q.note = strings.TrimSpace(fmt.Sprintf("Your last reply could not be used: %s\nAnswer again with one JSON object and nothing else.\n%s",
			clip(problem.Error(), maxNote), r.Reminder))
	}
	if errors.Is(problem, errNoRoom) {
		return Reply{}, tooLarge("the prompt leaves too little of the model's context size for a reply").asError(t), nil
	}
	cause := fmt.Sprintf("no usable reply from %s in %d tries: %s", t.name(), MaxAsks, t.quote(problem.Error(), maxNote))
	return Reply{}, &Error{Kind: Unusable, Endpoint: t.Endpoint(), Cause: cause}, nil
}

// firstCap is the cap to send until a cut-off reply shows better.
func firstCap(wanted int, p profile, input int) int {
	limit := cmp.Or(max(wanted, 0), defaultCap)
	if p.thinks {
		limit += thinkingRoom
	}
	if p.window > 0 && !p.stopsAtWindow {
		return min(limit, max(p.window-input, leastCap))
	}
	return limit
}

// nextCap chooses the cap after a cut-off reply, and what to tell the model.
func (e exchange) nextCap() (int, error) {
	if isLooping(e.text) || isLooping(e.reasoning) {
		return e.cap, errLooping
	}
	raised := 2 * e.cap
	if e.text == "" || e.reasoning != "" {
		// Reasoning took the budget, and the answer is still to come.
		raised = 4 * e.cap
	}
	raised = min(raised, highestCap)
	if e.window > 0 {
		const noteTokens = 128
		room := e.window - e.tokens.input - noteTokens
		if room <= e.cap {
			return min(e.cap, max(room, leastCap)), errNoRoom
		}
		raised = min(raised, room)
	}
	if raised <= e.cap || e.oversized {
		return e.cap, errTooLong
	}
	return raised, errCutOff
}

// isLooping reports a text that ends in white space or in one passage over and over. A higher
// cap would only buy more of it.
func isLooping(text string) bool {
	const blankTail, longestPassage, leastRepeats, leastSpan = 64, 400, 4, 120
	if len(text)-len(strings.TrimRightFunc(text, unicode.IsSpace)) >= blankTail {
		return true
	}
	for period := 1; period <= longestPassage; period++ {
		span := max(period*leastRepeats, leastSpan)
		if span > len(text) {
			return false
		}
		if tail := text[len(text)-span:]; tail[period:] == tail[:span-period] {
			return true
		}
	}
	return false
}
