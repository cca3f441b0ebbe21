package draft

import (
	"context"
	"maps"
	"slices"
)

// part is one question's share of a draft: a step, for a group of clauses.
type part struct {
	step  step
	group int
}

// placed is a rule with the group that it was written for.
type placed struct {
	rule
	group int
}

// version is a model's answers as they stand, sound or not. The maps are by group.
type version struct {
	second bool
	terms  map[int]termsReply
	// rules are in the order in which they are tried.
	rules []placed
	left  map[int][]leftOut
	tests map[int][]test
	// unanswered says why a part has no answer.
	unanswered map[part]string
}

func (v *version) clone() *version {
	return &version{v.second, maps.Clone(v.terms), slices.Clone(v.rules), maps.Clone(v.left), maps.Clone(v.tests), maps.Clone(v.unanswered)}
}

func (v *version) rulesBut(group int) []placed {
	return slices.DeleteFunc(slices.Clone(v.rules), func(r placed) bool { return r.group == group })
}

// place puts a group's rules in place of its earlier ones. Before counts among the other groups' rules.
func (v *version) place(group int, rules []rule) {
	others := v.rulesBut(group)
	v.rules = nil
	for i := range len(others) + 1 {
		for _, r := range rules {
			if last := r.Before < 1 || r.Before > len(others); last && i == len(others) || !last && r.Before == i+1 {
				v.rules = append(v.rules, placed{r, group})
			}
		}
		if i < len(others) {
			v.rules = append(v.rules, others[i])
		}
	}
}

// written gives a group's rules as its model would write them now, with Before brought up to date.
func (v *version) written(group int) rulesReply {
	reply, others := rulesReply{Left: v.left[group]}, 0
	for _, r := range v.rules {
		if r.group != group {
			others++
			continue
		}
		r.Before = (others + 1) % (len(v.rulesBut(group)) + 1)
		reply.Rules = append(reply.Rules, r.rule)
	}
	return reply
}

// answer has the model write a part or, if there are faults, write it again. If it cannot, any earlier answer stands.
func (d *drafter) answer(ctx context.Context, v *version, p part, round int, faults []string) (err error) {
	asked := d.groups[p.group]
	if p.step != stepTerms {
		asked = where(asked, (*clause).decides)
	}
	if len(asked) == 0 {
		return nil
	}
	if v.unanswered == nil {
		v.unanswered, v.left = map[part]string{}, map[int][]leftOut{}
	}
	q, had := d.question(v, p, asked, faults), round > 0 && v.unanswered[p] == ""
	if q.attempt = 2 * round; v.second {
		q.attempt++
	}
	switch p.step {
	case stepTerms:
		var reply termsReply
		if reply, err = ask[termsReply](ctx, d.asker, q); err == nil {
			v.terms[p.group] = reply
		}
	case stepRules:
		var reply rulesReply
		if reply, err = ask[rulesReply](ctx, d.asker, q); err == nil {
			v.place(p.group, reply.Rules)
			v.left[p.group] = reply.Left
		}
	default:
		var reply testsReply
		if reply, err = ask[testsReply](ctx, d.asker, q); err == nil {
			v.tests[p.group] = reply.Tests
		}
	}
	if delete(v.unanswered, p); err != nil && !had {
		v.unanswered[p] = err.Error()
	}
	return goesOn(err)
}
