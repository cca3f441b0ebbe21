package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/pkg/ledger"
)

// turn is a record with the ledger before it, which tells what it changed.
type turn struct {
	ledger.Record
	Before ledger.Ledger
	// Debate counts the fresh starts up to this turn.
	Debate int
}

func turnsOf(records []ledger.Record) []turn {
	turns := make([]turn, len(records))
	for i, record := range records {
		if turns[i].Record = record; i > 0 {
			turns[i].Before, turns[i].Debate = records[i-1].Ledger, turns[i-1].Debate
		}
		if turns[i].startsAfresh() {
			turns[i].Debate++
		}
	}
	return turns
}

var stepTitles = map[ledger.Step]string{
	ledger.StepSubmit: "Submitted", ledger.StepAmend: "Amended", ledger.StepRetry: "Retried", ledger.StepCancel: "Cancelled",
	ledger.StepAppeal: "Appealed", ledger.StepCorrect: "Corrected",
	ledger.StepLook: "Photos and scans", ledger.StepOverdue: "The deadline passed", ledger.StepReview: "Reviewed", ledger.StepExtract: "Facts taken from the text", ledger.StepRisk: "Prefilter",
	ledger.StepDirect: "Blue answers directly", ledger.StepDraft: "Blue proposes", ledger.StepRevise: "Blue revises",
	ledger.StepAttack: "Red attacks", ledger.StepScore: "The judge scores the round", ledger.StepAppraise: "The judge scores the round",
	ledger.StepConverge: "Convergence", ledger.StepConsult: "Look-ups", ledger.StepCall: "Look-ups", ledger.StepFetch: "Look-ups",
	ledger.StepCheck: "Claims checked", ledger.StepLookup: "Claims looked up", ledger.StepAudit: "Verdict check",
	ledger.StepSweep: "The evidence left out", ledger.StepConfirm: "Second reading",
	ledger.StepRestate: "The question restated", ledger.StepProduce: "The producer", ledger.StepCritique: "The critic",
	ledger.StepArbitrate: "The arbiter", ledger.StepChair: "The chair", ledger.StepSelfcheck: "Blue reviews its answer",
	ledger.StepChoose: "Blue chooses look-ups", ledger.StepSummarize: "Summary", ledger.StepReport: "Word from a child case",
	ledger.StepApply: "The rules", ledger.StepScan: "The reader", ledger.StepRead: "A chat model reads",
	ledger.StepState: "Blue reads the evidence", ledger.StepSearch: "Red looks for what the rules missed",
}

func titleOf(task ledger.Task) string {
	side, title := capital(string(task.Role)), cmp.Or(stepTitles[task.Step], capital(string(task.Step)))
	switch task.Step {
	case ledger.StepRule, ledger.StepFind, ledger.StepWeigh:
		return rulingTitle(task.As, task.Seat)
	case ledger.StepOpen:
		title = side + " opens"
	case ledger.StepExchange:
		title = side + " replies"
	case ledger.StepArgue, ledger.StepRebut:
		title = fmt.Sprintf("The %s %ss", map[ledger.Role]string{ledger.Blue: "advocate", ledger.Red: "skeptic"}[task.Role], task.Step)
	case ledger.StepVote:
		title = fmt.Sprint("Ballot ", task.Seat+1)
	case ledger.StepOpine:
		title = fmt.Sprint("Panel reviewer ", task.Seat+1)
	}
	if task.As != "" {
		title += " (" + task.As + ")"
	}
	return title
}

func rulingTitle(juror string, seat int) string {
	order := []string{"statements in order", "statements reversed"}[seat%2]
	if juror != "" {
		return "Juror " + juror + ", " + order
	}
	return "Judge, " + order
}

// Round is the round that the turn belongs to, or 0 if it is part of none.
func (t turn) Round() int { return render.Round(t.Turn.Task.Step, t.Before) }

// Argued names the finding whose debate the turn is part of, if any.
func (t turn) Argued() string {
	if slices.Contains([]ledger.Step{ledger.StepState, ledger.StepAttack, ledger.StepConverge, ledger.StepFind}, t.Turn.Task.Step) {
		return t.Before.Debating
	}
	return ""
}

// By names the person who acted in the turn, if one did and gave a name.
func (t turn) By() string {
	if t.Turn.Resolution != nil {
		return t.Turn.Resolution.By
	}
	return cmp.Or(t.Turn.Act, &ledger.Act{}).By
}

// Account says who acted in the turn, and what they did. It is empty for a role's turn.
func (t turn) Account() string { return actions.Account(t.Record) }

// Raised returns the issues that the turn put in the ledger.
func (t turn) Raised() []ledger.Issue {
	return t.Ledger.Issues[min(len(t.Before.Issues), len(t.Ledger.Issues)):]
}

// Edits is the plan's diff for reading: changes with only a space between them become one.
func (t turn) Edits() (edits []ledger.Edit) {
	var removed, added string
	flush := func() {
		edits = append(edits, ledger.Edit{Op: "-", Text: removed}, ledger.Edit{Op: "+", Text: added})
		removed, added = "", ""
	}
	for i, edit := range t.Diff {
		switch {
		case edit.Op == "-":
			removed += edit.Text
		case edit.Op == "+":
			added += edit.Text
		case edit.Text == " " && removed != "" && added != "" && i < len(t.Diff)-1:
			removed, added = removed+" ", added+" "
		default:
			flush()
			edits = append(edits, edit)
		}
	}
	flush()
	return slices.DeleteFunc(edits, func(edit ledger.Edit) bool { return edit.Text == "" })
}

// Lookups returns the turn's look-ups as the ledger numbered them.
func (t turn) Lookups() []ledger.Lookup {
	return slices.DeleteFunc(slices.Clone(t.Ledger.Lookups), func(numbered ledger.Lookup) bool {
		return !slices.ContainsFunc(t.Turn.Lookups, func(made ledger.Lookup) bool { return made.Call() == numbered.Call() })
	})
}

// Consequences says what code made of the turn.
func (t turn) Consequences() (notes []string) {
	before, after := t.Before, t.Ledger
	say := func(happened bool, format string, args ...any) {
		if happened {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	if stop := after.Stop; stop != nil && before.Stop == nil {
		say(true, "Stopped after round %d: %s. Open issues: %d of %d.", stop.Rounds, strings.ToLower(label(stop.Reason)), stop.OpenIssues, stop.Issues)
	}
	say(t.Turn.Task.Step == ledger.StepConverge && after.Stop == nil, "Another round.")
	say(after.Escalation != before.Escalation && after.Escalation != "", "Escalated: %s", after.Escalation)
	say(after.SecondLook && !before.SecondLook, "The facts score is low: the disputed claims are looked up, and the case is judged once more.")
	say(after.Rewrite != before.Rewrite && after.Rewrite != "", "To be written again: %s", after.Rewrite)
	for _, cue := range t.Turn.Cues {
		say(!cue.Run, "%s: %s", cue.Stage, cmp.Or(cue.Problem, "skipped, since its condition does not hold"))
	}
	for _, errand := range t.Errands {
		verb := map[ledger.Step]string{ledger.StepSubmit: "Opens", ledger.StepRetry: "Retries", ledger.StepCancel: "Cancels"}[errand.Do]
		say(true, "%s %s.", verb, strings.TrimPrefix(errand.Namespace, t.Namespace+"/"))
	}
	say(after.Status == ledger.NeedsReview && before.Status != after.Status, "Held: %s", strings.Join(after.Reasons, "; "))
	return notes
}
