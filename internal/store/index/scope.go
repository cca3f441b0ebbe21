package index

import "strings"

// Part is the cases of one playbook and one team. An empty field means any.
type Part struct{ Playbook, Team string }

// Within returns the index as if it had only the cases in these parts. It shares its file and its life with x.
func (x *Index) Within(parts []Part) *Index {
	return &Index{projection: x.projection, limited: true, parts: parts}
}

// condition returns the test that every query puts to the cases table, and its arguments.
func (x *Index) condition(f Filter) (string, []any) {
	condition, args := f.tests(x.bus.Now)
	if !x.limited {
		return condition, args
	}
	alternatives := []string{"false"}
	for _, part := range x.parts {
		test, values := Filter{Playbook: part.Playbook, Team: part.Team}.tests(x.bus.Now)
		alternatives, args = append(alternatives, test), append(args, values...)
	}
	return condition + " AND (" + strings.Join(alternatives, " OR ") + ")", args
}
