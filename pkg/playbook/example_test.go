package playbook_test

import (
	"fmt"
	"log"

	"github.com/gavel/gavel/pkg/playbook"
)

func Example() {
	book, err := playbook.Load("testdata/refunds/playbook.yaml")
	if err != nil {
		log.Fatal(err)
	}
	// Another process needs only the bundle.
	stored, err := playbook.Open(book.Bundle())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(stored.Name, stored.Outcomes, stored.Version() == book.Version())
	// Output: refunds [refund replace deny] true
}
