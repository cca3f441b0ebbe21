package playbook

import (
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
)

// A pipeline's last stage may only put an earlier stage's ruling into words. It must then keep that ruling.

// writes reports whether a stage is one answer or an artefact, and so no hearing that could overturn another.
func (s Stage) writes() bool {
	return slices.Contains([]string{"task", "direct", "selfcheck", "review"}, s.Route())
}

// rulesOnCase reports whether a stage chooses among the playbook's own outcomes. Yes or no to another question is not that.
func (p *Playbook) rulesOnCase(stage Stage) bool {
	if len(stage.Outcomes) == 0 || !slices.Equal(slices.Sorted(slices.Values(stage.Outcomes)), slices.Sorted(slices.Values(p.Outcomes))) {
		return false
	}
	plain := slices.ContainsFunc(stage.Outcomes, func(outcome string) bool { return slices.Contains([]string{"yes", "true"}, strings.ToLower(outcome)) })
	return !plain || stage.Task+stage.Question == ""
}

// rulingsFor lists the stages whose ruling a stage has to keep: those that no later ruling follows.
func (p *Playbook) rulingsFor(name string, decided func(stage string) bool) []string {
	if !p.endsIn(name) || !p.Stages[name].writes() {
		return nil
	}
	rulings := slices.DeleteFunc(slices.Clone(p.stageOrder), func(stage string) bool {
		return stage == name || !p.rulesOnCase(p.Stages[stage]) || !decided(stage)
	})
	if heard := slices.DeleteFunc(slices.Clone(rulings), func(stage string) bool { return p.Stages[stage].writes() }); len(heard) > 0 {
		rulings = heard
	}
	followed := map[string]bool{}
	for _, stage := range slices.Backward(p.stageOrder) {
		for _, earlier := range p.Stages[stage].Needs() {
			followed[earlier] = followed[earlier] || followed[stage] || slices.Contains(rulings, stage)
		}
	}
	return slices.DeleteFunc(rulings, func(stage string) bool { return followed[stage] })
}

// sharedWithVerdict names the outcome, and each comparable output that both a stage and the playbook have.
func (p *Playbook) sharedWithVerdict(stage string) []string {
	fields := []string{"outcome"}
	for _, name := range slices.Sorted(maps.Keys(p.Comparable())) {
		if p.Stages[stage].Outputs[name].Type == p.Outputs[name].Type {
			fields = append(fields, name)
		}
	}
	return fields
}

// Rulings returns, by stage, the earlier rulings of which a stage must keep one. The case is as StageCase gave it.
func (p *Playbook) Rulings(name string, c ledger.Case) map[string]ledger.Verdict {
	p = p.Stage("")
	rulings := map[string]ledger.Verdict{}
	for _, from := range p.rulingsFor(name, func(stage string) bool { return c.Facts[stage+".outcome"] != nil }) {
		ruling := ledger.Verdict{Outputs: map[string]any{}}
		ruling.Outcome, _ = c.Facts[from+".outcome"].(string)
		for _, field := range p.sharedWithVerdict(from)[1:] {
			ruling.Outputs[field] = c.Facts[from+"."+field]
		}
		rulings[from] = ruling
	}
	return rulings
}

// Comparable returns the outputs that two right answers give alike, which free text and lists are not.
func (p *Playbook) Comparable() map[string]gate.Field {
	outputs := maps.Clone(p.Outputs)
	maps.DeleteFunc(outputs, func(_ string, output gate.Field) bool {
		return !slices.Contains([]string{"number", "money", "bool", "enum", "date"}, output.Type)
	})
	return outputs
}
