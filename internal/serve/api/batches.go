package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/auth"
)

type batchName struct {
	ID string `query:"id" required:"true" doc:"The id that submitting the batch returned."`
}

func (a *API) routeBatches() {
	route(a, "GET /v1/batch", auth.Reader, huma.Operation{
		OperationID: "getBatch", Summary: "Get a batch's progress and totals", Errors: []int{http.StatusNotFound},
	}, func(ctx context.Context, in *batchName) (*reply[actions.BatchTotals], error) {
		return replyWith(a.actions.BatchTotals(ctx, in.ID))
	})
	documentCSV(route(a, "GET /v1/batch/export", auth.Reader, huma.Operation{
		OperationID: "exportBatch", Summary: "Download a batch's results as CSV", Errors: []int{http.StatusNotFound},
		Description: "In the order of the rows. The verdict in force stands in the place of one that it replaced.",
	}, func(ctx context.Context, in *batchName) (*huma.StreamResponse, error) {
		return sending(a.actions.ExportBatch(ctx, in.ID))
	}))
}

func sending(export *actions.Export, err error) (*huma.StreamResponse, error) {
	return &huma.StreamResponse{Body: func(response huma.Context) {
		_, w := humago.Unwrap(response)
		export.Send(response.Context(), w)
	}}, err
}

func documentCSV(op *huma.Operation) {
	op.Responses["200"].Content = map[string]*huma.MediaType{"text/csv": {Schema: &huma.Schema{Type: huma.TypeString}}}
}
