// Package doctor looks for what is wrong with a set-up.
package doctor

import "fmt"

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
