package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

// lineSlack is how far a finding may be from the expected line.
const lineSlack = 2

// Label is a case's expected result.
type Label struct {
	Outcome string
	Outputs map[string]any
	// Findings is nil when none are listed, and empty when the list says that there are none.
	Findings []Finding
	// Found holds the right answers to a playbook's findings.
	Found map[string]string
}

// Finding is a defect to be found: at a place, or by words that the result must hold.
type Finding struct {
	File string
	Line int
	Text string
}

// ErrUnlabelled marks a case that says nothing of what is right.
var ErrUnlabelled = errors.New("the case has no expected outcome, outputs or findings")

// LabelOf reads a case's expected, in the playbook's own spelling.
func LabelOf(book *playbook.Playbook, c ledger.Case) (label Label, err error) {
	if written := c.Expected["outcome"]; written != nil && written != "" {
		outcomes := book.OutcomesFor(c)
		i := slices.IndexFunc(outcomes, func(outcome string) bool { return words.Fold(outcome) == words.Fold(fmt.Sprint(written)) })
		if i < 0 {
			return label, fmt.Errorf("expected.outcome is %.60q, which is not among the outcomes (%s)", fmt.Sprint(written), strings.Join(outcomes, ", "))
		}
		label.Outcome = outcomes[i]
	}
	outputs, _ := c.Expected["outputs"].(map[string]any)
	label.Outputs = map[string]any{}
	for name, value := range outputs {
		field, declared := book.Outputs[name]
		if !declared {
			return label, fmt.Errorf("expected.outputs has %.60q, which playbook %s does not give", name, book.Name)
		}
		if label.Outputs[name], err = field.Parse(value); err != nil {
			return label, fmt.Errorf("expected.outputs.%s: %w", name, err)
		}
	}
	if label.Findings, err = findingsIn(c.Expected["findings"]); err != nil {
		return label, err
	}
	if label.Found, err = answersIn(book, c.Expected); err != nil {
		return label, err
	}
	if label.Outcome == "" && len(label.Outputs) == 0 && label.Findings == nil {
		return label, ErrUnlabelled
	}
	return label, nil
}

// findingsIn takes a list or, from a table's cell, text with a semicolon or a line break between findings.
func findingsIn(written any) ([]Finding, error) {
	items, isList := written.([]any)
	switch cell, isText := written.(string); {
	case written == nil:
		return nil, nil
	case isText && json.Unmarshal([]byte(cell), &items) != nil:
		for part := range strings.FieldsFuncSeq(cell, func(r rune) bool { return r == ';' || r == '\n' }) {
			items = append(items, part)
		}
	case !isText && !isList:
		return nil, errors.New("expected.findings is a list")
	}
	findings := []Finding{}
	for _, item := range items {
		finding := findingOf(item)
		if finding.Line == 0 && strings.TrimSpace(finding.Text) == "" {
			return nil, errors.New(`each of expected.findings is {"file": …, "line": …}, "FILE:LINE", or words that the result must hold`)
		}
		findings = append(findings, finding)
	}
	return findings, nil
}

func findingOf(item any) (finding Finding) {
	switch v := item.(type) {
	case map[string]any:
		finding.File, _ = v["file"].(string)
		finding.Text, _ = v["text"].(string)
		finding.Line, _ = strconv.Atoi(fmt.Sprint(v["line"]))
	case string:
		finding.Text = strings.TrimSpace(v)
		if i := strings.LastIndex(finding.Text, ":"); i > 0 {
			if line, err := strconv.Atoi(finding.Text[i+1:]); err == nil {
				return Finding{File: finding.Text[:i], Line: line}
			}
		}
	}
	return finding
}

// Match counts the expected findings that a verdict has, and its own that were not expected. One of its findings matches once.
func (l Label) Match(v ledger.Verdict) (found, extra int) {
	items, _ := v.Outputs["findings"].([]any)
	var reported []Finding
	for _, item := range items {
		if finding := findingOf(item); finding.Line > 0 {
			reported = append(reported, finding)
		}
	}
	// Taking both in order of line gives the most matches.
	byLine := func(a, b Finding) int { return a.Line - b.Line }
	slices.SortFunc(reported, byLine)
	said := words.Fold(fmt.Sprint(v.Decision, "\n", v.Summary, "\n", v.Outputs))
	for _, want := range slices.SortedFunc(slices.Values(l.Findings), byLine) {
		i := slices.IndexFunc(reported, func(f Finding) bool {
			return f.File == want.File && max(f.Line-want.Line, want.Line-f.Line) <= lineSlack
		})
		switch {
		case want.Line == 0 && strings.Contains(said, words.Fold(want.Text)):
			found++
		case want.Line > 0 && i >= 0:
			found, reported = found+1, slices.Delete(reported, i, i+1)
		}
	}
	return found, len(reported)
}

// Accepts reports whether a verdict is right. Findings count only where the label has nothing else.
func (l Label) Accepts(v ledger.Verdict) bool {
	for name, want := range l.Outputs {
		if !reflect.DeepEqual(want, v.Outputs[name]) {
			return false
		}
	}
	if l.Outcome == "" && len(l.Outputs) == 0 {
		found, extra := l.Match(v)
		return found == len(l.Findings) && (found > 0 || extra == 0)
	}
	return l.Outcome == "" || l.Outcome == v.Outcome
}
