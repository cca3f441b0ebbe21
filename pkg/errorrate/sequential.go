// Package errorrate says how often released verdicts are wrong, from people's blind answers to a sample of them.
// It is pure.
package errorrate

// The test is a bet that the rate is above the limit. A stake of 1 is spread over several higher rates, and over the
// answer at which the trouble begins. Each answer multiplies each part by its likelihood ratio. While the true rate is at
// most the limit, the sum is a supermartingale, so by Ville's inequality it ever reaches 20 with a chance of at most 5%.

// Threshold is the evidence at which a route is paused.
const Threshold = 20

const (
	// lateStake is kept for trouble that begins later, so that a long good record does not hide it.
	lateStake = 0.3
	// halfSpent is the number of answers after which half of that has been placed.
	halfSpent = 1000
)

// alternatives are the higher rates, as multiples of the limit's odds, with their shares of the stake.
var alternatives = [...]struct{ odds, share float64 }{
	{1.1, 0.03}, {1.3, 0.07}, {1.7, 0.15}, {2.5, 0.25}, {4, 0.25}, {8, 0.15}, {25, 0.1},
}

// Test is a sequential test that a rate of errors is above a limit. The zero value has seen nothing.
type Test struct {
	Answers int `json:"answers"`
	Wrong   int `json:"wrong"`
	// Stakes is what the bet on each alternative has become.
	Stakes [len(alternatives)]float64 `json:"stakes"`
}

// unplaced is the stake that is still held back after some answers.
func unplaced(answers int) float64 {
	if answers == 0 {
		return 1
	}
	return lateStake * halfSpent / float64(halfSpent+answers)
}

// With returns the test after one more answer.
//
// Records store the result, so every machine must get the same bits. Hence there are no
// logarithms, and each product is converted, which keeps the compiler from fusing it with a sum.
func (t Test) With(wrong bool, limit float64) Test {
	placed := unplaced(t.Answers) - unplaced(t.Answers+1)
	for i, alternative := range alternatives {
		ratio := 1 / (1 + float64(limit*(alternative.odds-1)))
		if wrong {
			ratio *= alternative.odds
		}
		t.Stakes[i] = (t.Stakes[i] + float64(placed*alternative.share)) * ratio
	}
	if t.Answers++; wrong {
		t.Wrong++
	}
	return t
}

// Evidence is how much better the answers fit a rate above the limit than the limit itself. It starts at 1.
func (t Test) Evidence() float64 {
	sum := unplaced(t.Answers)
	for _, stake := range t.Stakes {
		sum += stake
	}
	return sum
}

// Exceeded reports whether the answers show that the rate is above the limit.
func (t Test) Exceeded() bool { return t.Evidence() >= Threshold }
