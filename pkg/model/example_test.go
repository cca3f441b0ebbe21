package model_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gavel/gavel/pkg/model"
)

func ExampleClient_Ask() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{
			"choices": [{"message": {"content": "Certainly: {'outcome': 'Replace'}"}, "finish_reason": "stop"}],
			"usage": {"prompt_tokens": 1000, "completion_tokens": 10}}`)
	}))
	defer server.Close()

	reply, err := model.NewClient(model.Options{}).Ask(context.Background(), model.Request{
		Role:   "judge",
		Step:   "kettle-1",
		Models: []model.Config{{URL: server.URL, Model: "small", Price: model.Price{Input: 2, Output: 10}}},
		System: `Answer in JSON: {"outcome": "replace" or "deny"}.`,
		Blocks: []string{"Faults within 30 days are replaced.", "The kettle failed on day 20."},
		Schema: &jsonschema.Schema{
			Type:       "object",
			Properties: map[string]*jsonschema.Schema{"outcome": {Type: "string", Enum: []any{"replace", "deny"}}},
			Required:   []string{"outcome"},
		},
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%s from %s, costing %.4f\n", reply.Value, reply.Model, reply.Usage.Cost)
	// Output: {"outcome":"replace"} from small, costing 0.0021
}
