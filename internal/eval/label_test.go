package eval_test

import (
	"fmt"
	"testing"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/eval"
	"github.com/gavel/gavel/pkg/ledger"
)

func TestFindingsAreMatchedOnceAndNearTheirLine(t *testing.T) {
	book := testbed.LoadPlaybook(t, "name: code", nil)
	at := func(file string, line int) any { return map[string]any{"file": file, "line": line} }
	verdict := ledger.Verdict{Decision: "There is a SQL  injection.", Outputs: map[string]any{"findings": []any{at("a.go", 12), at("a.go", 9), at("b.go", 50)}}}
	for _, row := range []struct {
		expected any
		want     string
	}{
		{[]any{at("a.go", 11), at("a.go", 13)}, "2 1 true"},
		{[]any{at("b.go", 50), at("b.go", 51)}, "1 2 false"},
		{[]any{at("b.go", 53), at("c.go", 12)}, "0 3 false"},
		{"a.go:12; sql injection", "2 2 true"},
		{`[{"file": "a.go", "line": 12}]`, "1 2 true"},
		{[]any{}, "0 3 false"},
	} {
		label, err := eval.LabelOf(book, ledger.Case{Expected: map[string]any{"findings": row.expected}})
		if found, extra := label.Match(verdict); err != nil || fmt.Sprint(found, extra, label.Accepts(verdict)) != row.want {
			t.Errorf("%v: got %d %d (%v), want %s", row.expected, found, extra, err, row.want)
		}
	}
}
