package roles_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/gavel/gavel/internal/dev/sim"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/roles"
)

// One step needs no queue. The scripted model here misquotes a clause, even when asked again.
func ExampleRunner_Take() {
	endpoint := httptest.NewServer(sim.Server{Script: func(call *sim.Call) {
		call.Answer["outcome"] = "replace"
		call.Answer["citations"] = []map[string]string{
			{"source": "evidence:inspection", "quote": "no sign of a fall"},
			{"source": "policy:3.2", "quote": "within 15 days"},
		}
	}})
	book, err := playbook.Load("testdata/kettle.yaml")
	if err != nil {
		log.Fatal(err)
	}
	defer endpoint.Close()

	runner := roles.Runner{Client: model.NewClient(model.Options{}), Default: model.Config{URL: endpoint.URL, Model: "sim"}}
	turn, err := runner.Take(context.Background(), roles.Job{
		Book: book,
		Case: ledger.Case{ID: "r-1001", Evidence: []ledger.Evidence{{ID: "inspection", Text: "No sign of a fall."}}},
		Task: ledger.Task{Role: ledger.Blue, Step: ledger.StepDraft},
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(turn.Proposal.Outcome, "after", turn.Usage.Calls, "calls")
	for _, citation := range turn.Proposal.Citations {
		fmt.Println(citation.Source, citation.Verified)
	}
	// Output:
	// replace after 2 calls
	// evidence:inspection true
	// policy:3.2 false
}
