package api

import (
	"context"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/pkg/ledger"
)

// maxWait is the maximum of each wait parameter.
const maxWait = 300 * time.Second

// Waiting is the parameter of a request that can wait for a case. Huma reads only exported embedded types.
type Waiting struct {
	Wait int `query:"wait" minimum:"0" maximum:"300" doc:"Seconds to wait for the case to stop running."`
}

// Submitting is who submits.
type Submitting struct {
	By string `query:"by" doc:"Who submits, on a server without sign-in. Otherwise the caller's name is recorded."`
}

func (a *API) wait(seconds int) (actions.Wait, error) {
	return a.actions.Wait(time.Duration(seconds) * time.Second)
}

// progress is a response that is 202 while work goes on, and 200 after.
type progress[T any] struct {
	Status int
	Body   T
}

func progressOf[T any](body T, running bool, err error) (*progress[T], error) {
	if running {
		return &progress[T]{http.StatusAccepted, body}, err
	}
	return &progress[T]{http.StatusOK, body}, err
}

func documentProgress(op *huma.Operation) {
	op.Responses["202"] = &huma.Response{Description: "Stored, and still running", Content: op.Responses["200"].Content}
}

func (a *API) routeSubmitting() {
	refusals := []int{http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}
	oneCase := map[string]*huma.MediaType{"application/json": {Schema: schemaOf[ledger.Case](a)}}

	submit := route(a, "POST /v1/cases", auth.Submitter, huma.Operation{
		OperationID: "submitCase", Summary: "Submit a case", MaxBodyBytes: ledger.MaxCaseBytes, Errors: slices.Clone(refusals),
		Description: "The same id and content is the same case, so a request can be repeated. Other content under a taken id is a conflict.",
	}, func(ctx context.Context, in *struct {
		Waiting
		Submitting
		RawBody []byte
	},
	) (*progress[ledger.Result], error) {
		result, err := a.submit(ctx, in.By, in.RawBody, in.Wait)
		return progressOf(result, result.Status == ledger.Running, err)
	})
	submit.RequestBody.Content = oneCase
	takeFiles(submit, "case")
	documentProgress(submit)

	decide := route(a, "POST /v1/decide", auth.Submitter, huma.Operation{
		OperationID: "decideCase", Summary: "Submit a case and wait for it", MaxBodyBytes: ledger.MaxCaseBytes, Errors: slices.Clone(refusals),
		Description: "For workflow tools that take only 200 for success. While the status is running, send the same request again.",
	}, func(ctx context.Context, in *struct {
		Wait int `query:"wait" minimum:"0" maximum:"300" default:"50" doc:"Seconds to wait for the case to stop running."`
		Submitting
		RawBody []byte
	},
	) (*reply[ledger.Result], error) {
		return replyWith(a.submit(ctx, in.By, in.RawBody, in.Wait))
	})
	decide.RequestBody.Content = oneCase
	takeFiles(decide, "case")

	many := route(a, "POST /v1/batch", auth.Submitter, huma.Operation{
		OperationID: "submitBatch", Summary: "Submit many cases", MaxBodyBytes: actions.MaxBatchBytes, Errors: slices.Clone(refusals),
		Description: "The body is a JSON array, or a JSON Lines, CSV, TSV or xlsx file, with up to 10,000 cases in 16 MiB. A bad row is reported, and the others go on.",
	}, a.submitBatch)
	many.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
		"application/json":         {Schema: &huma.Schema{Type: huma.TypeArray, Items: schemaOf[ledger.Case](a)}},
		"application/octet-stream": {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}},
	}}
	documentProgress(many)
	a.routeBatches()
}

func (a *API) submit(ctx context.Context, by string, body []byte, seconds int) (ledger.Result, error) {
	ctx, err := actions.Signed(ctx, by)
	if err != nil {
		return ledger.Result{}, err
	}
	submitted, err := actions.ParseCase(body)
	if err != nil {
		return ledger.Result{}, err
	}
	wait, err := a.wait(seconds)
	if err != nil {
		return ledger.Result{}, err
	}
	defer wait.End()
	ref, err := withUploads(ctx, submitted.Evidence, func(items []ledger.Evidence) (ledger.Ref, error) {
		submitted.Evidence = items
		return a.actions.Submit(ctx, submitted)
	})
	if err != nil {
		return ledger.Result{}, err
	}
	return wait.Result(ctx, ref)
}

type batchInput struct {
	Submitting
	Waiting
	Playbook string `query:"playbook" doc:"For rows that name none."`
	Encoding string `query:"encoding" doc:"Of a text file that is not UTF-8, such as gbk or windows-1252."`
	DryRun   bool   `query:"dry_run" doc:"Store nothing, and say how the file is read and what would become of each row."`
	Preview  string `query:"preview" doc:"That of a dry run. Unless the result would be the same, nothing is stored."`
	content  io.Reader
}

// Resolve leaves the body unread until the service has room for it.
func (in *batchInput) Resolve(ctx huma.Context) []error {
	in.content = ctx.BodyReader()
	return nil
}

func (a *API) submitBatch(ctx context.Context, in *batchInput) (*progress[actions.Batch], error) {
	ctx, err := actions.Signed(ctx, in.By)
	if err != nil {
		return nil, err
	}
	wait, err := a.wait(in.Wait)
	if err != nil {
		return nil, err
	}
	defer wait.End()
	batch, err := a.actions.SubmitBatch(ctx, actions.Upload{Playbook: in.Playbook, Encoding: in.Encoding, Content: in.content, DryRun: in.DryRun, Preview: in.Preview})
	if in.DryRun {
		return progressOf(batch, false, err)
	}
	if err == nil {
		err = wait.Batch(ctx, &batch)
	}
	return progressOf(batch, slices.ContainsFunc(batch.Rows, func(row actions.BatchRow) bool { return row.Status == ledger.Running }), err)
}
