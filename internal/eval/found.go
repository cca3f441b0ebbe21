package eval

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/gavel/gavel/internal/eval/report"
	"github.com/gavel/gavel/internal/eval/stats"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/rules"
)

// curveThresholds are the confidences at which error is set against coverage.
var curveThresholds = []float64{0.995, 0.98, 0.95, 0.9, 0.8, 0.7, 0.5}

// answersIn reads expected.found or, from a table, the columns expected.found.NAME. A playbook without rules has no use for them.
func answersIn(book *playbook.Playbook, expected map[string]any) (answers map[string]string, err error) {
	given := map[string]any{}
	nested, _ := expected["found"].(map[string]any)
	maps.Copy(given, nested)
	for key, value := range expected {
		if name, ok := strings.CutPrefix(key, "found."); ok {
			given[name] = value
		}
	}
	answers = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if book.Program() == nil || given[name] == nil || given[name] == "" {
			continue
		}
		if answers[name], err = book.Program().Answer(name, given[name]); err != nil {
			return nil, fmt.Errorf("expected.found: %w", err)
		}
	}
	return answers, nil
}

// ruledTables scores each finding, and sets error against coverage, for the arms that decide by rules.
func ruledTables(arms []Arm, all [][]graded) (tables []report.Table) {
	for i, arm := range arms {
		if !arm.Book.Ruled() {
			continue
		}
		var key, title string
		if len(arms) > 1 {
			key, title = " "+arm.Name, " under "+arm.Name
		}
		findings := report.Table{Key: "found" + key, Title: "Findings that were read and have a label" + title, Plots: []string{"settled", "settled_error"}}
		for _, name := range arm.Book.Program().Findings() {
			if row, labelled := findingRow(arm.Book.Program(), name, all[i]); labelled {
				findings.Rows = append(findings.Rows, row)
			}
		}
		curve := report.Table{
			Key: "curve" + key, Title: "Error against coverage, were every verdict or leaning of some confidence released" + title,
			Plots: []string{"coverage", "released_error"}, Curve: true,
		}
		for _, least := range curveThresholds {
			curve.Rows = append(curve.Rows, curveRow(least, all[i]))
		}
		tables = append(tables, findings, curve)
	}
	return tables
}

// findingRow takes an answer for right if the rules would take it for the label, as unproven is for its default.
func findingRow(program *rules.Program, name string, cases []graded) (row report.Row, labelled bool) {
	var read, settled, wrong int
	by := map[ledger.Rung]int{}
	for _, g := range cases {
		found, asked := g.Result.Findings[name]
		want, hasLabel := g.label.Found[name]
		if !asked || !hasLabel {
			continue
		}
		if read++; found.Doubt != "" {
			continue
		}
		settled++
		if by[found.By]++; !reflect.DeepEqual(found.Value, program.Value(name, want)) {
			wrong++
		}
	}
	row.Name = name
	row.Count("read", "read", read)
	row.Add("settled", "settled", report.Percent, stats.Share(settled, read))
	row.Add("settled_error", "error among settled", report.Percent, stats.Share(wrong, settled))
	for _, rung := range []ledger.Rung{ledger.ByReader, ledger.ByReading, ledger.ByDebate, ledger.ByUnproven} {
		row.Count("by_"+string(rung), string(rung), by[rung])
	}
	return row, read > 0
}

func curveRow(least float64, cases []graded) report.Row {
	var released, wrong int
	for _, g := range cases {
		if v := cmp.Or(g.Result.Proposed, &g.Result.Verdict); v.Rule != nil && v.Confidence >= least {
			if released++; !g.leansRight {
				wrong++
			}
		}
	}
	row := report.Row{Name: fmt.Sprint(least)}
	row.Add("coverage", "coverage", report.Percent, stats.Share(released, len(cases)))
	row.Add("released_error", "error among released", report.Percent, stats.Share(wrong, released))
	row.Count("released", "released", released)
	row.Count("wrong", "wrong", wrong)
	return row
}
