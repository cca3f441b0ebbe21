package draft

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gavel/gavel/pkg/rules"
)

// examine does to a version what `playbook check` and `playbook test` do, and lays each fault at the part that must mend it.
func (d *drafter) examine(v *version) *built {
	b := d.declare(v)
	for _, r := range v.rules {
		b.admit(part{stepRules, r.group}, "the rule "+r.describe(), r.Clauses, func() error { return b.addRule(r) })
	}
	for group, clauses := range d.groups {
		b.left = append(b.left, v.left[group]...)
		for _, t := range v.tests[group] {
			b.admit(part{stepTests, group}, "the test "+compact(t.Name), []string{t.Clause}, func() error { return b.addTest(placedTest{t, group}) })
		}
		for _, step := range []step{stepTerms, stepRules, stepTests} {
			if p := (part{step, group}); v.unanswered[p] != "" {
				text := fmt.Sprintf("the %s were not drafted: %s", step, v.unanswered[p])
				b.faults = append(b.faults, fault{part: p, clauses: ids(clauses), text: text, lost: step == stepRules})
			}
		}
	}
	b.findGaps(v)
	var err error
	if b.program, err = b.compile(b.spec); err != nil {
		b.faults = append(b.faults, fault{text: err.Error(), lost: true})
		return b
	}
	for _, warning := range b.program.Warnings() {
		if warning.Rule > 0 {
			r := b.rules[warning.Rule-1]
			b.faults = append(b.faults, fault{part: part{stepRules, r.group}, clauses: r.Clauses, text: warning.Text + ". It is: " + r.describe()})
		}
	}
	trials, _ := b.program.Try()
	for i, trial := range trials {
		if t := b.tests[i]; !trial.Passed {
			text := fmt.Sprintf("the test %s, given %s, expects %s, and the rules give %s", compact(t.Name), values(b.spec.Tests[i]), trial.Want, trial.Got)
			if trial.Rule > 0 {
				text += ", by the rule " + b.rules[trial.Rule-1].describe()
			}
			b.faults = append(b.faults, fault{part: part{stepTests, t.group}, clauses: []string{t.Clause}, text: text, test: i + 1})
		}
	}
	return b
}

// findGaps faults a clause that decides cases, and that the model passed over without a word.
func (b *built) findGaps(v *version) {
	for group, clauses := range b.groups {
		p := part{stepRules, group}
		for _, c := range where(clauses, (*clause).decides) {
			written := slices.ContainsFunc(v.rules, func(r placed) bool { return b.names(r.Clauses, c) }) || b.inTerms(c)
			if !written && v.unanswered[p] == "" && !slices.ContainsFunc(b.left, func(l leftOut) bool { return l.Clause == c.id }) {
				b.faults = append(b.faults, fault{part: p, clauses: []string{c.id}, text: "no rule was written for clause " + c.id, lost: true})
			}
		}
	}
}

// inTerms reports whether an exhibit that the gate demands does all that a clause needs.
func (b *built) inTerms(c *clause) bool {
	return slices.ContainsFunc(b.exhibits, func(e exhibit) bool { return b.names(e.Clauses, c) })
}

// names reports whether any of the ids is the clause's own. One that names its section does not show that it was read.
func (b *built) names(cited []string, c *clause) bool {
	return slices.Contains(cited, c.id) || slices.Contains(cited, "policy:"+c.id)
}

// harm ranks versions. Losing a clause is worse than any number of other faults, so that deleting a rule mends nothing.
func (b *built) harm() []int {
	harm := []int{0, len(b.faults)}
	for _, f := range b.faults {
		if f.lost {
			harm[0]++
		}
	}
	return harm
}

// repair hands faults back, round by round, and returns the best version that it saw.
func (d *drafter) repair(ctx context.Context, v *version) (*version, error) {
	b := d.examine(v)
	best, least := v.clone(), b.harm()
	for round := 1; round <= d.Repairs && !d.capped; round++ {
		if b.program == nil || !slices.ContainsFunc(b.faults, func(f fault) bool { return !v.second || f.step == stepRules }) {
			break
		}
		d.Say("Round %d: handing back faults (%d).", round, len(b.faults))
		for _, step := range []step{stepTerms, stepRules, stepTests} {
			if v.second && step != stepRules {
				continue
			}
			mended, err := d.mend(ctx, v, b, step, round)
			if err != nil {
				return nil, err
			}
			// Mending a term mends the rules that use it.
			if mended && step == stepTerms {
				b = d.examine(v)
			}
		}
		if b = d.examine(v); slices.Compare(b.harm(), least) <= 0 {
			best, least = v.clone(), b.harm()
		}
	}
	return best, nil
}

func (d *drafter) mend(ctx context.Context, v *version, b *built, step step, round int) (mended bool, err error) {
	if step == stepRules {
		if err := d.layBlame(ctx, b, round); err != nil {
			return false, err
		}
	}
	faults := map[int][]string{}
	for _, f := range b.faults {
		if f.step == step {
			faults[f.group] = append(faults[f.group], f.text)
		}
	}
	for _, group := range slices.Sorted(maps.Keys(faults)) {
		if err := d.answer(ctx, v, part{step, group}, round, faults[group]); err != nil {
			return false, err
		}
	}
	return len(faults) > 0, nil
}

// layBlame asks of each failing test whether it or a rule is wrong. Otherwise a test would just be bent to fit the rules.
// A test of a clause that has lost a rule waits until that is mended.
func (d *drafter) layBlame(ctx context.Context, b *built, round int) error {
	for i := range b.faults {
		f := &b.faults[i]
		if f.test == 0 {
			continue
		}
		if slices.ContainsFunc(b.faults, func(other fault) bool { return other.lost && other.part == part{stepRules, f.group} }) {
			f.step = ""
			continue
		}
		reply, err := ask[blame](ctx, d.asker, question{
			step: stepBlame, attempt: round - 1, shape: shape{among: map[string][]string{"wrong": {"test", "rules"}}},
			blocks: []string{
				d.decision() + quoted("The policy, for reference:", d.context()), d.listTerms(b) + d.listRules("The rules:", b.rules),
				quoted("The clauses that the test was written for:", d.groups[f.group]) + section("The disagreement:", []string{f.text}),
			},
		})
		if err := goesOn(err); err != nil {
			return err
		}
		if f.text += ". " + reply.Reason; reply.Wrong != "test" {
			f.step = stepRules
			if reply.Rule > 0 && reply.Rule <= len(b.rules) {
				f.group = b.rules[reply.Rule-1].group
			}
		}
	}
	return nil
}

// values writes what a test gives.
func values(t rules.Test) string {
	all := map[string]any{}
	maps.Copy(all, t.Facts)
	maps.Copy(all, t.Findings)
	return cmp.Or(flow(all), "{}")
}
