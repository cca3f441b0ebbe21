package rules

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
)

// Findings holds answers by the finding's name. One that is not there has not been asked.
type Findings = map[string]ledger.Found

// Case is one case under the rules.
type Case struct {
	*Program
	body  ledger.Case
	asOf  time.Time
	facts gate.Facts
	own   []evidence.Source
}

// Case readies a case that has passed the gate. own holds its facts and exhibits as models may see them.
func (p *Program) Case(body ledger.Case, asOf time.Time, own []evidence.Source) Case {
	return Case{Program: p, body: body, asOf: asOf, facts: p.language.Facts(body, asOf), own: own}
}

// Standing brings findings up to date with the case. It drops those whose question or exhibits have
// changed, makes unproven those that no exhibit can speak to, and applies the burden of proof.
func (c Case) Standing(found Findings, highRisk bool) Findings {
	standing := Findings{}
	for name := range c.findings {
		brief := c.Put(name)
		f, read := found[name]
		switch current := read && f.Basis == brief.Basis(f.Rung); {
		case current:
		case read && f.Rung == ledger.ByReview:
			f.Doubt, f.Between, f.Basis = "the question or the evidence has changed since "+f.Reviewer+" answered it", nil, brief.Basis(f.Rung)
		case brief.unread() != "":
			f = ledger.Found{Doubt: "nobody has read " + brief.unread(), Basis: brief.Basis("")}
		case len(brief.Ranks) == 0:
			f = ledger.Found{Answer: ledger.Unproven, Confidence: 1, Basis: brief.Basis("")}
		default:
			continue
		}
		if id := brief.pictured(f.Source); id != "" && f.Rung != ledger.ByReview {
			f.Doubt, f.Between = cmp.Or(f.Doubt, "a model's account of "+id+" may have left out what the picture shows of it"), nil
		}
		silent := f.Answer == ledger.Unproven || slices.Contains(f.Between, ledger.Unproven)
		if highRisk && f.Rung == ledger.ByReader && silent {
			f.By, f.Between, f.Unread = f.Rung, nil, false
			f.Doubt = cmp.Or(f.Doubt, "the reader saw nothing, which is not enough in a high-risk case")
		}
		if f.Value = c.findings[name].value(f.Answer); f.Answer == ledger.Unproven && f.Doubt == "" && f.Rung != ledger.ByReview {
			f.By = ledger.ByUnproven
		}
		standing[name] = f
	}
	return standing
}

func (f *finding) variable(answer string) ref.Val {
	if value := f.value(answer); value != nil {
		return gate.Variable(value)
	}
	return gate.Absent()
}

func (f *finding) choices(answers []string) (choices []choice) {
	for _, answer := range answers {
		choices = append(choices, choice{answer, f.variable(answer), 1 / float64(len(answers))})
	}
	return choices
}

// explore lets each finding range over the choices that ranges gives it or, if ok is false, takes it at its answer.
func (c Case) explore(found Findings, ranges func(f *finding, found ledger.Found) (choices []choice, ok bool)) []way {
	x := &exploration{Program: c.Program, open: map[string][]choice{}, reads: (*gate.Expression).Reads, most: mostWays}
	x.absent = func(name string, variables map[string]any) bool {
		if value, isFinding := variables[name].(ref.Val); isFinding && c.findings[name] != nil {
			return types.IsError(value)
		}
		return c.facts.Values[name] == nil
	}
	variables := maps.Clone(c.facts.Variables)
	for name, f := range c.findings {
		if answered, asked := found[name]; !asked {
			x.open[name] = f.choices(f.possible())
		} else if choices, ok := ranges(f, answered); ok {
			x.open[name] = choices
		} else {
			variables[name] = f.variable(answered.Answer)
		}
	}
	return x.run(variables)
}

// ways lets a doubt be any answer that it is between.
func (c Case) ways(found Findings) []way {
	return c.explore(found, func(f *finding, found ledger.Found) ([]choice, bool) {
		if len(found.Between) == 0 {
			return f.choices(f.possible()), found.Doubt != ""
		}
		return f.choices(found.Between), found.Doubt != ""
	})
}

// confidence is the probability that the findings come to an ending, if they err independently.
func (c Case) confidence(found Findings, end ending) float64 {
	total := 0.0
	for _, w := range c.explore(found, func(f *finding, found ledger.Found) (choices []choice, _ bool) {
		for _, answer := range sortedKeys(found.Odds) {
			choices = append(choices, choice{answer, f.variable(answer), found.Odds[answer]})
		}
		// An exploration that is cut short has then taken the likeliest ways.
		slices.SortStableFunc(choices, func(a, b choice) int { return cmp.Compare(b.odds, a.odds) })
		switch {
		case choices != nil:
		case found.Doubt != "":
			choices = f.choices(f.possible())
		default:
			choices = []choice{{found.Answer, f.variable(found.Answer), found.Confidence}}
		}
		return choices, true
	}) {
		if w.key() == end.key() {
			total += w.odds
		}
	}
	return rounded(min(total, 1))
}

