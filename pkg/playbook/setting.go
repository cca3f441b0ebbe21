package playbook

import (
	"maps"
	"slices"
	"strconv"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/gate"
)

// gates lists the playbook's gate and those of its stages.
func (p *Playbook) gates() []*gate.Gate {
	gates := []*gate.Gate{p.checker}
	for _, stage := range p.stageGates {
		gates = append(gates, stage.checker)
	}
	return gates
}

// configureGates gives each gate the keys that hold for the whole playbook.
func (s *source) configureGates(p *Playbook) {
	if p.checker == nil {
		return
	}
	declared, mentioned := p.Names()
	setting := gate.Setting{
		Currency: p.Currency, Timezone: p.Timezone, Mask: p.Mask, Show: p.Show, Names: slices.Concat(declared, mentioned), Stages: p.stageOrder,
	}
	for _, g := range p.gates() {
		s.failAll(nil, g.Configure(setting))
	}
}

// Hidden lists what no model may see: the mask, and the values derived from it that are not shown.
func (p *Playbook) Hidden() []string {
	if p.checker == nil {
		return p.Mask
	}
	return slices.Concat(p.Mask, p.checker.Hidden())
}

// Masks reports whether the fact or derived value at a dotted path is hidden from models.
func (p *Playbook) Masks(path string) bool {
	return slices.ContainsFunc(p.Hidden(), func(masked string) bool { return words.Under(path, masked) })
}

// checkShow refuses an entry that would show nothing.
func (s *source) checkShow(p *Playbook) {
	derived := slices.Sorted(maps.Keys(p.Gate.Derived))
	for _, name := range p.stageOrder {
		derived = append(derived, slices.Sorted(maps.Keys(p.Stages[name].Gate.Derived))...)
	}
	for i, name := range p.Show {
		if key := (keyPath{"show", strconv.Itoa(i)}); s.checkKnown(key, name, "a derived value", derived) && slices.Contains(p.Mask, name) {
			s.fail(key, "%s is also under mask: keep one", name)
		}
	}
}
