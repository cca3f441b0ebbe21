package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
)

func (p *page) speech(speech ledger.Speech) {
	p.labelled(1, "Says", speech.Text)
	for _, point := range speech.Points {
		p.labelled(1, "Point", point.Text)
		p.citations(2, point.Citations)
	}
	for _, inference := range speech.Inferences {
		p.labelled(1, "Inference", inference)
	}
}

func turns(refs []ledger.TurnRef) string {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = string(ref.Side) + either(ref.Round == 0, "'s opening", fmt.Sprint(" in round ", ref.Round))
	}
	return strings.Join(names, ", ")
}

func (p *page) arbitration(a ledger.Arbitration) {
	p.line(1, "%s", joinSet(": ", a.Answer+either(a.Score > 0, fmt.Sprintf(" (%d of 5)", a.Score), ""), a.Reason))
	for _, change := range a.Changes {
		p.labelled(2, "Change", change)
	}
}

func (p *page) assessment(depth int, a ledger.Assessment) {
	p.line(depth, "%s, %d of 100", either(a.Recommended, "Recommended", "Not recommended"), a.Score)
	for _, criterion := range slices.Sorted(maps.Keys(a.Criteria)) {
		p.line(depth+1, "%s", joinSet(": ", fmt.Sprint(criterion, " ", a.Criteria[criterion].Value), a.Criteria[criterion].Reason))
	}
	for i, items := range [][]string{a.Strengths, a.Risks, a.ShoreUp} {
		for _, item := range items {
			p.labelled(depth+1, []string{"Strength", "Risk", "Shore up"}[i], item)
		}
	}
}

func (p *page) toolCalls(calls []ledger.ToolCall) {
	for _, call := range calls {
		p.line(1, "%s(%s)", call.Tool, pairs(call.Args))
	}
	if len(calls) == 0 {
		p.line(1, "None.")
	}
}

func (p *page) errands(record ledger.Record) {
	for _, cue := range record.Turn.Cues {
		if !cue.Run {
			p.line(1, "%s: %s", cue.Stage, cmp.Or(cue.Problem, "skipped, since its condition does not hold"))
		}
	}
	for _, errand := range record.Errands {
		verb := map[ledger.Step]string{ledger.StepSubmit: "Opens", ledger.StepRetry: "Retries", ledger.StepCancel: "Cancels"}[errand.Do]
		p.line(1, "%s %s.", verb, strings.TrimPrefix(errand.Namespace, record.Namespace+"/"))
	}
}

func (p *page) children(children []ledger.ChildResult) {
	for _, child := range children {
		found := cmp.Or(choice(child.Outcome, child.Outputs), child.Decision)
		p.line(1, "%s", joinSet(": ", joinSet(" ", child.Name, string(child.Status)), oneLine(child.Question), words.Clip(oneLine(found), shownReason)))
	}
}
