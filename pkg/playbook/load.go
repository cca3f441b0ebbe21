package playbook

import (
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/gavel/gavel/pkg/evidence"
	"github.com/gavel/gavel/pkg/ledger"
)

// Limits on the files of one playbook.
const (
	maxPlaybookBytes = 256 << 10
	maxPromptBytes   = 64 << 10
)

func defaults() *Playbook {
	weights := map[string]float64{}
	for _, criterion := range ledger.Criteria() {
		weights[criterion] = 1
	}
	p := &Playbook{
		Protocol:      "debate",
		Prefilter:     Prefilter{Enabled: true, LowRoute: "direct"},
		Debate:        Debate{Rounds: 3, Quota: 3, MinChange: 0.05},
		Release:       Release{MinFacts: 3, ScoreShift: 2, Weights: weights},
		ContextTokens: 12000,
	}
	protocolDefaults(p)
	return p
}

// lightModel is the key of models that serves the prefilter unless the playbook says otherwise.
const lightModel = "light"

// fillIn applies the defaults that depend on other keys.
func (s *source) fillIn(p *Playbook) {
	seat := p.Roles[ledger.Prefilter]
	if _, declared := p.Models[lightModel]; declared && seat.Model == "" {
		if p.Roles == nil {
			p.Roles = map[ledger.Role]Seat{}
		}
		seat.Model = lightModel
		p.Roles[ledger.Prefilter] = seat
	}
	p.Currency = strings.ToUpper(p.Currency)
	s.fillInRelease(p)
	if p.Debate.JudgeRounds && !s.has("debate", "min_gain") {
		p.Debate.MinGain = 0.1
	}
	if len(p.Jury.Models) > 0 && !s.has("jury", "wait") {
		p.Jury.Wait = 2 * time.Minute
	}
	fillInPersonas(p.RedPool)
	for _, stage := range p.Stages {
		fillInPersonas(stage.RedPool)
	}
	s.fillInRules(p)
	s.fillInProtocols(p)
}

func fillInPersonas(pool map[string]Persona) {
	for name, persona := range pool {
		persona.Instructions = strings.TrimSpace(builtInPersonas[name] + "\n" + persona.Instructions)
		pool[name] = persona
	}
}

// Load reads a playbook and the policy and prompt files that it names. The
// error lists each fault on a line of its own, as FILE:LINE: KEY: cause.
func Load(path string) (*Playbook, error) {
	text, err := readText(path, maxPlaybookBytes)
	if err != nil {
		return nil, err
	}
	s, p := &source{file: path, lines: map[string]int{}}, defaults()
	if root := s.parseYAML(text); root != nil {
		s.decode(root, reflect.ValueOf(p).Elem(), nil)
	}
	if err := s.err(); err != nil {
		return nil, err
	}
	s.fillIn(p)
	s.validate(p)
	s.checkPrices(p)
	s.checkMask(p)
	s.checkShow(p)
	s.readTables(p)
	contents := stored{Format: format, Playbook: p, Clauses: s.readPolicy(p), Prompts: s.readPrompts(p), Letter: s.readLetter(p)}
	p.corpus = evidence.NewCorpus(contents.Clauses)
	s.compileRules(p)
	if err := s.err(); err != nil {
		return nil, err
	}
	bundle, err := contents.encode()
	if err != nil {
		return nil, err
	}
	// Going through the bundle gives this process exactly what every other will see.
	return Open(bundle)
}

// locate returns where a named file is, and its name with nothing of this machine in it.
func (s *source) locate(name string) (path, portable string) {
	if filepath.IsAbs(name) {
		return name, filepath.Base(name)
	}
	name = filepath.Clean(filepath.FromSlash(strings.ReplaceAll(name, `\`, "/")))
	return filepath.Join(filepath.Dir(s.file), name), filepath.ToSlash(name)
}

func (s *source) readPrompts(p *Playbook) map[ledger.Role]string {
	prompts := map[ledger.Role]string{}
	for _, role := range slices.Sorted(maps.Keys(p.Roles)) {
		seat, key := p.Roles[role], keyPath{"roles", string(role), "prompt"}
		if seat.Prompt == "" || !slices.Contains(modelRoles, role) {
			continue
		}
		var path string
		path, seat.Prompt = s.locate(seat.Prompt)
		text, err := readText(path, maxPromptBytes)
		switch text = strings.TrimSpace(text); {
		case err != nil:
			s.fail(key, "%v (prompt names a file; text goes under instructions)", err)
		case text == "":
			s.fail(key, "%s is empty", seat.Prompt)
		}
		p.Roles[role], prompts[role] = seat, text
	}
	return prompts
}
