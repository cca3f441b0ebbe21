package protocol

import (
	"math"
	"strconv"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// drawnForShadow draws lots by the case's key, so that a replay draws the same.
func (s *state) drawnForShadow() bool {
	if !s.onShortcut() || s.record.Namespace != ledger.Live {
		return false
	}
	lot, _ := strconv.ParseUint(s.record.Key()[24:], 16, 32) // Keys are hexadecimal.
	return float64(lot) < s.book.Prefilter.Shadow*(math.MaxUint32+1)
}

// dropShadow undoes the draw for a verdict that is held after all. Only a released one gets a second opinion.
func (s *state) dropShadow() {
	if s.record.Shadowed {
		s.record.Shadowed, s.Kin = false, s.Kin[:len(s.Kin)-1]
	}
}

// OpenShadow returns record 0 of the second opinion on a low-risk verdict.
// It keeps the original's date and extracted facts, so that the gate sees the same case.
func OpenShadow(book *playbook.Playbook, body ledger.Case, original ledger.Ledger, at time.Time) (ledger.Record, error) {
	record, err := opening(book, ledger.Shadow, body, at)
	if err != nil {
		return record, err
	}
	s := state{Ledger: &record.Ledger, book: book, record: &record}
	s.Dated, s.Extracts, s.Sights = original.AsOf(), original.Extracts, original.Sights
	s.Shadows = &ledger.Verdict{Outcome: original.Verdict.Outcome, Outputs: original.Verdict.Outputs}
	s.ask(ledger.Gate, ledger.StepGate)
	s.assignTeam(body)
	return record, nil
}

// shadowFinding is the reason that a decided shadow carries.
func (s *state) shadowFinding() []reason {
	if s.Shadows == nil {
		return nil
	}
	released := choiceOf(s.Shadows.Outcome, s.Shadows.Outputs)
	if released == choiceOf(s.Verdict.Outcome, s.Verdict.Outputs) {
		return []reason{{ledger.ReasonShadowAgrees, "agrees with the released verdict"}}
	}
	return []reason{{ledger.ReasonShadowDiffers, "differs from the released verdict, " + released}}
}
