package protocol

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
)

// hear files a speech by round and seat, so that the order of arrival does not matter.
// Only parallel speeches change their ids by that, and no role has seen those yet.
func (s *state) hear(task ledger.Task, speech ledger.Speech) {
	speech.Round, speech.Side, speech.Seat = 0, task.Role, task.Seat
	if task.Step == ledger.StepExchange || task.Step == ledger.StepRebut {
		speech.Round = s.Round + 1
	}
	s.Speeches = append(slices.Clone(s.Speeches), speech)
	slices.SortStableFunc(s.Speeches, func(a, b ledger.Speech) int { return cmp.Or(a.Round-b.Round, a.Seat-b.Seat) })
	for i := range s.Speeches {
		s.Speeches[i].ID = fmt.Sprintf("turn:%d", i+1)
	}
}
