package gate_test

import (
	"fmt"
	"log"
	"time"

	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/ledger"
)

func Example() {
	g, err := gate.Compile(gate.Spec{
		Hard: map[string]gate.Field{
			"amount": {Type: "money"},
			"bought": {Type: "date"},
			"serial": {Type: "string", When: "amount > 500"},
		},
		Derived: map[string]string{"age_days": "days(bought, today)"},
	})
	if err != nil {
		log.Fatal(err)
	}
	c := ledger.Case{ID: "r-1", Facts: map[string]any{"amount": "1.299,00 €", "bought": "4 March 2026"}}
	report := g.Check(c, time.Date(2026, 3, 25, 9, 30, 0, 0, time.UTC))
	fmt.Println(report.Values)
	fmt.Println(report.Problems[0].Message)
	// Output:
	// map[age_days:21 amount:1299 bought:2026-03-04]
	// serial is missing; it is needed when amount > 500
}
