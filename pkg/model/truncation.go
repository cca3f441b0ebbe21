package model

import (
	"context"
	"fmt"
	"math/bits"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
)

const (
	// leastLoss is how far under the fewest possible tokens a count must be to prove a cut by itself.
	leastLoss = 1500
	// paddingWords lengthen a prompt whose count is in doubt.
	paddingWords = 200
	// smallestWindow is the least that servers default to.
	smallestWindow = 2048
)

// exceeds reports whether the prompt has more tokens than limit with any tokenizer.
func (q prompt) exceeds(limit int) bool {
	// A word takes two bytes with its space, so most prompts are too short to need counting.
	return q.sum(func(text string) int { return len(text)/2 + 1 }) > limit && q.sum(words.FewestTokens) > limit
}

// checkReadWhole fails if the server cut the prompt without saying so.
func (a *asking) checkReadWhole(ctx context.Context, t target, q prompt, got exchange) (*Error, error) {
	switch {
	case got.counted == 0:
		return nil, nil
	case q.exceeds(max(got.counted*10/6, got.counted+leastLoss)):
	case !got.mayCut || !q.looksCutTo(got.counted):
		return nil, nil
	case a.asks < MaxAsks:
		// A count that a window bounds does not grow with the prompt.
		q.note, q.cap, q.odds = q.note+strings.Repeat(" word", paddingWords), 1, false
		longer, failure, err := a.complete(ctx, t, q)
		if failure != nil || err != nil || longer.counted >= got.counted+paddingWords/2 {
			return failure, err
		}
	}
	summary := fmt.Sprintf("the server read only %d tokens of a longer prompt, so its context size is too small", got.counted)
	return tooLarge(summary).asError(t), nil
}

// looksCutTo reports a count that is under the prompt's words, or is low and lies at a usual window size.
func (q prompt) looksCutTo(counted int) bool {
	const slack = 4
	nearest := 1 << (bits.Len(uint(counted+slack)) - 1)
	if nearest < smallestWindow {
		return false
	}
	return (counted <= nearest+slack && counted*8 < q.sum(words.LikelyTokens)*7) || q.exceeds(counted)
}
