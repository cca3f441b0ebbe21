package draft

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/rules"
)

// Report is what an author must know of a draft.
type Report struct {
	Playbook string `json:"playbook"`
	Rules    int    `json:"rules"`
	Findings int    `json:"findings"`
	Tests    int    `json:"tests"`
	// Clauses has every clause of the policy, once.
	Clauses []Account `json:"clauses"`
	// Faults are those that no repair mended.
	Faults []string `json:"faults"`
	// Questions are for the author, and Compared counts the inputs on which both drafts were tried.
	Questions []string `json:"questions"`
	Compared  int      `json:"compared"`
	Capped    bool     `json:"capped"`
	// Usage is this run's. Reused is what earlier runs paid for the replies that it used again.
	Usage  ledger.Usage `json:"usage"`
	Reused ledger.Usage `json:"reused"`
}

// Account says what became of a clause.
type Account struct {
	Clause string `json:"clause"`
	// Became is rule, term, discretion, unexpressed, background or heading.
	Became string `json:"became"`
	Note   string `json:"note,omitempty"`
}

const (
	unexpressed = "unexpressed"
	heading     = "heading"
)

// Unfinished reports whether the draft has faults, or was cut short.
func (r Report) Unfinished() bool { return r.Capped || len(r.Faults) > 0 }

// finish writes the playbook, and reports on the file as `playbook check` and `playbook test` find it.
func (d *drafter) finish(first, second *built) (Report, error) {
	r := Report{Playbook: d.folder.path(playbookFile), Capped: d.capped, Faults: []string{}, Questions: []string{}}
	if err := d.folder.write(playbookFile, first.yaml()); err != nil {
		return Report{}, err
	}
	used := first.used()
	r.Clauses = each(d.clauses, func(c *clause) Account { return first.account(c, used) })
	for _, f := range first.faults {
		r.Faults = append(r.Faults, oneLine(strings.TrimPrefix(strings.Join(f.clauses, ", ")+": "+f.text, ": ")))
	}
	if len(first.rules) == 0 {
		r.Faults = append(r.Faults, "the draft has no rule, so it decides nothing")
	}
	if first.program != nil && second.program != nil && len(second.rules) > 0 && !d.capped {
		var differences []rules.Difference
		differences, r.Compared = first.program.Compare(second.program)
		r.Questions = append(r.Questions, each(differences, first.questionOn)...)
	}
	r.Questions = append(r.Questions, first.assumptions(used)...)
	if book, err := playbook.Load(r.Playbook); err != nil {
		r.Faults = append(r.Faults, strings.Split(err.Error(), "\n")...)
	} else {
		r.Rules, r.Findings, r.Tests = len(first.rules), len(book.Findings), len(book.Tests)
		for _, warning := range book.Program().Warnings() {
			if warning.Gap {
				r.Questions = append(r.Questions, "Is the policy silent here? So far "+warning.Text+".")
			}
		}
		if _, unreached := book.Program().Try(); len(unreached) > 0 && r.Rules > 0 {
			r.Questions = append(r.Questions, "Are these right? No test reaches "+strings.Join(unreached, ", ")+".")
		}
	}
	return r, d.folder.write(notesFile, []byte(r.Text()))
}

func (b *built) account(c *clause, used usage) Account {
	var lost []string
	for _, f := range b.faults {
		if f.lost && b.names(f.clauses, c) {
			lost = append(lost, f.text)
		}
	}
	for _, l := range b.left {
		if l.Clause == c.id {
			lost = append(lost, cmp.Or(oneLine(l.What), "the model gave no reason"))
		}
	}
	ruled := func(byPerson bool) bool {
		return slices.ContainsFunc(b.rules, func(r placed) bool { return b.names(r.Clauses, c) && (r.Outcome == discretion) == byPerson })
	}
	inTerm := b.inTerms(c) || slices.ContainsFunc(slices.Collect(maps.Keys(b.from)), func(name string) bool { return used[name] != nil && b.names(b.from[name], c) })
	a := Account{Clause: c.id}
	switch {
	case c.heading:
		a.Became = heading
	case lost != nil:
		a.Became, a.Note = unexpressed, strings.Join(lost, "; ")
	case ruled(true):
		a.Became, a.Note = discretion, c.Note
	case c.Kind == discretion:
		a.Became, a.Note = unexpressed, "it calls for judgment, and no rule leaves the case to a person"
	case ruled(false):
		a.Became = kindRule
	case inTerm:
		a.Became = kindTerm
	case c.Kind == background:
		a.Became, a.Note = background, c.Note
	default:
		a.Became, a.Note = unexpressed, "nothing in the draft comes from it"
	}
	a.Note = oneLine(a.Note)
	return a
}

