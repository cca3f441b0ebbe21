package protocol

import (
	"math"
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
)

// twiceRunning is how often a round must disappoint, or an issue be rated low, before it counts.
const twiceRunning = 2

// mark takes in the judge's rating of a round.
func (s *state) mark(marks ledger.Marks) {
	scores := map[string]int{}
	for criterion, score := range marks.Scores {
		scores[criterion] = score.Value
	}
	if s.record.Turn.Task.Step == ledger.StepScore {
		s.Totals = append(s.Totals, s.total(scores))
	} else {
		s.Totals = append(s.Totals, mean(scores))
	}
	for i := range s.Issues {
		issue := &s.Issues[i]
		switch {
		case !issue.Standing():
		case !slices.Contains(marks.Weak, issue.ID):
			issue.Weak = 0
		default:
			if issue.Weak++; issue.Weak == twiceRunning {
				issue.Status = ledger.IssueRemoved
			}
		}
	}
}

func mean(scores map[string]int) float64 {
	sum := 0
	for _, score := range scores {
		sum += score
	}
	return math.Round(100*float64(sum)/float64(max(1, len(scores)))) / 100
}

func (s *state) plateaued() bool {
	last := len(s.Totals) - 1
	if last < twiceRunning {
		return false
	}
	for i := last; i > last-twiceRunning; i-- {
		// Totals have two decimals, and 4.1 - 4 is a little under 0.1.
		if gain := math.Round(100*(s.Totals[i]-s.Totals[i-1])) / 100; gain >= s.bounds().MinGain {
			return false
		}
	}
	return true
}
