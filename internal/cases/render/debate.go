package render

import (
	"fmt"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
)

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func (p *page) proposal(proposal ledger.Proposal, record ledger.Record) {
	for _, answer := range proposal.Answers {
		p.line(1, "%s %s: %s", either(answer.Adopt, "Adopts", "Rejects"), answer.Issue, answer.Reason)
	}
	for _, flaw := range proposal.Flaws {
		p.labelled(1, "Flaw", flaw)
	}
	p.labelled(1, "Outcome", choice(proposal.Outcome, proposal.Outputs))
	p.listedOutputs(1, proposal.Outputs)
	p.labelled(1, "Why", proposal.Summary)
	if change := record.Ledger.Change; len(record.Diff) > 0 && change != nil {
		p.line(1, "%s", joinSet("; ", fmt.Sprintf("Plan, %.1f%% changed", 100*change.Share), strings.Join(change.Material, ", ")))
		for sentence := range strings.SplitSeq(wordDiff(record.Diff), "\n") {
			p.line(2, "%s", sentence)
		}
	} else {
		for i, sentence := range proposal.Plan {
			p.line(1, "[plan:%d] %s", i+1, sentence)
		}
	}
	p.citations(1, proposal.Citations)
	p.labelled(1, "Marks the plan", proposal.Standing)
	if proposal.Unsure {
		p.line(1, "Not confident.")
	}
	p.labelled(1, "Notes to itself", proposal.Notes)
	if kept := record.Ledger.Proposal; kept != nil && kept.Disclaimer {
		p.line(1, "Flagged: the plan is now mostly reservations.")
	}
}

// wordDiff marks edits as git's --word-diff does.
func wordDiff(edits []ledger.Edit) string {
	var out strings.Builder
	for _, edit := range edits {
		out.WriteString(map[string]string{"-": "[-", "+": "{+"}[edit.Op] + edit.Text + map[string]string{"-": "-]", "+": "+}"}[edit.Op])
	}
	return out.String()
}

func (p *page) attack(attack ledger.Attack, record ledger.Record, earlierIssues int) {
	for _, review := range attack.Reviews {
		p.line(1, "%s is %s: %s", review.Issue, either(review.Resolved, "resolved", "still open"), review.Reason)
	}
	if attack.Persona != "" {
		p.line(1, "Raises %s.", Count(len(attack.Objections), "objection"))
		if len(record.Ledger.Attacks) > 0 {
			return
		}
		p.line(1, "From all personas:")
	}
	raised := record.Ledger.Issues[min(earlierIssues, len(record.Ledger.Issues)):]
	for _, issue := range raised {
		kind := joinSet(", ", issue.Persona, string(issue.Severity), issue.Type, either(issue.Verifiable, "verifiable", "inferred"))
		p.line(1, "[%s] %s, against %s: %s", issue.ID, kind, issue.Target, issue.Claim)
		p.labelled(2, "Example", issue.Example)
		p.citations(2, issue.Citations)
	}
	for _, drop := range record.Dropped {
		p.line(1, "Dropped (%s): %s", joinSet(" of ", drop.Reason, drop.Repeats), drop.Claim)
	}
	if len(raised) == 0 {
		p.line(1, "Nothing new.")
		p.labelled(1, "Checked", strings.Join(attack.Checked, "; "))
	}
}

func (p *page) convergence(stop *ledger.Stop) {
	if stop == nil {
		p.line(1, "Another round.")
		return
	}
	p.line(1, "Stopped: %s, after %s, with %d of %s open.", stop.Reason, Count(stop.Rounds, "round"), stop.OpenIssues, Count(stop.Issues, "issue"))
}

func (p *page) marks(marks ledger.Marks, before, after ledger.Ledger) {
	p.scores(marks.Scores)
	p.labelled(1, "Weak", strings.Join(marks.Weak, ", "))
	for i, issue := range before.Issues {
		if issue.Status != after.Issues[i].Status {
			p.line(1, "%s is removed as weak.", issue.ID)
		}
	}
}
