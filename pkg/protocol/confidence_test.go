package protocol

import (
	"testing"

	"github.com/gavel/gavel/pkg/ledger"
)

func TestHeldForConfidenceGoesByTheCodeWhereThereIsOne(t *testing.T) {
	const words = "the verdict's confidence is 0.5, under 0.75"
	for name, c := range map[string]struct {
		reasons []string
		codes   []ledger.ReasonCode
		want    bool
	}{
		"reworded":            {[]string{"too unsure"}, []ledger.ReasonCode{ledger.ReasonLowConfidence}, true},
		"the words alone":     {[]string{words}, []ledger.ReasonCode{ledger.ReasonReleaseCheck}, false},
		"with another reason": {[]string{words, "b"}, []ledger.ReasonCode{ledger.ReasonLowConfidence, ledger.ReasonEarlierReview}, false},
		"stored before codes": {[]string{words}, nil, true},
		"stored for another":  {[]string{"the direct answer is unsure"}, nil, false},
	} {
		if got := HeldForConfidence(ledger.Ledger{Status: ledger.NeedsReview, Reasons: c.reasons, ReasonCodes: c.codes}); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
