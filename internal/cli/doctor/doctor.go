// Package doctor looks for what is wrong with a set-up.
package doctor

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/reader"
)

// Level says how much a finding matters.
type Level string

// A Fault stops cases from being decided. A Warning may not.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Fault   Level = "fault"
)

// Finding is the result of one check.
type Finding struct {
	Level   Level  `json:"level"`
	Check   string `json:"check"`
	Message string `json:"message"`
	// Fix says what to do, where Message does not.
	Fix string `json:"fix,omitempty"`
}

// Found makes a finding.
func Found(level Level, check, format string, args ...any) Finding {
	return Finding{Level: level, Check: check, Message: fmt.Sprintf(format, args...)}
}

// To adds what to do about a finding.
func (f Finding) To(fix string) Finding {
	f.Fix = fix
	return f
}

// Reader checks the value of --reader. It downloads nothing.
func Reader(name string) Finding {
	dir := name
	release, known := reader.Lookup(name)
	switch {
	case name == "off":
		return Found(Warning, "reader", "it is off, so every finding goes to a chat model or a person")
	case known && !release.Cached():
		return Found(Warning, "reader", "%s is not here yet, and is downloaded when a case first needs it", release.Name).
			To("Without a network, copy its folder from another machine and pass --reader DIR.")
	case known:
		dir, _ = release.Dir() // It is cached there.
	}
	if _, err := reader.Open(dir); err != nil {
		return Found(Fault, "reader", "%v", err).To("Pass --reader with a release's name, a folder of weights, or off.")
	}
	return Found(OK, "reader", "%s loads", name)
}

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
