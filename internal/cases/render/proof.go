package render

import (
	"fmt"

	"github.com/gavel/gavel/internal/cases/verify"
)

// Proof says what a verification found, and how much that shows.
func Proof(report verify.Report) string {
	var p page
	result := report.Result
	if !report.Verified {
		p.line(0, "%s", joinSet("  ", result.ID, "NOT VERIFIED"))
		for _, finding := range report.Findings {
			place := joinSet(", ", fmt.Sprint("step ", finding.Step), string(finding.Name))
			p.line(1, "%s", joinSet(": ", either(finding.Step >= 0, place, ""), finding.Problem))
		}
		return p.String()
	}
	p.line(0, "%s  verified: %s", result.ID, joinSet(", ", string(result.Status), choice(result.Outcome, result.Outputs)))
	p.line(1, "The chain of %s is whole, each citation resolves (%d), and %s.", Count(report.Records, "record"), report.Citations,
		either(report.Replayed, "the turns replay to this result", "the playbook is the one named. Turns that another revision of Gavel wrote are not replayed"))
	if report.Files > 0 {
		p.line(1, "Each file has the hash that the record gives (%d).", report.Files)
	}
	p.line(1, "Record hash: %s", result.RecordHash)
	p.line(1, "%s", either(report.Anchor == verify.AnchorGiven, "It matches your own copy.",
		"That hash comes from the file itself. To rule out a file rebuilt whole, pass your own copy with --event or --hash."))
	return p.String()
}
