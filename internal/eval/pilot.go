package eval

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/eval/report"
	"github.com/gavel/gavel/internal/eval/stats"
	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

const (
	pilotRounds = 2
	// fewestSeen is the least that a share must rest on to count as a symptom.
	fewestSeen = 8
)

// sign is a share that a healthy debate keeps within bounds, and what to change when it is outside them.
type sign struct {
	key, name       string
	lowest, highest float64
	tooLow, tooHigh string
}

var signs = []sign{
	{"completed", "cases past the gate that reached a ruling", 0.9, 1, "Many cases never reach a ruling. Read their reasons: raise the budget or max_tokens, or use a larger model.", ""},
	{"attacked", "debates in which red raised an issue", 0.2, 1, "Red seldom finds anything. Give it another model than blue's, or a red_pool with instructions for your field. If the cases are simply clear, route them direct.", ""},
	{"targeted", "objections with a target", 0.8, 1, "Red's attacks have no target. Use a larger model for red, or ask in roles.red.instructions for the id of one plan sentence.", ""},
	{"new", "objections that were not repeats", 0.7, 1, "Red repeats itself. Lower debate.rounds, or give red_pool personas different things to look for.", ""},
	{"changed", "revisions that changed the plan", 0.5, 1, "Blue does not change its plan. Use a larger model for blue, or check in the transcripts whether red's issues are concrete enough to act on.", ""},
	{"adopted", "issues that blue adopted", 0.05, 0.95,
		"Blue rejects everything. If red is right in the transcripts, tell blue so in roles.blue.instructions, or give it another model.",
		"Blue adopts everything, so a wrong objection will move it too. Tell it in roles.blue.instructions to reject what no source bears out."},
	{"cited", "rulings with verified citations only", 0.9, 1, "The judge cites nothing, or cites falsely. Number the policy's clauses, or use a larger model; for a very small one, set small.", ""},
	{"accepted", "rulings for blue's outcome", 0.05, 0.95,
		"The judge always rules against blue. Check that both see the same goal and criteria, and that blue's model can do the task.",
		"The judge always sides with blue. That is right only if blue always is: compare the arms direct and debate on labelled cases, or give the judge another model."},
	{"varied", "rulings for the commonest outcome", 0, 0.95, "", "The judge nearly always picks one outcome. Unless the cases are all alike, describe each outcome under criteria, or use a larger model."},
	{"steady", "pairs of rulings with one outcome", 0.8, 1, "The judge's outcome moves with the order of the statements, which holds the case. Use a larger model for the judge.", ""},
}

// tallies holds, for each sign, how often it was seen and how often it could have been.
type tallies map[string][2]int

func (t tallies) see(key string, seen bool) {
	t[key] = [2]int{t[key][0] + map[bool]int{true: 1}[seen], t[key][1] + 1}
}

// Pilot debates the cases at two rounds, and looks in the turns for signs that a role is not doing its job. It needs no labels.
func (b Bench) Pilot(ctx context.Context, book *playbook.Playbook, cases []Case) (r report.Report, err error) {
	if book.Protocol != "debate" && book.Protocol != "crossfire" {
		return r, fmt.Errorf("a pilot checks a debate or a crossfire, and the protocol is %s", book.Protocol)
	}
	arm := Arm{Name: "pilot", Cases: cases, KeepRecords: true}
	if arm.Book, err = capped(book, pilotRounds); err != nil {
		return r, err
	}
	all, err := b.run(ctx, arm)
	if err != nil {
		return r, err
	}
	r = report.Report{Study: "pilot", Title: fmt.Sprintf("Pilot of %s on %d cases at %d rounds, with %s", book.Name, len(cases), pilotRounds, modelsIn(grade(arm, all[0])))}
	seen, outcomes := tallies{}, map[string]int{}
	for _, h := range all[0] {
		if len(h.Records) > 0 {
			seen.read(h.Records, arm.Book.Debate.MinChange, outcomes)
			r.Transcripts = append(r.Transcripts, report.Transcript{Title: h.Case.ID + ": " + string(h.Result.Status), Text: render.Transcript(h.Records, h.Result)})
		}
	}
	seen["varied"] = [2]int{slices.Max(append(slices.Collect(maps.Values(outcomes)), 0)), seen["accepted"][1]}
	r.Tables = []report.Table{seen.diagnose(&r)}
	r.Notes = []string{"The bounds are rules of thumb. Read the transcripts too: in the --html page, or with: gavel show ID --playbook " + book.Name + " --namespace " + b.Namespace(arm)}
	return r, nil
}

func (t tallies) read(records []ledger.Record, minChange float64, outcomes map[string]int) {
	drops := map[string]int{}
	for _, record := range records {
		for _, drop := range record.Dropped {
			drops[drop.Reason]++
		}
	}
	for _, record := range records {
		if attack := record.Turn.Attack; attack != nil {
			for _, objection := range attack.Objections {
				t.see("targeted", objection.Target != "")
				drops["repeat"]--
				t.see("new", drops["repeat"] < 0)
			}
		}
		if proposal := record.Turn.Proposal; proposal != nil && len(proposal.Answers) > 0 {
			change := record.Ledger.Change
			t.see("changed", change != nil && (change.Share >= minChange || len(change.Material) > 0))
			for _, answer := range proposal.Answers {
				t.see("adopted", answer.Adopt)
			}
		}
	}
	last := records[len(records)-1].Ledger
	if last.Status == ledger.NeedsInfo && last.Route == "" {
		return
	}
	if t.see("completed", len(last.Rulings) > 0); last.Stop != nil {
		t.see("attacked", len(last.Issues) > 0)
	}
	for i, ruling := range last.Rulings {
		grounded := slices.ContainsFunc(ruling.Citations, func(c ledger.Citation) bool { return evidence.IsEvidence(c.Source) })
		t.see("cited", grounded && !slices.ContainsFunc(ruling.Citations, func(c ledger.Citation) bool { return !c.Verified }))
		if ruling.Outcome != "" {
			t.see("accepted", ruling.Outcome == last.Proposal.Outcome)
			outcomes[ruling.Outcome]++
		}
		if i%2 == 1 {
			t.see("steady", ruling.Outcome == last.Rulings[i-1].Outcome)
		}
	}
}

func (t tallies) diagnose(r *report.Report) report.Table {
	table := report.Table{Key: "checks", Title: "Checks"}
	for _, s := range signs {
		share, state, advice := stats.Share(t[s.key][0], t[s.key][1]), "ok", ""
		switch {
		case t[s.key][1] < fewestSeen:
			state = "too few"
		case share.Value < s.lowest:
			state, advice = "too low", s.tooLow
		case share.Value > s.highest:
			state, advice = "too high", s.tooHigh
		}
		row := report.Row{Name: s.name}
		row.Say("key", "", s.key)
		row.Add("share", "share", report.Percent, share)
		row.Count("of", "of", t[s.key][1])
		row.Say("state", "state", state)
		row.Say("advice", "", advice)
		if table.Rows = append(table.Rows, row); advice != "" {
			r.Conclude("%s", advice)
		}
	}
	if len(r.Conclusions) == 0 {
		r.Conclude("No symptom was found, where there was enough to go on. That does not show that the verdicts are right: compare arms on labelled cases.")
	}
	return table
}
