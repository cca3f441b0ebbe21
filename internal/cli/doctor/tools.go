package doctor

import (
	"maps"
	"os"
	"slices"

	"github.com/gavel/gavel/pkg/playbook"
)

// Tools checks that each tool has its variables and its file. It calls none, having no case to ask about.
// With elsewhere set, the facts role may run in another environment, so nothing here is a fault.
func Tools(book *playbook.Playbook, elsewhere bool) (findings []Finding) {
	level := Fault
	if elsewhere {
		level = Warning
	}
	for _, name := range slices.Sorted(maps.Keys(book.Tools)) {
		spec := book.Tools[name]
		for _, variable := range spec.Env() {
			if os.Getenv(variable) == "" {
				findings = append(findings, Found(level, "tool", "%s needs the variable %s, which is not set", name, variable).To("Export it where the facts role runs."))
			}
		}
		if spec.SQL == nil || spec.SQL.File == "" {
			continue
		}
		if _, err := os.Stat(spec.SQL.File); err != nil {
			findings = append(findings, Found(level, "tool", "%s cannot read its database: %v", name, err).To("Give a path from the directory where the facts role runs."))
		}
	}
	return findings
}
