package caseview

import "github.com/gavel/gavel/pkg/ledger"

// assignTeam notes a case's team in the gate's report. A child case has its parent's.
func (d View) assignTeam(report *ledger.GateReport) {
	if d.book.Team == "" || d.ledger.Parent != nil {
		return
	}
	if report.Team = d.book.TeamOf(d.Case, d.ledger.AsOf()); report.Team == "" {
		report.Unchecked = append(report.Unchecked, "the facts give this case no team, so a right that is limited to teams does not show it")
	}
}
