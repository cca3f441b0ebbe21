package gavel_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"regexp"

	"github.com/gavel/gavel"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
)

func Example() {
	ctx, data := context.Background(), must(os.MkdirTemp("", "gavel"))
	defer func() { _ = os.RemoveAll(data) }()

	g := must(gavel.Open(ctx, gavel.Options{Data: data}))
	defer g.Close()
	must(g.Activate(ctx, "testdata/returns.yaml"))
	result := must(g.Decide(ctx, gavel.Case{ID: "r-1", Facts: map[string]any{"price": 59.9, "days": 12}}))

	fmt.Println(result.Status, result.Outcome, result.Outputs["amount"], result.Citations[0].Source)
	// Output: decided refund 59.9 policy:1
}

// A process serves the roles that it is given. This one runs those that need no model, and follows the verdicts.
func ExampleGavel_Serve() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	data := must(os.MkdirTemp("", "gavel"))
	defer func() { _ = os.RemoveAll(data) }()

	g := must(gavel.Open(ctx, gavel.Options{Data: data}))
	defer g.Close()
	must(g.Activate(ctx, "testdata/returns.yaml"))
	go func() { _ = g.Serve(ctx, gavel.Serving{Roles: []ledger.Role{ledger.Gate, ledger.Converge}}) }()

	must(g.Submit(ctx, gavel.Case{ID: "r-2", Facts: map[string]any{"price": 20, "days": 31}}))
	_ = g.Subscribe(ctx, client.Subscription{From: 1, Types: []ledger.EventType{ledger.EventVerdict}}, func(event client.Event) error {
		var verdict gavel.Result
		check(json.Unmarshal(event.Body, &verdict))
		fmt.Println(verdict.ID, verdict.Outcome)
		stop()
		return nil
	})
	// Output: r-2 deny
}

// Chat would call your own model's SDK. This stand-in says yes, and quotes the exhibit.
func ExampleModels_chat() {
	chat := func(_ context.Context, prompt gavel.Prompt) (string, error) {
		yes := regexp.MustCompile(`(?m)^([A-Z])\. Yes`).FindStringSubmatch(prompt.User)[1]
		return `{"citations": [{"source": "evidence:note", "quote": "I wore the boots twice."}], "answer": "` + yes + `"}`, nil
	}
	ctx, data := context.Background(), must(os.MkdirTemp("", "gavel"))
	defer func() { _ = os.RemoveAll(data) }()

	g := must(gavel.Open(ctx, gavel.Options{Data: data, Models: gavel.Models{Chat: chat, Model: model.Config{Model: "in-house"}}}))
	defer g.Close()
	must(g.Activate(ctx, "testdata/returns.yaml"))
	result := must(g.Decide(ctx, gavel.Case{
		ID: "r-3", Facts: map[string]any{"price": 80, "days": 5},
		Evidence: []gavel.Evidence{{ID: "note", Text: "I wore the boots twice."}},
	}))

	fmt.Println(result.Outcome, result.Findings["used"].Value, result.Models["facts"])
	// Output: deny true in-house
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
