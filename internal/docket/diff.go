package docket

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/go-diff/diff"

	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
)

// Lines maps each file of a diff to the numbers of its lines that the diff shows.
type Lines map[string][]int

// numbered writes each line of a unified diff behind its file and number, since models miscount hunks.
// Numbers are those after the change or, in a deleted file, those before it.
func numbered(text string, lines Lines) (string, error) {
	files, err := diff.ParseMultiFileDiff([]byte(strings.TrimPrefix(text, "\ufeff") + "\n"))
	if err != nil {
		return "", err
	}
	var out strings.Builder
	for _, file := range files {
		name, gone := strings.TrimPrefix(file.NewName, "b/"), "-"
		if file.NewName == "/dev/null" {
			name, gone = strings.TrimPrefix(file.OrigName, "a/"), "+"
		}
		if len(file.Hunks) == 0 && name != "" {
			fmt.Fprintf(&out, "%s: no lines change (%s)\n", name, strings.Join(file.Extended, "; "))
		}
		for _, hunk := range file.Hunks {
			n, count := int(hunk.NewStartLine), int(hunk.NewLines)
			if gone == "+" {
				n, count = int(hunk.OrigStartLine), int(hunk.OrigLines)
			}
			end := n + count
			for line := range strings.Lines(string(hunk.Body)) {
				switch line = strings.TrimSuffix(line, "\n"); {
				case strings.HasPrefix(line, gone):
					fmt.Fprintf(&out, "%s (removed) %s\n", name, line)
				case n < end || line != "":
					fmt.Fprintf(&out, "%s:%d %s\n", name, n, line)
					lines[name], n = append(lines[name], n), n+1
				}
			}
		}
	}
	if out.Len() == 0 {
		return "", errors.New("it changes no file")
	}
	return out.String(), nil
}

// withDiffs returns the case with its diffs numbered, the lines that they show, and what is wrong with any.
func (d Docket) withDiffs() (c ledger.Case, lines Lines, problems []ledger.Problem) {
	if c = d.Case; len(d.book.Diffs) == 0 {
		return c, nil, nil
	}
	c.Evidence, lines = slices.Clone(c.Evidence), Lines{}
	for i, item := range c.Evidence {
		if !slices.Contains(d.book.Diffs, item.ID) || strings.TrimSpace(item.Text) == "" {
			continue
		}
		text, err := numbered(item.Text, lines)
		if err != nil {
			name := "evidence." + item.ID
			problems = append(problems, ledger.Problem{Fields: []string{name}, Message: fmt.Sprintf("%s is not a unified diff, as `git diff` writes one: %.200s", name, err)})
			continue
		}
		c.Evidence[i].Text = text
	}
	return c, lines, problems
}

// DiffLines returns the places that a finding can point to. It is nil where the playbook lists no diffs.
func (d Docket) DiffLines() Lines {
	_, lines, _ := d.withDiffs()
	return lines
}

// checkDiffs adds the unreadable diffs to a report, and to its form.
func (d Docket) checkDiffs(report *ledger.GateReport) {
	_, _, problems := d.withDiffs()
	if len(problems) == 0 {
		return
	}
	var wanted gate.Spec
	for _, problem := range problems {
		wanted.Evidence = append(wanted.Evidence, gate.Need{ID: strings.TrimPrefix(problem.Fields[0], "evidence.")})
	}
	report.Problems = append(report.Problems, problems...)
	if asking, err := gate.Compile(wanted); err == nil {
		report.Form = gate.JoinForms(report.Form, asking.Check(ledger.Case{}, time.Time{}).Form)
	}
}
