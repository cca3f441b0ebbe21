package playbook

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
)

// Version is the hash of the playbook's bundle.
func (p *Playbook) Version() string { return p.version }

// Corpus holds the clauses of the playbook's policy.
func (p *Playbook) Corpus() *evidence.Corpus { return p.corpus }

// Checker is the playbook's compiled gate.
func (p *Playbook) Checker() *gate.Gate { return p.checker }

// Names lists the facts that the playbook declares, and the other facts and "evidence.ID" items that it mentions.
func (p *Playbook) Names() (declared, mentioned []string) {
	declared, mentioned = p.checker.Declared(), slices.Concat(p.Mask, p.Extract.From)
	for _, g := range p.gates() {
		mentioned = append(mentioned, g.Undeclared()...)
	}
	needs := slices.Clone(p.Gate.Evidence)
	for _, stage := range p.stageGates {
		declared, needs = append(declared, stage.checker.Declared()...), append(needs, stage.spec.Evidence...)
	}
	for _, need := range needs {
		mentioned = append(mentioned, "evidence."+need.ID)
	}
	for _, id := range p.Diffs {
		mentioned = append(mentioned, "evidence."+id)
	}
	declared = slices.DeleteFunc(declared, func(path string) bool { return p.stageNamedBy(path) != "" })
	return slices.Compact(slices.Sorted(slices.Values(declared))), slices.Compact(slices.Sorted(slices.Values(mentioned)))
}

// Prompt is the text that replaces a role's built-in instructions, or "".
func (p *Playbook) Prompt(role ledger.Role) string { return p.prompts[role] }

// ModelsFor returns the named model and then its fallbacks, in the order in
// which to try them: each is followed by its own, and none is listed twice.
// It returns nil for "", which stands for the process's default model.
func (p *Playbook) ModelsFor(name string) []model.Config {
	var chain []model.Config
	seen := map[string]bool{}
	var add func(name string)
	add = func(name string) {
		config, ok := p.Models[name]
		if !ok || seen[name] {
			return
		}
		seen[name] = true
		chain = append(chain, config)
		for _, fallback := range config.Fallbacks {
			add(fallback)
		}
	}
	add(name)
	return chain
}

// Priced reports whether a model's cost is known. A price of 0 means free only for a
// playbook's own model under a cost budget, since only there does Load demand a price.
func (p *Playbook) Priced(config model.Config) bool {
	if config.Price != (model.Price{}) {
		return true
	}
	return p.Budget.BoundsCost() && slices.ContainsFunc(slices.Collect(maps.Values(p.Models)), func(own model.Config) bool {
		return own.Model == config.Model && own.URL == config.URL && own.Price == config.Price
	})
}

// Admit checks that a case and the playbook together pose exactly one question.
func (p *Playbook) Admit(c ledger.Case) error {
	question := strings.Fields(c.Question)
	switch {
	case p.Question == "" && len(question) == 0:
		return ledger.Invalid("question", "the case has no question and playbook %s gives none: add a question to one of them", p.Name)
	case p.Question != "" && len(question) > 0 && !slices.Equal(question, strings.Fields(p.Question)):
		return ledger.Invalid("question", "playbook %s asks %q and the case asks something else: leave question out of the case", p.Name, p.Question)
	case len(p.Outcomes) > 0 && len(c.Outcomes) > 0 && !slices.Equal(asSet(p.Outcomes), asSet(c.Outcomes)):
		return ledger.Invalid("outcomes", "playbook %s has the outcomes %s and the case lists others: leave outcomes out of the case",
			p.Name, strings.Join(p.Outcomes, ", "))
	case (p.Protocol == "vote" || p.Protocol == "ensemble") && len(p.OutcomesFor(c))+len(p.Outputs) == 0:
		return ledger.Invalid("outcomes", "playbook %s counts answers that agree (%s), and an open question has none: give the case or the playbook outcomes", p.Name, p.Protocol)
	}
	for _, path := range slices.Sorted(maps.Keys(c.Facts)) {
		if stage := p.stageNamedBy(path); stage != "" {
			return fmt.Errorf("the fact %.200q has the name of the stage %s in playbook %s: rename the fact", path, stage, p.Name)
		}
	}
	return nil
}

func asSet(outcomes []string) []string {
	set := make([]string, len(outcomes))
	for i, outcome := range outcomes {
		set[i] = strings.ToLower(strings.TrimSpace(outcome))
	}
	slices.Sort(set)
	return set
}

// QuestionFor is the question to decide in an admitted case.
func (p *Playbook) QuestionFor(c ledger.Case) string { return cmp.Or(p.Question, c.Question) }

// OutcomesFor lists what an admitted case can end in. It is empty for an open question.
func (p *Playbook) OutcomesFor(c ledger.Case) []string {
	if len(p.Outcomes) > 0 {
		return p.Outcomes
	}
	return c.Outcomes
}

// ChoosesTools reports whether any tool has an argument for a model to fill in.
func (p *Playbook) ChoosesTools() bool {
	for _, tool := range p.Tools {
		if len(tool.Free()) > 0 {
			return true
		}
	}
	return false
}
