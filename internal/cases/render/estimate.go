package render

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/gavel/gavel/internal/eval/estimate"
)

// Estimate sets out a report as a table with its notes.
func Estimate(report estimate.Report) string {
	var p page
	p.line(0, "Playbook %s at version %.12s", report.Playbook, report.Version)
	priced := len(report.Unpriced) == 0 || report.PerCase.Ceiling.Cost > 0
	const layout = "%-26s %10s %15s %12s"
	table := func(title string, figures estimate.Figures) {
		p.gap()
		p.line(0, layout, title, "calls", "tokens", "cost")
		row := func(label string, a estimate.Amount) {
			p.line(0, layout, "  "+label, humanize.Commaf(math.Round(10*a.Calls)/10), humanize.Commaf(math.Round(a.Tokens)), either(priced, Cost(a.Cost), "no price"))
		}
		if figures.Low == figures.High {
			row("likely", figures.High)
		} else {
			row("likely, rated low-risk", figures.Low)
			row("likely, rated high-risk", figures.High)
		}
		row("ceiling", figures.Ceiling)
	}
	table("One case", report.PerCase)
	if report.Cases > 0 {
		table(fmt.Sprint("In all, ", Count(report.Cases, "case")), report.Total)
	}
	p.gap()
	for _, note := range report.Notes {
		p.line(0, "%s", note)
	}
	return p.String()
}
