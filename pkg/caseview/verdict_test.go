package caseview_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/pkg/caseview"
	"github.com/gavel/gavel/pkg/ledger"
)

func TestFiguresInTheTextAgreeWithTheOutputs(t *testing.T) {
	d := caseview.Of(testbed.LoadPlaybook(t, testbed.Routed+"outputs: {amount: {type: money}}", nil), testbed.Kettle("k"), ledger.Ledger{})
	for decision, agrees := range map[string]bool{
		"Refund 150.00.": false, "Refund $150.": false, "退款150元": false, "Refund 15 000 €.": false,
		"Refund 1,500.00.": true, "Refund 1.500,00 €.": true, "Refund 1 500 euros.": true, "Refund €1.500.": true,
		"Refund $1500 of the $1700 paid.": true, "Refund it within 14 days, under clause 3.10, by 04.03.2026.": true,
	} {
		if faults := d.Faults(ledger.Verdict{Decision: decision, Outputs: map[string]any{"amount": json.Number("1500")}}); (len(faults) == 0) != agrees {
			t.Errorf("%s: %q", decision, faults)
		}
	}
}

func TestCheckThatCannotBeEvaluatedIsABreach(t *testing.T) {
	book := testbed.LoadPlaybook(t, testbed.Routed+"  soft: {cap: {type: money}}\noutputs: {amount: {type: money}}\nrelease: {checks: [{check: outputs.amount <= cap}]}", nil)
	got := caseview.Of(book, testbed.Kettle("k"), ledger.Ledger{}).Breaches(ledger.Verdict{Outputs: map[string]any{"amount": json.Number("1")}})
	if len(got) != 1 || !strings.Contains(got[0], "cannot be evaluated") {
		t.Errorf("got %q", got)
	}
}