func rounded(odds float64) float64 { return math.Round(1000*odds) / 1000 }

func agree(ways []way) bool {
	first := ways[0].key()
	return !slices.ContainsFunc(ways[1:], func(w way) bool { return w.key() != first })
}

// wanting returns the findings to ask for, or else the facts and unproven findings that the rules meet first and cannot do without.
func (c Case) wanting(found Findings, ways []way) (needs, lacking []string) {
	unsettled := func(name string) bool {
		f, asked := found[name]
		return c.findings[name] != nil && (!asked || f.Doubt != "")
	}
	for i, f := range deciding(ways) {
		for _, name := range append([]string{f.name}, f.lacks...) {
			if unsettled(name) {
				needs = appendNew(needs, name)
			}
		}
		if i == 0 && needs == nil {
			return nil, f.lacks
		}
	}
	return needs, nil
}

// leanings takes each doubt that has a leaning as settled.
func leanings(found Findings) Findings {
	taken := maps.Clone(found)
	for name, f := range taken {
		if f.Answer != "" {
			f.Doubt = ""
			taken[name] = f
		}
	}
	return taken
}

// grounds returns the ending of the one rule that holds whatever is unknown or, if there is none, those of which one must.
func (c Case) grounds(found Findings, ways []way) (ends []ending) {
	taken := leanings(found)
	if leaning := c.ways(taken); agree(leaning) && leaning[0].key() == ways[0].key() {
		ways = leaning
	}
	for _, w := range ways {
		if !slices.ContainsFunc(ends, func(e ending) bool { return e.rule == w.rule }) {
			ends = append(ends, w.ending)
		}
	}
	// No way passes a rule that holds for certain, so it can only be the last.
	last := slices.MaxFunc(ends, func(a, b ending) int { return a.rule - b.rule })
	if len(ends) == 1 || last.rule == 0 {
		return ends
	}
	if when := c.rules[last.rule-1].when; when != nil {
		if value, _ := when.Evaluate(c.variables(taken)); value != types.True {
			return ends
		}
	}
	return []ending{last}
}

// variables holds each settled finding's value, and the others as unknown.
func (c Case) variables(found Findings) map[string]any {
	variables := maps.Clone(c.facts.Variables)
	for name, f := range c.findings {
		if variables[name] = types.NewUnknown(0, types.NewAttributeTrail(name)); found[name].Answer != "" && found[name].Doubt == "" {
			variables[name] = f.variable(found[name].Answer)
		}
	}
	return c.scope(variables)
}

// restsOn lists the findings that the deciding rule reads, and those without which the ending would not be certain.
func (c Case) restsOn(found Findings, end ending) (names []string) {
	for _, name := range sortedKeys(found) {
		others := maps.Clone(found)
		delete(others, name)
		read := slices.ContainsFunc(c.rules[end.rule-1].expressions(), func(e *gate.Expression) bool { return slices.Contains(e.Reads(), name) })
		if found[name].Answer != "" && (read || !agree(c.ways(others))) {
			names = append(names, name)
		}
	}
	return names
}

func (c Case) question(found Findings, name string) ledger.Question {
	f, answered := c.findings[name], found[name]
	q := ledger.Question{Finding: name, Ask: c.Put(name).Ask, Type: f.Type, Doubt: answered.Doubt, Passages: answered.Passages}
	switch {
	case q.Doubt != "":
	case answered.Answer == ledger.Unproven:
		q.Doubt = "the evidence is silent"
	default:
		q.Doubt = "there was no reader or model to read it"
	}
	for _, answer := range f.answers {
		q.Options = append(q.Options, ledger.Option{Answer: answer, Meaning: f.Meanings[answer], Leads: describeAll(c.ways(supposing(found, name, answer)))})
	}
	return q
}

func supposing(found Findings, name, answer string) Findings {
	supposed := Findings{}
	maps.Copy(supposed, found)
	supposed[name] = ledger.Found{Answer: answer, Confidence: 1}
	return supposed
}

func describeAll(ways []way) string {
	var ends []string
	for _, w := range ways {
		ends = appendNew(ends, w.describe())
	}
	const mostShown = 4
	if len(ends) > mostShown {
		ends = append(ends[:mostShown-1], fmt.Sprint(len(ends)-mostShown+1, " others"))
	}
	return strings.Join(ends, " or ")
}

// Reviewed is a person's answer to a finding.
func (c Case) Reviewed(name string, given any, reviewer string) (ledger.Found, error) {
	answer, err := c.Answer(name, given)
	if err != nil {
		return ledger.Found{}, err
	}
	return ledger.Found{Answer: answer, By: ledger.ByReview, Rung: ledger.ByReview, Reviewer: reviewer, Confidence: 1, Basis: c.Put(name).Basis(ledger.ByReview)}, nil
}
