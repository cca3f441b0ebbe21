package playbook

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/tools"
)

// Stage is one step of a pipeline. Exactly one of Task, Tool and Protocol is set.
type Stage struct {
	// Task is what one model call is to do.
	Task string `json:"task,omitempty"`
	// Tool is a key of the playbook's tools.
	Tool     string `json:"tool,omitempty"`
	Protocol string `json:"protocol,omitempty"`

	// After lists stages to wait for, besides those that it reads.
	After []string `json:"after,omitempty"`
	// Reads lists earlier output, as STAGE or STAGE.FIELD, that becomes its facts. MayRead allows for a stage that was skipped.
	Reads   []string `json:"reads,omitempty"`
	MayRead []string `json:"may_read,omitempty"`
	// When is empty for a stage that always runs.
	When string `json:"when,omitempty"`
	// Gate is added to the playbook's.
	Gate gate.Spec `json:"gate,omitzero"`

	Question string                `json:"question,omitempty"`
	Outcomes []string              `json:"outcomes,omitempty"`
	Meanings map[string]string     `json:"meanings,omitempty"`
	Outputs  map[string]gate.Field `json:"outputs,omitempty"`
	// Tools lists the playbook's tools that its protocol may use.
	Tools []string `json:"tools,omitempty"`
	// Roles are laid over the playbook's, and RedPool replaces the playbook's.
	Roles   map[ledger.Role]Seat `json:"roles,omitempty"`
	RedPool map[string]Persona   `json:"red_pool,omitempty"`
}

// Route is the stage's protocol, or task or tool.
func (s Stage) Route() string {
	switch {
	case s.Task != "":
		return "task"
	case s.Tool != "":
		return "tool"
	}
	return s.Protocol
}

// Needs lists, in order, the stages that must be over before this one starts.
func (s Stage) Needs() []string {
	needs := slices.Clone(s.After)
	for _, reference := range slices.Concat(s.Reads, s.MayRead) {
		name, _, _ := strings.Cut(reference, ".")
		needs = append(needs, name)
	}
	slices.Sort(needs)
	return slices.Compact(needs)
}

// StageOrder lists the stages, each after those that it needs. The last gives the verdict.
func (p *Playbook) StageOrder() []string { return p.stageOrder }

// ReadyStages lists the stages that have not been taken up, and need no stage that is not yet decided or skipped.
func (p *Playbook) ReadyStages(h ledger.Hearing) []string {
	unfinished := func(name string) bool {
		stage := h.Child(name)
		return stage == nil || stage.Status != ledger.Decided && stage.Status != ledger.Skipped
	}
	return slices.DeleteFunc(slices.Clone(p.stageOrder), func(name string) bool {
		return h.Child(name) != nil || slices.ContainsFunc(p.Stages[name].Needs(), unfinished)
	})
}

// For returns the playbook as a case sees it. That differs from p for a child case.
func (p *Playbook) For(l ledger.Ledger) *Playbook {
	if l.Parent == nil {
		return p
	}
	return p.Stage(l.Parent.Stage).Part(l.Parent.Route)
}

// child returns a copy of the playbook without what only a submitted case goes through.
func (p *Playbook) child(protocol string) *Playbook {
	view := *p
	view.whole, view.Protocol, view.Extract = cmp.Or(p.whole, p), protocol, Extract{}
	view.Prefilter, view.Release.MinConfidence = Prefilter{LowRoute: p.Prefilter.LowRoute}, nil
	return &view
}

// Part returns the playbook as the runs of an ensemble or the parts of a split see it. For any other route it is p.
func (p *Playbook) Part(route string) *Playbook {
	switch route {
	case "ensemble":
		return p.child(p.Ensemble.Protocol)
	case "split":
		view := p.child(p.Split.Protocol)
		view.Question, view.Outputs, view.Jury = "", nil, Jury{}
		view.Release.dropChecks()
		dropIf(!p.Split.KeepOutcomes, &view.Outcomes)
		return view
	}
	return p
}

