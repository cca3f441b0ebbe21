package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/gavel/gavel/internal/cases/auth"
)

type playbookSummary struct {
	Name     string   `json:"name"`
	Version  string   `json:"version"`
	Question string   `json:"question,omitempty"`
	Outcomes []string `json:"outcomes,omitempty"`
}

type playbookList struct {
	Playbooks []playbookSummary `json:"playbooks"`
}

type toolsInput struct {
	Playbook string `query:"playbook" doc:"May be left out when only one is loaded."`
	origin   string
}

// Resolve notes the address that the tool is to call.
func (in *toolsInput) Resolve(ctx huma.Context) []error {
	r, _ := humago.Unwrap(ctx)
	in.origin = Origin(r)
	return nil
}

func (a *API) routePlaybooks() {
	route(a, "GET /v1/playbooks", auth.Reader, huma.Operation{
		OperationID: "listPlaybooks", Summary: "List the active playbooks",
	}, func(ctx context.Context, _ *struct{}) (*reply[playbookList], error) {
		books, err := a.actions.Playbooks(ctx)
		list := playbookList{Playbooks: []playbookSummary{}}
		for _, book := range books {
			list.Playbooks = append(list.Playbooks, playbookSummary{book.Name, book.Version(), book.Question, book.Outcomes})
		}
		return replyWith(list, err)
	})
	route(a, "GET /v1/tool", auth.Reader, huma.Operation{
		OperationID: "getTool", Summary: "Get one playbook as a tool for a workflow", Errors: []int{http.StatusUnprocessableEntity},
		Description: "A small OpenAPI 3.0 document, with the playbook's own facts and outputs.",
	}, func(ctx context.Context, in *toolsInput) (*reply[object], error) {
		book, err := a.actions.Playbook(ctx, in.Playbook)
		if err != nil {
			return nil, err
		}
		return replyWith(toolDocument(book, in.origin), nil)
	})
}
