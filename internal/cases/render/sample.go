package render

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/gavel/gavel/internal/cases/sampling"
	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/errorrate"
	"github.com/gavel/gavel/pkg/ledger"
)

// Percent writes a share with enough digits to tell a small one from none.
func Percent(share float64) string {
	if share > 0 && share < 0.001 {
		return fmt.Sprintf("%.1g%%", 100*share)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*share), ".0") + "%"
}

// Sum writes an amount of money.
func Sum(amount float64) string { return humanize.FormatFloat("#,###.##", amount) }

func rateOf(f errorrate.Figures) string {
	return fmt.Sprintf("%d of %d wrong: %s (%s to %s)", f.Wrong, f.Answered, Percent(f.Rate.Value), Percent(f.Rate.Low), Percent(f.Rate.High))
}

func outBy(m errorrate.Money) string {
	return fmt.Sprintf("%s out by %s a verdict (%s to %s)", m.Output, joinSet(" ", Sum(m.PerVerdict.Value), m.Currency), Sum(m.PerVerdict.Low), Sum(m.PerVerdict.High))
}

// ErrorRate describes the audit of one playbook version.
func ErrorRate(r sampling.ErrorRate) string {
	var p page
	p.line(0, "%s at version %.12s%s, %s sampled", r.Playbook, r.PlaybookVersion, either(r.Active, " (active)", ""), Percent(r.Sample))
	if r.Rate == nil {
		p.line(1, "No sample has been answered, so the error rate is unknown.")
	} else {
		p.line(1, "%s", rateOf(r.Figures))
	}
	if r.Undecidable > 0 {
		p.line(1, "The wrong ones include %d that the auditor could not decide.", r.Undecidable)
	}
	for _, m := range r.Money {
		p.line(1, "%s: of %s released, %s too much and %s too little", outBy(m), Sum(m.Released), Sum(m.Over), Sum(m.Under))
	}
	if r.Waiting > 0 {
		p.line(1, "%s unanswered, the oldest since %s", Count(r.Waiting, "sample"), clock(r.WaitingSince))
	}
	for _, route := range r.Routes {
		p.line(1, "%s", RouteState(route))
	}
	width := 0
	for _, group := range r.Groups {
		width = max(width, len(group.By+" "+group.Name))
	}
	for i, group := range r.Groups {
		if i == 0 {
			p.gap()
		}
		figures := []string{rateOf(group.Figures)}
		for _, m := range group.Money {
			figures = append(figures, outBy(m))
		}
		p.line(1, "%s%s", column(group.By+" "+group.Name, width), strings.Join(figures, "; "))
	}
	for i, d := range r.Disagreements {
		if i == 0 {
			p.gap()
		}
		p.comparison(1, r.Playbook, d)
	}
	p.gap()
	return p.String()
}

// RouteState says in one line where a route's test stands.
func RouteState(s ledger.RouteState) string {
	switch {
	case s.Paused:
		return fmt.Sprintf("The %s route is paused: %d of %d wrong, against a limit of %s", s.Route, s.Wrong, s.Answers, Percent(s.Limit))
	case s.By != "":
		return fmt.Sprintf("The %s route was resumed by %s: %s", s.Route, s.By, s.Reason)
	}
	return fmt.Sprintf("The %s route is releasing: with %d of %d wrong, the evidence of a rate above %s is %.3g, and it pauses at %d",
		s.Route, s.Wrong, s.Answers, Percent(s.Limit), s.Evidence, errorrate.Threshold)
}

// Sample gives an auditor the whole of a case, and how to answer.
func Sample(s client.Sample, by string) string {
	var p page
	p.line(0, "Sample %s, playbook %s, as of %s", s.ID, s.Playbook, s.AsOf.Format(time.DateOnly))
	for _, texts := range [][]client.Source{s.Policy, s.Sources} {
		if len(texts) > 0 {
			p.gap()
		}
		for _, source := range texts {
			p.line(1, "[%s] %s", source.ID, source.Text)
		}
	}
	for _, id := range s.Files {
		p.line(1, "Original: gavel audit file %s %s FILE --by %s", s.ID, quoted(id), quoted(by))
	}
	p.gap()
	p.line(0, "%s", s.Question)
	for _, text := range s.Guidance {
		p.line(1, "%s", text)
	}
	for _, outcome := range s.Outcomes {
		p.line(1, "- %s", joinSet(": ", outcome, s.Meanings[outcome]))
	}
	command := joinSet(" ", "gavel audit answer", s.ID, either(len(s.Outcomes) > 0, "OUTCOME", ""))
	for _, name := range slices.Sorted(maps.Keys(s.Outputs)) {
		output := s.Outputs[name]
		p.line(1, "%s", joinSet(": ", fmt.Sprintf("%s (%s)", name, joinSet(": ", output.Type, strings.Join(output.Values, ", "))), output.Description))
		command += " --output " + quoted(name) + "=VALUE"
	}
	p.gap()
	p.line(0, "Answer with: %s --by %s", command, quoted(by))
	return p.String()
}

// Comparison tells an auditor how their answer stands to the verdict.
func Comparison(playbook string, c ledger.Comparison) string {
	var p page
	p.comparison(0, playbook, sampling.Disagreement{Comparison: c})
	return p.String()
}

func (p *page) comparison(depth int, playbook string, d sampling.Disagreement) {
	answer, released := d.Answer, choice(d.Released.Outcome, d.Released.Outputs)
	switch {
	case !d.Wrong:
		p.line(depth, "%s: %s agrees with the verdict, %s", d.Released.ID, answer.By, released)
		return
	case answer.Undecidable:
		p.line(depth, "%s: Gavel released %s, and %s cannot decide it", d.Released.ID, released, answer.By)
	default:
		p.line(depth, "%s: Gavel released %s, and %s says %s", d.Released.ID, released, answer.By, choice(answer.Outcome, answer.Outputs))
	}
	p.labelled(depth+1, "Reason", answer.Reason)
	if p.labelled(depth+1, "Superseded by", d.SupersededBy); d.SupersededBy != "" {
		return
	}
	command := joinSet(" ", "gavel correct", quoted(d.Released.ID), either(answer.Undecidable, "OUTCOME", quoted(answer.Outcome)))
	for _, name := range slices.Sorted(maps.Keys(answer.Outputs)) {
		command += " --output " + quoted(name+"="+caseview.Written(answer.Outputs[name]))
	}
	p.line(depth+1, "The verdict stands until: %s --playbook %s --by NAME --reason TEXT", command, playbook)
}

var needsNoQuotes = regexp.MustCompile(`^[\w./=@:,+-]*$`).MatchString

// quoted makes one word for a shell, since a command that is shown will be pasted.
func quoted(word string) string {
	if needsNoQuotes(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Keeping says how long a case is kept.
func Keeping(id string, k client.Keeping) string {
	var p page
	switch {
	case len(k.Cases) == 0:
		p.line(0, "%s has been erased", id)
	case k.LegalHold != nil:
		p.line(0, "%s is under a legal hold, placed by %s on %s: %s", id, k.LegalHold.By, clock(k.LegalHold.Since), k.LegalHold.Reason)
	case k.Open:
		p.line(0, "%s is under no legal hold, and is kept while it or its successor is open", id)
	case k.Until.IsZero():
		p.line(0, "%s is under no legal hold, and its playbook keeps cases for ever", id)
	default:
		p.line(0, "%s is under no legal hold, and is kept until %s", id, clock(k.Until))
	}
	if len(k.Cases) > 1 {
		p.labelled(1, "Its chain", strings.Join(k.Cases, ", "))
	}
	return p.String()
}
