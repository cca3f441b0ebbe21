package protocol

import (
	"math"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

// Confidence ranks a verdict from 0 to 1, by its findings, its share of the votes or else its score.
// Only the first is a probability. A verdict with none of them has 0.
func Confidence(v ledger.Verdict) float64 {
	var confidence float64
	switch {
	case v.Rule != nil:
		confidence = v.Confidence
	case v.Votes != nil:
		confidence = float64(v.Votes.For) / float64(v.Votes.Of)
	case v.Assessment != nil && v.Assessment.Recommended:
		confidence = float64(v.Assessment.Score) / 100
	case v.Assessment != nil:
		confidence = float64(100-v.Assessment.Score) / 100
	case v.Total > 0:
		confidence = (v.Total - 1) / 4
	}
	return math.Round(1000*confidence) / 1000
}

// HeldForConfidence reports whether a case passed every release check but the calibrated threshold.
func HeldForConfidence(l ledger.Ledger) bool {
	if len(l.ReasonCodes) == 0 && len(l.Reasons) == 1 {
		// A record from before revision 2 has only its words, which can no longer change.
		return l.Status == ledger.NeedsReview && strings.HasPrefix(l.Reasons[0], "the verdict's confidence is")
	}
	return slices.Equal(l.ReasonCodes, []ledger.ReasonCode{ledger.ReasonLowConfidence})
}
