package playbook

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
)

const (
	maxPersonas = 8
	maxJurors   = 9
	maxTools    = 16
)

// builtInPersonas is copied into a playbook as it loads, so that a stored one never changes.
var builtInPersonas = map[string]string{
	"logic":      "Look for steps that do not follow, contradictions, and rules applied outside their conditions.",
	"fact":       "Look for dates, amounts and events that the sources do not bear out, and for a party's word taken as proof.",
	"customer":   "Take the side of the person affected. Look for a right that is ignored, a burden that is unfair and a step that is unclear.",
	"compliance": "Look for a duty, deadline, exception or required record that is missed.",
	"security":   "Look for ways in which the plan could be abused, leak data or reward fraud.",
}

func (s *source) checkSafeguards(p *Playbook) {
	s.checkRedPool(p)
	s.checkJury(p)
	s.checkTools(p)
	s.checkExtract(p)
	s.checkSampling(p)
	s.checkRetention(p)
	s.compileChecks(p)
	s.compileTeam(p)
	s.compileTiming(p)
	if p.Release.RequireClause && len(p.Policy) == 0 {
		s.fail(keyPath{"release", "require_clause"}, "there is no policy to cite")
	}
}

func (s *source) checkNames(key string, names []string, most int) {
	if len(names) > most {
		s.fail(keyPath{key}, "there are %d; the limit is %d", len(names), most)
	}
	for _, name := range names {
		if !words.IsName(name) {
			s.fail(keyPath{key, name}, "use up to 64 of a-z, 0-9, _ and -")
		}
	}
}

func (s *source) checkRedPool(p *Playbook) {
	names := slices.Sorted(maps.Keys(p.RedPool))
	s.checkNames("red_pool", names, maxPersonas)
	for _, name := range names {
		persona, key := p.RedPool[name], keyPath{"red_pool", name}
		if persona.Instructions == "" {
			s.fail(key, "give this persona instructions; only %s are built in", strings.Join(slices.Sorted(maps.Keys(builtInPersonas)), ", "))
		}
		if persona.Model != "" {
			s.checkModelName(p, key.to("model"), persona.Model)
		}
	}
}

func (s *source) checkJury(p *Playbook) {
	jury := p.Jury
	if len(jury.Models) == 0 && jury.When == "" && !jury.Majority && jury.Wait == 0 {
		return
	}
	if len(jury.Models) < 3 || len(jury.Models) > maxJurors {
		s.fail(keyPath{"jury", "models"}, "name from 3 to %d keys of models, one for each juror", maxJurors)
	}
	seated := map[string]string{}
	for i, name := range jury.Models {
		key := keyPath{"jury", "models", strconv.Itoa(i)}
		if !s.checkModelName(p, key, name) {
			continue
		}
		if other, taken := seated[p.Models[name].Model]; taken {
			s.fail(key, "%s is the same model as %s; jurors on one model make the same mistakes", name, other)
		}
		seated[p.Models[name].Model] = name
	}
	if jury.Wait <= 0 && len(jury.Models) > 0 {
		s.fail(keyPath{"jury", "wait"}, "it must be above 0")
	}
	if jury.When != "" && p.checker != nil {
		s.failAll(keyPath{"jury", "when"}, p.checker.Prepare(jury.When))
	}
}

func (s *source) checkTools(p *Playbook) {
	names := slices.Sorted(maps.Keys(p.Tools))
	s.checkNames("tools", names, maxTools)
	for _, name := range names {
		s.failAll(keyPath{"tools", name}, p.Tools[name].Validate())
	}
	// In a pipeline, a tool's arguments may come from what its stage reads.
	if len(p.Stages) == 0 {
		s.checkToolArgs(p, names)
	}
}

func (s *source) checkToolArgs(p *Playbook, names []string) {
	for _, name := range names {
		for _, arg := range slices.Sorted(maps.Keys(p.Tools[name].Args)) {
			from := p.Tools[name].Args[arg].From
			if _, derived := p.Gate.Derived[from]; from != "" && !derived {
				s.checkDeclared(p, keyPath{"tools", name, "args", arg, "from"}, from)
			}
		}
	}
}

func (s *source) checkExtract(p *Playbook) {
	if len(p.Extract.Fields) == 0 && len(p.Extract.From) > 0 {
		s.fail(keyPath{"extract", "fields"}, "list the facts to extract")
	}
	for i, path := range p.Extract.Fields {
		key := keyPath{"extract", "fields", strconv.Itoa(i)}
		if !s.checkDeclared(p, key, path) {
			continue
		}
		if field, _ := p.checker.Field(path); field.Type == "list" || field.Type == "object" {
			s.fail(key, "a %s cannot be extracted", field.Type)
		}
		if p.Masks(path) {
			s.fail(key, "%s is masked, and a model would have to read it to extract it", path)
		}
	}
}

func (s *source) checkDeclared(p *Playbook, key keyPath, path string) bool {
	if p.checker == nil {
		return false // The gate's own faults have been reported.
	}
	_, declared := p.checker.Field(path)
	switch closest, _ := words.Nearest(path, p.checker.Declared()); {
	case declared:
	case closest == "":
		s.fail(key, "%s is not declared under gate.hard or gate.soft", path)
	default:
		s.fail(key, "%s is not declared under gate.hard or gate.soft; the nearest is %s", path, closest)
	}
	return declared
}
