package testbed

import (
	"encoding/json"
	"strconv"

	"github.com/gavel/gavel/pkg/ledger"
)

// Fees is decided by rules from facts alone, and so in a few writes. Append top-level keys to it.
const Fees = `name: fees
question: Is the late fee waived?
outcomes: [waive, keep]
outputs: {amount: {type: money}}
currency: EUR
gate: {hard: {fee: {type: money}, days_late: {type: number}}}
rules:
  - {when: days_late <= 3, outcome: waive, outputs: {amount: fee}}
  - {when: days_late > 100, then: review}
  - {outcome: keep, outputs: {amount: 0}}
`

// Fee is a case of Fees, about a fee of 25.
func Fee(id string, daysLate int) ledger.Case {
	return ledger.Case{ID: id, Facts: map[string]any{"fee": json.Number("25"), "days_late": json.Number(strconv.Itoa(daysLate))}}
}
