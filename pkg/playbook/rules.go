package playbook

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gavel/gavel/pkg/rules"
)

// ByRules is the protocol of a playbook that has rules.
const ByRules = "rules"

const (
	maxTableBytes = 4 << 20
	// leastConfidence is the default threshold under rules. docs/results.md gives the figures behind it.
	leastConfidence = 0.9
)

// Program is the playbook's compiled rules, or nil.
func (p *Playbook) Program() *rules.Program { return p.program }

// UsesReader reports whether a case may need the built-in reader.
func (p *Playbook) UsesReader() bool { return p.program != nil && p.program.UsesReader() }

// Ruled reports whether the case, or the one that opened it, is decided by rules. It can then do without any model.
func (p *Playbook) Ruled() bool { return cmp.Or(p.whole, p).Protocol == ByRules }

// Discretions lists the protocols to which the rules can leave a case.
func (p *Playbook) Discretions() (protocols []string) {
	for _, rule := range p.Rules {
		if p.Protocol == ByRules && rule.Then != "" && rule.Then != rules.Review && !slices.Contains(protocols, rule.Then) {
			protocols = append(protocols, rule.Then)
		}
	}
	return protocols
}

func (s *source) fillInRules(p *Playbook) {
	if len(p.Rules) == 0 {
		for _, key := range []string{"findings", "tables", "let", "tests"} {
			if s.has(key) {
				s.fail(keyPath{key}, "this key goes with rules, and the playbook has none")
			}
		}
		return
	}
	if s.has("protocol") && p.Protocol != ByRules {
		s.fail(keyPath{"protocol"}, "a playbook with rules has the protocol rules: leave this out, and end with a rule such as {then: %s}", p.Protocol)
	}
	for _, key := range []string{"low_route", "shadow"} {
		if s.has("prefilter", key) {
			s.fail(keyPath{"prefilter", key}, "under rules every case takes one route, and the prefilter has only its high conditions")
		}
	}
	p.Protocol, p.Prefilter.Enabled = ByRules, false
	if !s.has("release", "min_confidence", ByRules) {
		p.Release.MinConfidence = overlaid(p.Release.MinConfidence, map[string]float64{ByRules: leastConfidence})
	}
}

// readTables puts each table's file into the playbook, and so into its version.
func (s *source) readTables(p *Playbook) {
	for _, name := range slices.Sorted(maps.Keys(p.Tables)) {
		table, key := p.Tables[name], keyPath{"tables", name, "file"}
		if table.File == "" || len(table.Keys) == 0 {
			continue
		}
		if len(table.Rows) > 0 {
			s.fail(key, "give either a file or rows")
		}
		var path string
		path, table.File = s.locate(table.File)
		text, err := readText(path, maxTableBytes)
		if err == nil {
			table.Rows, err = rules.ReadRows(text, table.Keys)
		}
		if p.Tables[name] = table; err != nil {
			s.fail(key, "%v", err)
		}
	}
}

// compileRules comes last, since the faults of the gate or the policy would only echo through it.
func (s *source) compileRules(p *Playbook) {
	if len(p.Rules) == 0 || len(s.faults) > 0 {
		return
	}
	var err error
	p.program, err = rules.Compile(p.Spec, rules.Frame{
		Gate: p.checker, Outcomes: p.Outcomes, Meanings: p.Meanings, Outputs: p.Outputs, Policy: p.corpus, Hidden: p.Masks, Mask: p.Mask,
		// To a rule, review means a person.
		Protocols: slices.DeleteFunc(Protocols(), func(name string) bool { return name == rules.Review }),
	})
	s.failAll(nil, err)
}
