package ledger_test

import (
	"fmt"

	"github.com/gavel/gavel/pkg/ledger"
)

func ExampleParseCase() {
	c, err := ledger.ParseCase([]byte(`{"id": "r-1001", "facts": {"amount": 59.90}}`))
	fmt.Println(c.ID, c.Facts["amount"], err)

	c, err = ledger.ParseCase([]byte(`{"id": "r-1002", "tags": "appliance"}`))
	fmt.Println(c.ID, err)
	// Output:
	// r-1001 59.90 <nil>
	// r-1002 tags cannot be a JSON string: it is a list of strings
}

func ExampleCase_Amended() {
	c := ledger.Case{ID: "r-1001", Facts: map[string]any{"item": "kettle", "colour": "red"}}
	amended := c.Amended(ledger.Amendment{Facts: map[string]any{"order.id": "A-7", "colour": nil}})
	fmt.Println(amended.Facts)
	// Output: map[item:kettle order:map[id:A-7]]
}
