package words_test

import (
	"fmt"
	"testing"

	"github.com/gavel/gavel/internal/text/words"
)

func TestMentions(t *testing.T) {
	for want, texts := range map[string][]string{
		"true false": {
			"It was DROPPED.", "It won't start since I dropped it.", "It does not work, it dropped off a shelf.", "No dents; a drop broke it.",
			"It was sold as seen.", "机身跌落所致。", "It keeps smoking.", "A drop-damaged case.",
		},
		"false true":  {"No liquid, drop or repair.", "It has never been dropped.", "I didn't drop it.", "无跌落痕迹。"},
		"true true":   {"It was not dropped, but it smoked."},
		"false false": {"It has a dropper.", "It was seen and sold.", "The customer rang."},
	} {
		for _, text := range texts {
			if got := fmt.Sprint(words.Mentions(text, []string{"drop", "smoke", "custom", "sold as seen", "跌落"})); got != want {
				t.Errorf("%q: got %s, want %s", text, got, want)
			}
		}
	}
}
