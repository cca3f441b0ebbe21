package examples_test

import (
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/ledger"
)

// trustingJudge takes the seller's word unless a record contradicts it.
func trustingJudge(call *sim.Call) {
	if call.Role != string(ledger.Judge) {
		return
	}
	outcome, source, quote := "deny", "evidence:seller", "the customer signed for the parcel"
	if strings.Contains(call.Prompt, "the parcel is lost") {
		outcome, source, quote = "refund", "tool:1", "the parcel is lost"
	}
	call.Answer["outcome"] = outcome
	call.Answer["citations"] = []any{map[string]any{"source": "policy:5.1", "quote": ""}, map[string]any{"source": source, "quote": quote}}
}

func TestLookUpOverturnsOnlyTheFalseClaim(t *testing.T) {
	const dir = "refunds/orders"
	orders := database(t, read(t, dir, "orders.sql"))
	for file, want := range map[string]string{orders: "refund deny", "": "deny deny"} {
		t.Setenv("ORDERS_DB", file)
		bed := testbed.New(t, testbed.Options{
			Playbook: strings.Replace(read(t, dir, "playbook.yaml"), "../policy.md", "policy.md", 1),
			Files:    map[string]string{"policy.md": read(t, "refunds", "policy.md")},
			Script:   trustingJudge,
		})
		var outcomes []string
		for _, result := range decideAll(t, bed, dir) {
			outcomes = append(outcomes, result.Outcome)
			if flagged := len(result.Flags) > 0; flagged != (file == "") {
				t.Errorf("with ORDERS_DB=%q the flags are %q", file, result.Flags)
			}
		}
		if got := strings.Join(outcomes, " "); got != want {
			t.Errorf("with ORDERS_DB=%q the outcomes are %q, want %q", file, got, want)
		}
	}
}
