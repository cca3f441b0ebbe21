package render

import (
	"encoding/csv"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/playbook"
)

func asCSV(t rapid.TB, result ledger.Result) (text string, row map[string]string) {
	var out strings.Builder
	book := &playbook.Playbook{Outputs: map[string]gate.Field{"amount": {}, "note": {}}}
	if err := NewCSV(&out, []*playbook.Playbook{book, book}).Write(result); err != nil {
		t.Fatal(err)
	}
	text, marked := strings.CutPrefix(out.String(), "\uFEFF")
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || !marked || len(rows) != 2 || strings.Count(text, "\n") != 2 {
		t.Fatalf("want a mark, a header and one line, got %v: %q", err, out.String())
	}
	row = map[string]string{}
	for i, heading := range rows[0] {
		row[heading] = rows[1][i]
	}
	return text, row
}

func TestCSVKeepsValuesAndDisarmsFormulas(t *testing.T) {
	_, row := asCSV(t, ledger.Result{
		ID: "007 订单, \"a\"", Status: ledger.Decided, Reasons: []string{"@a", "b;=c"}, Metadata: map[string]any{"n": json.Number("12345678901234567890")},
		Verdict: ledger.Verdict{
			Outcome: "=1+1", Decision: "Pay.\n- now", Summary: strings.Repeat("😀", 40000),
			Outputs:   map[string]any{"amount": json.Number("-59.90"), "note": "-2+3", "fee": true},
			Citations: []ledger.Citation{{Source: "policy:1", Verified: true}, {Source: "policy:9"}, {Source: "fact:a", Verified: true}},
		},
	})
	for heading, want := range map[string]string{
		"id": `007 订单, "a"`, "outcome": "'=1+1", "decision": "Pay. - now", "reasons": "'@a | b;'=c", "outputs.amount": "-59.90",
		"outputs.note": "'-2+3", "other_outputs": `{"fee":true}`, "metadata": `{"n":12345678901234567890}`, "citations": "policy:1 | fact:a", "missing": "",
	} {
		if got, present := row[heading]; !present || got != want {
			t.Errorf("%s: got %q, want %q", heading, got, want)
		}
	}
	if units := len(utf16.Encode([]rune(row["summary"]))); units > 32767 {
		t.Errorf("a cell has %d UTF-16 units", units)
	}
}

func TestNoTextBecomesAFormulaUnderAnySeparator(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.SampledFrom([]rune("=+-@＝ \t\r\n;,\"'a1\u00a0\u200b\x00"))).Draw(t, "text")
		whole, row := asCSV(t, ledger.Result{
			ID: text, Playbook: text, File: text, Reasons: []string{text, text}, Metadata: map[string]any{text: text},
			Verdict: ledger.Verdict{Decision: text, Outputs: map[string]any{"note": text}},
		})
		cells := strings.FieldsFunc(whole, func(r rune) bool { return strings.ContainsRune(";\t\r\n", r) })
		for _, cell := range row {
			cells = append(cells, cell)
		}
		if i := slices.IndexFunc(cells, func(cell string) bool {
			return strings.IndexAny(strings.TrimLeft(cell, " \"\u00a0\u200b"), "=+-@＝") == 0
		}); i >= 0 {
			t.Fatalf("%q is a formula", cells[i])
		}
	})
}
