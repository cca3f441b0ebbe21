package playbook

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
)

// modelRoles are the roles that call a model, and so take settings.
var modelRoles = []ledger.Role{ledger.Prefilter, ledger.Blue, ledger.Red, ledger.Facts, ledger.Judge}

// validate checks what a playbook and its bundle must both satisfy, and compiles the gate.
func (s *source) validate(p *Playbook) {
	switch {
	case p.Name == "":
		s.fail(keyPath{"name"}, "a playbook needs a name, such as name: refunds")
	case p.Name == "_":
		s.fail(keyPath{"name"}, "_ is reserved for submissions that name no playbook")
	case !words.IsName(p.Name):
		s.fail(keyPath{"name"}, "use up to 64 of a-z, 0-9, _ and -")
	}
	s.checkChoices(p)
	s.checkProtocols(p)
	s.compileGate(p)
	s.checkThresholds(p)
	s.checkBudget(p.Budget)
	s.checkModels(p)
	s.checkRoles(p)
	s.checkSafeguards(p)
	s.checkPipeline(p)
	s.configureGates(p)
}

func (s *source) checkChoices(p *Playbook) {
	if err := ledger.CheckOutcomes(p.Outcomes); err != nil {
		s.fail(keyPath{"outcomes"}, "%v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Outputs)) {
		if strings.TrimSpace(name) == "" {
			s.fail(keyPath{"outputs", name}, "an output needs a name")
		}
		s.failAll(keyPath{"outputs", name}, p.Outputs[name].Validate())
	}
}

// failAll reports each error that err joins, at the key that it names under path.
func (s *source) failAll(path keyPath, err error) {
	for _, fault := range gate.Faults(err) {
		s.fail(path.to(fault.Path...), "%s", fault.Message)
	}
}

func (s *source) compileGate(p *Playbook) {
	var err error
	if p.checker, err = gate.Compile(p.Gate); err != nil {
		s.failAll(keyPath{"gate"}, err)
		return
	}
	for i, rule := range p.Prefilter.High {
		s.failAll(keyPath{"prefilter", "high", strconv.Itoa(i), "when"}, p.checker.Prepare(rule.When))
	}
}

func within[T int | float64](s *source, value, lowest, highest T, path ...string) {
	if value < lowest || value > highest {
		s.fail(path, "it must be from %v to %v, not %v", lowest, highest, value)
	}
}

func (s *source) checkThresholds(p *Playbook) {
	within(s, p.Debate.Rounds, 1, 20, "debate", "rounds")
	within(s, p.Debate.Quota, 1, 20, "debate", "quota")
	within(s, p.Debate.MinChange, 0, 1, "debate", "min_change")
	within(s, p.Debate.MinGain, 0, 4, "debate", "min_gain")
	within(s, p.Prefilter.Shadow, 0, 1, "prefilter", "shadow")
	within(s, p.Release.MinFacts, 1, 5, "release", "min_facts")
	within(s, p.Release.ScoreShift, 1, 5, "release", "score_shift")
	within(s, p.ContextTokens, 100, 10_000_000, "context_tokens")
	total := 0.0
	for _, name := range slices.Sorted(maps.Keys(p.Release.Weights)) {
		if !slices.Contains(ledger.Criteria(), name) {
			closest, _ := words.Nearest(name, ledger.Criteria())
			s.fail(keyPath{"release", "weights", name}, "unknown key; the nearest known key is %s", closest)
		}
		within(s, p.Release.Weights[name], 0, 1000, "release", "weights", name)
		total += p.Release.Weights[name]
	}
	if total == 0 {
		s.fail(keyPath{"release", "weights"}, "at least one weight must be above 0")
	}
}

func (s *source) checkBudget(b Budget) {
	for _, bound := range []struct {
		scope, key string
		negative   bool
	}{
		{"case", "calls", b.Case.Calls < 0}, {"case", "tokens", b.Case.Tokens < 0}, {"case", "cost", b.Case.Cost < 0},
		{"case", "time", b.Case.Time < 0},
		{"day", "calls", b.Day.Calls < 0}, {"day", "tokens", b.Day.Tokens < 0}, {"day", "cost", b.Day.Cost < 0},
	} {
		if bound.negative {
			s.fail(keyPath{"budget", bound.scope, bound.key}, "it cannot be negative: leave it out for no bound")
		}
	}
}

func (s *source) checkModels(p *Playbook) {
	done := map[string]bool{}
	var visit func(name string, trail []string)
	visit = func(name string, trail []string) {
		if done[name] {
			return
		}
		done[name], trail = true, append(trail, name)
		if strings.TrimSpace(name) == "" {
			s.fail(keyPath{"models", name}, "a model needs a name")
		}
		s.failAll(keyPath{"models", name}, p.Models[name].Validate())
		for i, fallback := range p.Models[name].Fallbacks {
			key := keyPath{"models", name, "fallbacks", strconv.Itoa(i)}
			if start := slices.Index(trail, fallback); start >= 0 {
				s.fail(key, "the fallbacks go round in a circle: %s -> %s", strings.Join(trail[start:], " -> "), fallback)
			} else if s.checkModelName(p, key, fallback) {
				visit(fallback, trail)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Models)) {
		visit(name, nil)
	}
}

func (s *source) checkModelName(p *Playbook, path keyPath, name string) bool {
	if len(p.Models) == 0 {
		s.fail(path, "%q is not a key of models: declare the model there first", name)
		return false
	}
	return s.checkKnown(path, name, "a key of models", slices.Sorted(maps.Keys(p.Models)))
}

func (s *source) checkRoles(p *Playbook) {
	for _, role := range slices.Sorted(maps.Keys(p.Roles)) {
		seat, key := p.Roles[role], keyPath{"roles", string(role)}
		if !slices.Contains(modelRoles, role) {
			names := make([]string, len(modelRoles))
			for i, known := range modelRoles {
				names[i] = string(known)
			}
			closest, _ := words.Nearest(string(role), names)
			s.fail(key, "only %s take settings; the nearest known key is %s", strings.Join(names, ", "), closest)
			continue
		}
		if seat.Model != "" {
			s.checkModelName(p, key.to("model"), seat.Model)
		}
		if seat.Temperature != nil {
			within(s, *seat.Temperature, 0, 2, key.to("temperature")...)
		}
		within(s, seat.MaxTokens, 0, 1_000_000, key.to("max_tokens")...)
	}
}

// checkPrices refuses a cost budget that some model's calls would never count
// against. It is for Load alone: a bundle cannot tell a price of 0 from none.
func (s *source) checkPrices(p *Playbook) {
	if !p.Budget.BoundsCost() {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(p.Models)) {
		if !s.has("models", name, "price", "input") && !s.has("models", name, "price", "output") {
			s.fail(keyPath{"models", name}, "the budget bounds cost, so this model needs a price for a million tokens, "+
				"such as price: {input: 0.5, output: 2}; use 0 for a free one")
		}
	}
}

// checkMask refuses an entry that looks like a slip, since one that matches
// nothing would show a model what it was meant to hide.
func (s *source) checkMask(p *Playbook) {
	var declared []string
	if p.checker != nil {
		declared, _ = p.Names()
	}
	declared = append(declared, slices.Sorted(maps.Keys(p.Gate.Derived))...)
	for _, need := range p.Gate.Evidence {
		declared = append(declared, "evidence."+need.ID)
	}
	for i, entry := range p.Mask {
		key := keyPath{"mask", strconv.Itoa(i)}
		head, rest, dotted := strings.Cut(entry, ".")
		closest, edits := words.Nearest(entry, declared)
		switch {
		case slices.ContainsFunc(declared, func(path string) bool {
			return (words.Under(path, entry) && entry != "evidence" || words.Under(entry, path)) && !strings.ContainsAny(entry, "*,[]") && !strings.HasSuffix(entry, ".")
		}):
		case head == "evidence" && rest == "", head != "evidence" && slices.Contains(strings.Split(entry, "."), ""),
			strings.ContainsAny(entry, "*,[]"):
			s.fail(key, "%q is neither a fact's dotted path nor evidence.ID: list each one, with no wildcards", entry)
		case head == "facts" && dotted:
			s.fail(key, "write %s, without facts. in front", rest)
		case head == "metadata" || head == "expected":
			s.fail(key, "%s never reaches a model, so it needs no mask", head)
		// Evidence cannot be declared as optional, so there a near name is no slip.
		case closest != "" && edits <= min(2, len([]rune(entry))/4) && head != "evidence":
			s.fail(key, "%s is not declared; did you mean %s? If it is another fact, declare it under gate.soft", entry, closest)
		}
	}
}
