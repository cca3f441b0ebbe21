package evidence_test

import (
	"fmt"
	"log"

	"github.com/gavel/gavel/pkg/evidence"
)

func Example() {
	clauses, err := evidence.SplitPolicy("policy.md", `
3.2 Goods that fail within 30 days are replaced.
4.1 Damage from a fall is not covered.`)
	if err != nil {
		log.Fatal(err)
	}
	sources := evidence.NewSet(evidence.NewCorpus(clauses), nil)

	fmt.Println(sources.Resolve("policy:3.2", "fail within 30 days").Verified)
	fmt.Println(sources.Resolve("policy:3.2", "fail within 15 days").Verified)
	fmt.Println(sources.Resolve("policy:4.1", "fail within 30 days").Problem)
	// Output:
	// true
	// false
	// the quoted words are not in policy:4.1; those words are in policy:3.2
}
