package playbook

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/gate"
)

const maxStages = 32

var validStageName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,63}$`)

// stageGate is the playbook's gate with a stage's own, and with the output that the stage reads.
type stageGate struct {
	spec    gate.Spec
	checker *gate.Gate
}

// checkPipeline checks the stages as a graph, and then each as the playbook that it amounts to.
func (s *source) checkPipeline(p *Playbook) {
	switch {
	case len(p.Stages) == 0 && p.Uses("pipeline"):
		s.fail(keyPath{"stages"}, "a pipeline needs stages")
	case len(p.Stages) > maxStages:
		s.fail(keyPath{"stages"}, "there are %d; the limit is %d", len(p.Stages), maxStages)
	}
	// Each pass relies on the one before, whose faults would only echo through it.
	for _, pass := range []func(*Playbook){s.checkStageKeys, s.orderStages, s.checkLastStage, s.compileStages} {
		if len(s.faults) == 0 && len(p.Stages) > 0 {
			pass(p)
		}
	}
}

func (s *source) checkStageKeys(p *Playbook) {
	for _, name := range slices.Sorted(maps.Keys(p.Stages)) {
		stage, key := p.Stages[name], keyPath{"stages", name}
		if !validStageName.MatchString(name) {
			s.fail(key, "use up to 64 of a-z, 0-9 and _, starting with a letter")
		}
		s.checkStageKind(p, key, stage)
		for i, earlier := range stage.After {
			s.checkKnown(key.to("after", strconv.Itoa(i)), earlier, "a stage", slices.Sorted(maps.Keys(p.Stages)))
		}
		for i, reference := range stage.Reads {
			at := key.to("reads", strconv.Itoa(i))
			if from := s.checkReference(p, at, reference); p.Stages[from].When != "" && p.Stages[from].When != stage.When {
				s.fail(at, "%s may not have run, since it has a condition: list it under may_read, or give this stage the same when", from)
			}
		}
		for i, reference := range stage.MayRead {
			s.checkReference(p, key.to("may_read", strconv.Itoa(i)), reference)
		}
		bare := stage
		bare.Outputs = nil
		for _, output := range slices.Sorted(maps.Keys(stage.Outputs)) {
			if _, taken := bare.offers()[output]; taken {
				s.fail(key.to("outputs", output), "the stage gives %s already: choose another name", output)
			}
		}
		for role, seat := range stage.Roles {
			if seat.Prompt != "" {
				s.fail(key.to("roles", string(role), "prompt"), "a stage takes instructions, not a prompt file")
			}
		}
		s.checkFactNames(p, key.to("gate"), stage.Gate)
	}
	s.checkFactNames(p, keyPath{"gate"}, p.Gate)
}

func (s *source) checkStageKind(p *Playbook, key keyPath, stage Stage) {
	toolNames := slices.Sorted(maps.Keys(p.Tools))
	for i, tool := range stage.Tools {
		s.checkKnown(key.to("tools", strconv.Itoa(i)), tool, "a key of tools", toolNames)
	}
	switch kinds := slices.DeleteFunc([]string{stage.Task, stage.Tool, stage.Protocol}, func(kind string) bool { return kind == "" }); {
	case len(kinds) != 1:
		s.fail(key, "give exactly one of task, tool and protocol")
	case stage.Protocol != "":
		s.checkProtocol(key.to("protocol"), stage.Protocol, slices.DeleteFunc(Protocols(), func(name string) bool { return name == "pipeline" }))
		if stage.Protocol == "react" && len(stage.Tools) == 0 {
			s.fail(key.to("tools"), "react looks things up: list the tools that this stage may use")
		}
	case stage.Question != "" || len(stage.Tools) > 0:
		s.fail(key, "question and tools are for a stage with a protocol")
	case stage.Tool == "":
	case len(stage.Outcomes)+len(stage.Outputs) > 0:
		s.fail(key, "a tool gives only its result, and takes no outcomes or outputs")
	case s.checkKnown(key.to("tool"), stage.Tool, "a key of tools", toolNames):
		for _, arg := range p.Tools[stage.Tool].Free() {
			if p.Tools[stage.Tool].Args[arg].Default == nil {
				s.fail(key.to("tool"), "no model chooses arguments here: give %s a from or a default, or use protocol: react", arg)
			}
		}
	}
}

func (s *source) checkKnown(key keyPath, name, what string, known []string) bool {
	switch closest, _ := words.Nearest(name, known); {
	case slices.Contains(known, name):
		return true
	case closest == "":
		s.fail(key, "%q is not %s", name, what)
	default:
		s.fail(key, "%q is not %s; the nearest is %s", name, what, closest)
	}
	return false
}

// checkReference returns the stage that it names.
func (s *source) checkReference(p *Playbook, key keyPath, reference string) string {
	from, field, dotted := strings.Cut(reference, ".")
	if s.checkKnown(key, from, "a stage", slices.Sorted(maps.Keys(p.Stages))) && dotted {
		if offers := slices.Sorted(maps.Keys(p.Stages[from].offers())); !slices.Contains(offers, field) {
			s.fail(key, "%s gives no %q: it gives %s", from, field, strings.Join(offers, ", "))
		}
	}
	return from
}

func (s *source) checkFactNames(p *Playbook, key keyPath, spec gate.Spec) {
	for _, path := range slices.Concat(slices.Sorted(maps.Keys(overlaid(spec.Hard, spec.Soft))), slices.Sorted(maps.Keys(spec.Derived))) {
		if stage := p.stageNamedBy(path); stage != "" {
			s.fail(key, "%s is the name of both a fact and a stage: rename one", stage)
		}
	}
}

func (s *source) orderStages(p *Playbook) {
	var visit func(name string, trail []string)
	visit = func(name string, trail []string) {
		if start := slices.Index(trail, name); start >= 0 {
			s.fail(keyPath{"stages", name}, "the stages wait for each other in a circle: %s -> %s", strings.Join(trail[start:], " -> "), name)
			return
		}
		if slices.Contains(p.stageOrder, name) {
			return
		}
		for _, earlier := range p.Stages[name].Needs() {
			visit(earlier, append(trail, name))
		}
		p.stageOrder = append(p.stageOrder, name)
	}
	p.stageOrder = nil
	for _, name := range slices.Sorted(maps.Keys(p.Stages)) {
		visit(name, nil)
	}
}

func (s *source) checkLastStage(p *Playbook) {
	ends := slices.Clone(p.stageOrder)
	for _, stage := range p.Stages {
		ends = slices.DeleteFunc(ends, func(name string) bool { return slices.Contains(stage.Needs(), name) })
	}
	switch last, key := p.Stages[ends[0]], (keyPath{"stages", ends[0]}); {
	case len(ends) > 1:
		s.fail(keyPath{"stages"}, "nothing follows %s: one last stage gives the verdict, so have it read the others or list them under after", strings.Join(ends, " or "))
	case last.When != "":
		s.fail(key.to("when"), "the last stage gives the verdict, so it must always run")
	case last.Tool != "":
		s.fail(key.to("tool"), "the last stage gives the verdict, so it must be a task or a protocol")
	case len(last.Outcomes)+len(last.Outputs) > 0:
		s.fail(key, "the last stage has the playbook's outcomes and outputs: move these to the top level")
	}
}

func (s *source) compileStages(p *Playbook) {
	p.stageGates = map[string]stageGate{}
	for _, name := range p.stageOrder {
		stage, key := p.Stages[name], keyPath{"stages", name}
		spec := joinGates(p.Gate, stage.Gate, p.inputs(stage))
		checker, err := gate.Compile(spec)
		if s.failAll(key.to("gate"), err); err != nil {
			continue
		}
		p.stageGates[name] = stageGate{spec, checker}
		if stage.When != "" {
			s.checkCondition(p, key.to("when"), stage, checker)
		}
		if counts := stage.Protocol == "vote" || stage.Protocol == "ensemble"; counts && !p.endsIn(name) && len(stage.Outcomes)+len(stage.Outputs) == 0 {
			s.fail(key, "%s counts answers that agree, so the stage needs outcomes or outputs", stage.Protocol)
		}
		view := p.Stage(name)
		s.checkToolArgs(view, slices.Sorted(maps.Keys(view.Tools)))
		s.scope = key
		s.checkChoices(view)
		s.checkRoles(view)
		s.checkRedPool(view)
		s.scope = nil
	}
}

var dottedName = regexp.MustCompile(`\b(\w+)\.\w+`)

func (s *source) checkCondition(p *Playbook, key keyPath, stage Stage, checker *gate.Gate) {
	err := checker.Prepare(stage.When)
	if err == nil {
		return
	}
	for _, match := range dottedName.FindAllStringSubmatch(stage.When, -1) {
		if _, read := checker.Field(match[0]); !read && p.stageNamedBy(match[1]) != "" {
			s.fail(key, "the condition uses %s: list that under reads or may_read", match[0])
			return
		}
	}
	s.failAll(key, err)
}

// joinGates lets a stage's declaration of a fact replace the playbook's. The stage's lists come first, so that a fault has its own index.
func joinGates(whole, own gate.Spec, inputs map[string]gate.Field) gate.Spec {
	redeclared := func(name string, _ gate.Field) bool {
		_, hard := own.Hard[name]
		_, soft := own.Soft[name]
		return hard || soft
	}
	hard, soft := overlaid(whole.Hard, nil), overlaid(whole.Soft, inputs)
	maps.DeleteFunc(hard, redeclared)
	maps.DeleteFunc(soft, redeclared)
	return gate.Spec{
		Hard: overlaid(hard, own.Hard), Soft: overlaid(soft, own.Soft), Derived: overlaid(whole.Derived, own.Derived),
		Evidence: slices.Concat(own.Evidence, whole.Evidence), Rules: slices.Concat(own.Rules, whole.Rules),
		DateOrder: cmp.Or(own.DateOrder, whole.DateOrder), Decimal: cmp.Or(own.Decimal, whole.Decimal),
	}
}
