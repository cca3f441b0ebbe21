package playbook

import (
	"maps"
	"slices"

	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/letter"
)

// LetterTemplate is nil for a playbook that writes no letters.
func (p *Playbook) LetterTemplate() *letter.Template { return p.letter }

// Amounts lists the dotted paths of the outputs that are money.
func (p *Playbook) Amounts() []string {
	leaves := leavesOf("", p.Outputs)
	maps.DeleteFunc(leaves, func(_ string, f gate.Field) bool { return f.Type != "money" })
	return slices.Sorted(maps.Keys(leaves))
}

// leavesOf puts an object's members in its place.
func leavesOf(parent string, fields map[string]gate.Field) map[string]gate.Field {
	leaves := map[string]gate.Field{}
	for name, field := range fields {
		if len(field.Fields) > 0 {
			maps.Copy(leaves, leavesOf(parent+name+".", field.Fields))
		} else {
			leaves[parent+name] = field
		}
	}
	return leaves
}

func (s *source) readLetter(p *Playbook) string {
	if p.Letter == "" {
		return ""
	}
	var path string
	path, p.Letter = s.locate(p.Letter)
	text, err := readText(path, letter.MaxTemplateBytes)
	if err != nil {
		s.fail(keyPath{"letter"}, "%v (letter names the template's file)", err)
		return ""
	}
	s.compileLetter(p, text)
	return text
}

func (s *source) compileLetter(p *Playbook, text string) {
	if p.Letter == "" || p.checker == nil {
		return
	}
	facts := leavesOf("", overlaid(p.Gate.Hard, p.Gate.Soft))
	var err error
	p.letter, err = letter.Compile(p.Letter, text, letter.Names{
		Outcomes: p.Outcomes, Outputs: slices.Sorted(maps.Keys(leavesOf("", p.Outputs))), Amounts: p.Amounts(),
		Facts: slices.Concat(slices.Sorted(maps.Keys(facts)), slices.Sorted(maps.Keys(p.Gate.Derived))), Masked: p.Hidden(),
	})
	s.failAll(keyPath{"letter"}, err)
}
