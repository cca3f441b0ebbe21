package client_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

// This needs a running `gavel serve` with the refunds playbook.
func Example() {
	ctx := context.Background()
	gavel, err := client.Connect(ctx, "nats://127.0.0.1:4222")
	if err != nil {
		log.Print(err)
		return
	}
	defer gavel.Close()

	claim := ledger.Case{ID: "r-1", Playbook: "refunds", Facts: map[string]any{"order_id": "A-7"}}
	if _, err := gavel.Submit(ctx, claim); err != nil {
		log.Print(err)
		return
	}
	result, err := gavel.Await(ctx, claim.Playbook, claim.ID)
	fmt.Println(result.Status, result.Outcome, result.Missing, err)
}

func ExampleClient_Subscribe() {
	ctx := context.Background()
	gavel, err := client.Connect(ctx, "nats://127.0.0.1:4222")
	if err != nil {
		log.Print(err)
		return
	}
	defer gavel.Close()

	payouts := client.Subscription{Durable: "payouts", From: 1, Types: []ledger.EventType{ledger.EventVerdict}}
	log.Print(gavel.Subscribe(ctx, payouts, func(event client.Event) error {
		var verdict ledger.Result
		if err := json.Unmarshal(event.Body, &verdict); err != nil {
			return err
		}
		// After a crash here the event comes again, so key any payment by the id.
		fmt.Println(verdict.ID, verdict.Outcome)
		return nil
	}))
}