func (b *built) questionOn(d rules.Difference) string {
	// A count of days says more than the two dates behind it.
	for name := range d.Derived {
		for _, source := range b.gate.Language().NamesIn(b.derived[name]) {
			if b.facts[source].Type == "date" {
				delete(d.Example.Facts, source)
			}
		}
	}
	var given []string
	for _, values := range []map[string]any{d.Example.Facts, d.Derived, d.Example.Findings} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			given = append(given, fmt.Sprint(name, " is ", values[name]))
		}
	}
	given = slices.Concat(given, each(d.Example.Tags, func(tag string) string { return "it is tagged " + tag }),
		each(d.Example.Evidence, func(id string) string { return "it has the exhibit " + id }))
	by := func(s rules.Side, rule string) string {
		if s.Rule == 0 {
			return "has no rule for it"
		}
		return fmt.Sprintf("goes by %sclause %s", rule, strings.Join(s.Clauses, ", "))
	}
	return oneLine(fmt.Sprintf("When %s: %s or %s? The draft %s; the second %s.", cmp.Or(strings.Join(given, ", "), "nothing else is known"),
		d.First.Gives, d.Second.Gives, by(d.First, fmt.Sprintf("rule %d, ", d.First.Rule)), by(d.Second, "")))
}

// assumptions lists what the draft takes for granted where a case is silent. Both drafts share these, so no comparison shows them.
func (b *built) assumptions(used usage) (questions []string) {
	for _, name := range slices.Sorted(maps.Keys(used)) {
		if value := b.facts[name].Default; value != nil {
			questions = append(questions, oneLine(fmt.Sprintf("When a case leaves out %s, is it %v?", name, value)))
		}
		if value := b.spec.Findings[name].Unproven; value != nil {
			questions = append(questions, oneLine(fmt.Sprintf("When the evidence is silent on %s, is it %v?", name, value)))
		}
	}
	return questions
}

// Text is the report for a person. It is safe for a terminal.
func (r Report) Text() string {
	became := map[string][]string{}
	for _, a := range r.Clauses {
		became[a.Became] = append(became[a.Became], strings.TrimSuffix(a.Clause+": "+a.Note, ": "))
	}
	compared := "There was no second draft to compare it with."
	if r.Compared > 0 {
		compared = fmt.Sprintf("A second draft of the rules was compared with it on %d inputs.", r.Compared)
	}
	parts := []string{fmt.Sprintf("The draft has %s, %s and %s. %s\n", render.Count(r.Rules, "rule"), render.Count(r.Findings, "finding"), render.Count(r.Tests, "test"), compared)}
	if r.Capped {
		parts = append(parts, "A cap on calls or tokens cut it short. Run the same command again to go on.\n")
	}
	for _, list := range []struct {
		title string
		items []string
	}{
		{"Faults that remain", r.Faults},
		{"Clauses that are not expressed, or only in part", became[unexpressed]},
		{"Clauses that are discretion, and go to a person", became[discretion]},
		{"Clauses that were taken to bear on no case", became[background]},
		{"Questions for you", r.Questions},
	} {
		if len(list.items) > 0 {
			parts = append(parts, list.title+":\n  - "+strings.Join(list.items, "\n  - ")+"\n")
		}
	}
	var rest string
	for _, list := range [][2]string{{"In rules", kindRule}, {"In fields and findings", kindTerm}, {"Headings", heading}} {
		if clauses := became[list[1]]; len(clauses) > 0 {
			rest += list[0] + ": " + strings.Join(clauses, ", ") + "\n"
		}
	}
	return render.Safe(strings.TrimRight(strings.Join(append(parts, rest), "\n"), "\n") + "\n")
}
