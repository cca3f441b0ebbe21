package protocol

import (
	"slices"

	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/ledger"
)

// assignTeam gives a new or amended case its team, so that it has one while it waits for the gate. Call it once that step is queued.
func (s *state) assignTeam(body ledger.Case) {
	if s.book.Team == "" {
		return
	}
	c := caseview.Of(s.book, body, *s.Ledger).Case
	extracting := slices.ContainsFunc(s.Pending, func(task ledger.Task) bool { return task.Step == ledger.StepExtract })
	// A default that extraction is about to replace would show the case to the wrong team meanwhile.
	if !extracting || !s.book.TeamAwaitsExtraction(c) {
		s.Team = s.book.TeamOf(c, s.AsOf())
	}
}

// takeGateReport stores the gate's finding. Its team counts the extracted facts too.
func (s *state) takeGateReport(report *ledger.GateReport) {
	if s.Gate = report; s.Parent == nil {
		s.Team = report.Team
	}
}