// Stage returns the playbook as one of its stages sees it or, for "", as a whole.
func (p *Playbook) Stage(name string) *Playbook {
	p = cmp.Or(p.whole, p)
	stage, found := p.Stages[name]
	if !found {
		return p
	}
	view := p.child(stage.Route())
	view.Question = cmp.Or(stage.Task, stage.Question, p.Question)
	if !p.endsIn(name) {
		view.Outcomes, view.Outputs, view.Release.RequireClause = stage.Outcomes, stage.Outputs, false
		if stage.Meanings != nil || !p.rulesOnCase(stage) {
			view.Meanings = stage.Meanings
		}
		view.Release.dropChecks()
	}
	view.Gate, view.checker = p.stageGates[name].spec, p.stageGates[name].checker
	view.Tools = map[string]tools.Spec{}
	for _, tool := range append([]string{stage.Tool}, stage.Tools...) {
		if spec, declared := p.Tools[tool]; declared {
			view.Tools[tool] = spec
		}
	}
	if len(stage.RedPool) > 0 {
		view.RedPool = stage.RedPool
	}
	view.Roles = overlaid(p.Roles, nil)
	for role, own := range stage.Roles {
		seat := p.Roles[role]
		view.Roles[role] = Seat{
			Model: cmp.Or(own.Model, seat.Model), Temperature: cmp.Or(own.Temperature, seat.Temperature),
			MaxTokens: cmp.Or(own.MaxTokens, seat.MaxTokens), Instructions: cmp.Or(own.Instructions, seat.Instructions), Prompt: seat.Prompt,
		}
	}
	return view
}

func (p *Playbook) endsIn(stage string) bool {
	return len(p.stageOrder) > 0 && p.stageOrder[len(p.stageOrder)-1] == stage
}

func overlaid[K comparable, V any](base, over map[K]V) map[K]V {
	merged := map[K]V{}
	maps.Copy(merged, base)
	maps.Copy(merged, over)
	return merged
}

// offers declares what later stages can read of this one.
func (s Stage) offers() map[string]gate.Field {
	if s.Tool != "" {
		return map[string]gate.Field{"result": {Type: "string"}}
	}
	fields := map[string]gate.Field{"decision": {Type: "string"}, "summary": {Type: "string"}}
	if len(s.Outcomes) > 0 {
		fields["outcome"] = gate.Field{Type: "enum", Values: s.Outcomes}
	}
	if s.Protocol == "committee" {
		fields["score"], fields["recommended"], fields["shore_up"] = gate.Field{Type: "number"}, gate.Field{Type: "bool"}, gate.Field{Type: "list"}
	}
	for name, output := range s.Outputs {
		// A stage that was skipped gives nothing, not even a default.
		fields[name] = withoutDefaults(output)
	}
	return fields
}

func withoutDefaults(field gate.Field) gate.Field {
	field.Default, field.Fields = nil, maps.Clone(field.Fields)
	for name, member := range field.Fields {
		field.Fields[name] = withoutDefaults(member)
	}
	return field
}

// offered gives the values that offers declares.
func offered(v ledger.Verdict) map[string]any {
	values := map[string]any{"result": v.Decision, "decision": v.Decision, "summary": v.Summary, "outcome": v.Outcome}
	if a := v.Assessment; a != nil {
		shoreUp := make([]any, len(a.ShoreUp))
		for i, item := range a.ShoreUp {
			shoreUp[i] = item
		}
		values["score"], values["recommended"], values["shore_up"] = json.Number(strconv.Itoa(a.Score)), a.Recommended, shoreUp
	}
	return overlaid(values, v.Outputs)
}

// inputs declares, as STAGE.FIELD, what a stage reads.
func (p *Playbook) inputs(stage Stage) map[string]gate.Field {
	declared := map[string]gate.Field{}
	for _, reference := range slices.Concat(stage.Reads, stage.MayRead) {
		from, wanted, _ := strings.Cut(reference, ".")
		for name, field := range p.Stages[from].offers() {
			if wanted == "" || wanted == name {
				declared[from+"."+name] = field
			}
		}
	}
	return declared
}

// StageCase returns a case as one of the pipeline's stages gets it, with what that reads of the decided ones among its facts.
func (p *Playbook) StageCase(name string, c ledger.Case, h ledger.Hearing) ledger.Case {
	p = p.Stage("")
	c.Facts = overlaid(c.Facts, nil)
	// Nothing that a user supplies may pass for a stage's output.
	maps.DeleteFunc(c.Facts, func(path string, _ any) bool { return p.stageNamedBy(path) != "" })
	for path := range p.inputs(p.Stages[name]) {
		from, field, _ := strings.Cut(path, ".")
		if child := h.Child(from); child != nil && child.Status == ledger.Decided {
			c.Facts[path] = offered(*child.Verdict)[field]
		}
	}
	for _, from := range p.rulingsFor(name, func(stage string) bool { return h.Child(stage) != nil && h.Child(stage).Status == ledger.Decided }) {
		for _, field := range p.sharedWithVerdict(from) {
			c.Facts[from+"."+field] = offered(*h.Child(from).Verdict)[field]
		}
	}
	dropIf(p.Stage(name).Question != "", &c.Question)
	dropIf(!p.endsIn(name), &c.Outcomes)
	return c
}

// stageNamedBy returns the stage whose output a fact's path would stand for, or "".
func (p *Playbook) stageNamedBy(path string) string {
	head, _, _ := strings.Cut(path, ".")
	if _, isStage := p.Stages[head]; isStage {
		return head
	}
	return ""
}
