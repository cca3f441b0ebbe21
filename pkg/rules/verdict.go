package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
)

// verdict writes the decision from the rule, so that its text cannot contradict its outcome.
func (c Case) verdict(found Findings, grounds []ending, restsOn []string) *ledger.Verdict {
	end := grounds[0]
	v := &ledger.Verdict{
		Outcome: end.outcome, Outputs: end.outputs, Decision: c.decision(end),
		Rule: &ledger.RuleRef{Index: end.rule, Clauses: []string{}}, Confidence: c.confidence(found, end),
	}
	var titles, read []string
	for _, ground := range grounds {
		r := c.rules[ground.rule-1]
		titles = append(titles, strings.TrimSuffix(r.title(ground.rule)+": "+strings.TrimSuffix(cmp.Or(r.Reason, r.condition()), "."), ": "))
		for _, clause := range r.clauses {
			v.Rule.Clauses = appendNew(v.Rule.Clauses, clause.ID)
		}
		for _, e := range r.expressions() {
			read = appendNew(read, c.names(e)...)
		}
	}
	summary := []string{"By " + strings.Join(titles, "; or else by ") + "."}
	sources, cited := evidence.NewSet(c.frame.Policy, c.own), slices.Clone(v.Rule.Clauses)
	for _, name := range read {
		cited = append(cited, "fact:"+name)
	}
	for _, id := range cited {
		// A masked fact is no source, and a heading has no words to quote.
		if citation := sources.Resolve(id, ""); citation.Verified && citation.Source == id {
			v.Citations = append(v.Citations, citation)
		}
	}
	for _, name := range restsOn {
		for _, citation := range found[name].Citations() {
			if !slices.Contains(v.Citations, citation) {
				v.Citations = append(v.Citations, citation)
			}
		}
		summary = append(summary, c.findings[name].sentence(found[name]))
	}
	v.Summary = strings.Join(summary, " ")
	return v
}

func (c Case) decision(end ending) string {
	sentences := []string{end.outcome}
	if meaning := c.frame.Meanings[end.outcome]; meaning != "" {
		sentences[0] += ": " + strings.TrimSuffix(meaning, ".")
	}
	for _, name := range sortedKeys(end.outputs) {
		value := answerOf(end.outputs[name])
		if _, cents, _ := strings.Cut(value, "."); c.frame.Outputs[name].Type == "money" && len(cents) == 1 {
			value += "0"
		}
		sentences = append(sentences, fmt.Sprintf("The %s is %s", strings.ReplaceAll(name, "_", " "), value))
	}
	return strings.Join(sentences, ". ") + "."
}

func (f *finding) sentence(found ledger.Found) string {
	switch {
	case found.Answer != ledger.Unproven:
		return fmt.Sprintf("%s is %s.", f.name, found.Answer)
	case f.fallback != nil:
		return fmt.Sprintf("%s is unproven, and so %s.", f.name, answerOf(f.fallback))
	}
	return f.name + " is unproven."
}

func (r rule) title(number int) string {
	if len(r.Clause) == 0 {
		return fmt.Sprint("rule ", number)
	}
	return fmt.Sprintf("rule %d (%s)", number, strings.Join(r.Clause, ", "))
}

func (r rule) condition() string {
	if r.when == nil {
		return ""
	}
	return r.when.Text()
}

func (e ending) describe() string {
	switch {
	case e.hold != "":
		return "a review"
	case e.then != "":
		return "a hearing by " + e.then
	case len(e.outputs) == 0:
		return e.outcome
	}
	var values []string
	for _, name := range sortedKeys(e.outputs) {
		values = append(values, name+" "+answerOf(e.outputs[name]))
	}
	return fmt.Sprintf("%s (%s)", e.outcome, strings.Join(values, ", "))
}
