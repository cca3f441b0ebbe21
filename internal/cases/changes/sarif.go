package changes

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/version"
)

// Finding is an output that has a file and a line.
type Finding struct {
	File string
	// Line is 0 for the file as a whole.
	Line           int
	Text, Severity string
}

// Findings lists them wherever they stand in a verdict's outputs.
func Findings(v ledger.Verdict) []Finding { return findingsIn(v.Outputs) }

func findingsIn(value any) (found []Finding) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			found = append(found, findingsIn(item)...)
		}
	case map[string]any:
		var f Finding
		var texts []string
		for _, name := range slices.Sorted(maps.Keys(v)) {
			found = append(found, findingsIn(v[name])...)
			switch text, isText := v[name].(string); {
			case name == "file":
				f.File = text
			case name == "line":
				f.Line, _ = strconv.Atoi(fmt.Sprint(v[name])) // Any other value leaves the file as a whole.
			case name == "severity":
				f.Severity = text
			case isText && text != "":
				texts = append(texts, text)
			}
		}
		if f.Text = strings.Join(texts, "\n"); f.File != "" && v["line"] != nil {
			found = append(found, f)
		}
	}
	return found
}

type object = map[string]any

// SARIF gathers results into a log of version 2.1.0, for code scanning.
type SARIF struct {
	rules            []string
	results, notices []object
}

var (
	levels = map[string]string{
		"critical": "error", "blocker": "error", "severe": "error", "high": "error", "error": "error",
		"low": "note", "minor": "note", "info": "note", "note": "note", "nit": "note",
	}
	// In a message, brackets make a link and braces a placeholder.
	inert = strings.NewReplacer(`\`, `\\`, `[`, `\[`, `]`, `\]`, `{`, `{{`, `}`, `}}`).Replace
)

func message(text string) object { return object{"text": inert(text)} }

// Add takes a result's findings, and says so if it is not decided.
func (s *SARIF) Add(r ledger.Result) {
	verdict, caveat := r.Verdict, ""
	if r.Status != ledger.Decided {
		s.Fail(fmt.Sprintf("%s is %s: %s", r.ID, r.Status, strings.Join(slices.Concat(r.Reasons, r.Missing), "; ")))
	}
	if r.Proposed != nil {
		verdict, caveat = *r.Proposed, "Proposed, not decided: "
	}
	for _, f := range Findings(verdict) {
		if !slices.Contains(s.rules, r.Playbook) {
			s.rules = append(s.rules, r.Playbook)
		}
		s.results = append(s.results, object{
			"ruleId": r.Playbook, "level": cmp.Or(levels[strings.ToLower(f.Severity)], "warning"),
			"message":    message(caveat + cmp.Or(f.Text, verdict.Decision, r.ID)),
			"properties": object{"case": r.ID, "outcome": verdict.Outcome},
			"locations": []object{{"physicalLocation": object{
				"artifactLocation": object{"uri": (&url.URL{Path: strings.TrimLeft(f.File, "/")}).String(), "uriBaseId": "%SRCROOT%"},
				"region":           object{"startLine": max(f.Line, 1)},
			}}},
		})
	}
}

// Fail marks the run as one whose lack of findings shows nothing.
func (s *SARIF) Fail(why string) {
	s.notices = append(s.notices, object{"level": "error", "message": message(why)})
}

// Bytes is the log as JSON.
func (s *SARIF) Bytes() []byte {
	rules := []object{}
	for _, name := range s.rules {
		rules = append(rules, object{"id": name, "shortDescription": message("A finding of the playbook " + name)})
	}
	data, _ := json.MarshalIndent(object{ // It holds only JSON's values.
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0",
		"runs": []object{{
			"tool":        object{"driver": object{"name": "Gavel", "version": version.String(), "rules": rules}},
			"invocations": []object{{"executionSuccessful": len(s.notices) == 0, "toolExecutionNotifications": append([]object{}, s.notices...)}},
			"results":     append([]object{}, s.results...),
		}},
	}, "", "  ")
	return append(data, '\n')
}
