package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/internal/cases/sampling"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

// Narrowing is the parameter that picks one playbook.
type Narrowing struct {
	Playbook string `query:"playbook" doc:"Without it, all."`
}

type errorRates struct {
	Versions []sampling.ErrorRate `json:"versions"`
}

type labelled struct {
	Cases []ledger.Case `json:"cases" doc:"Saved as a JSON array, they are a file for gavel eval."`
}

type nextSample struct {
	Next *client.Sample `json:"next,omitempty" doc:"There is none when every sample is answered, or is with another auditor."`
}

type nextRequest struct{ Signing }

type answerRequest struct {
	Signing
	Outcome     string         `json:"outcome,omitempty"`
	Outputs     map[string]any `json:"outputs,omitempty" doc:"Each that the sample lists."`
	Undecidable bool           `json:"undecidable,omitempty" doc:"In place of an outcome: the evidence does not settle the case. The verdict then counts as wrong."`
	Reason      string         `json:"reason,omitempty" doc:"Needed with undecidable."`
}

type resumeRequest struct {
	Signing
	Playbook string `json:"playbook,omitempty" doc:"Needed if there are several."`
	Version  string `json:"playbook_version,omitempty" doc:"Without it, the active one."`
	Route    string `json:"route" minLength:"1" maxLength:"100"`
	Reason   string `json:"reason"`
}

func (a *API) routeSamples() {
	acts := func(id, summary, description string) huma.Operation {
		return huma.Operation{
			OperationID: id, Summary: summary, Description: description, MaxBodyBytes: ledger.MaxCaseBytes,
			Errors: []int{http.StatusBadRequest, http.StatusNotFound, http.StatusConflict, http.StatusRequestEntityTooLarge},
		}
	}
	route(a, "GET /v1/audit", auth.Viewer, huma.Operation{
		OperationID: "getErrorRates", Summary: "Get the error rate of each playbook version", Description: "Intervals are 95%.",
	}, func(ctx context.Context, in *Narrowing) (*reply[errorRates], error) {
		rates, err := a.actions.ErrorRates(ctx, in.Playbook)
		return replyWith(errorRates{rates}, err)
	})
	route(a, "GET /v1/audit/labels", auth.Viewer, huma.Operation{
		OperationID: "getLabels", Summary: "Get the audited cases, labelled with their auditors' answers",
	}, func(ctx context.Context, in *Narrowing) (*reply[labelled], error) {
		all := labelled{[]ledger.Case{}}
		err := a.actions.Labels(ctx, in.Playbook, func(c ledger.Case) error { all.Cases = append(all.Cases, c); return nil })
		return replyWith(all, err)
	})
	route(a, "POST /v1/audit/next", auth.Reviewer, acts("takeSample", "Take the oldest sample", "The reply holds nothing of the verdict. You get the same sample until you answer it."),
		func(ctx context.Context, in *struct {
			Narrowing
			Body *nextRequest
		},
		) (*reply[nextSample], error) {
			sample, err := a.actions.NextSample(ctx, in.Playbook, nameOf(ctx, orZero(in.Body).By))
			return replyWith(nextSample{sample}, err)
		})
	file := route(a, "GET /v1/audit/file", auth.Reviewer, huma.Operation{
		OperationID: "getSampleFile", Summary: "Download an original in the sample that you have taken", Errors: []int{http.StatusNotFound, http.StatusConflict},
	}, a.sampleFile)
	file.Responses["200"].Content = binaryContent()
	route(a, "POST /v1/audit/answer", auth.Reviewer, acts("answerSample", "Answer the sample that you have taken", "The answer is final, and the reply says what was released."), a.answer)
	route(a, "POST /v1/audit/resume", auth.Admin, acts("resumeRoute", "Let a paused route release verdicts again", "Its test starts afresh."),
		func(ctx context.Context, in *struct{ Body resumeRequest }) (*reply[ledger.RouteState], error) {
			r := in.Body
			return replyWith(a.actions.ResumeRoute(ctx, r.Playbook, r.Version, r.Route, actRequest{r.Signing, r.Reason}.act(ctx)))
		})
}

type answerInput struct {
	Sample   string `query:"sample" required:"true"`
	Playbook string `query:"playbook"`
	Body     answerRequest
}

func (a *API) answer(ctx context.Context, in *answerInput) (*reply[ledger.Comparison], error) {
	ref, err := a.actions.LocateSample(ctx, in.Playbook, in.Sample)
	if err != nil {
		return nil, err
	}
	r := in.Body
	return replyWith(a.actions.AnswerSample(ctx, ref, ledger.SampleAnswer{By: nameOf(ctx, r.By), Outcome: r.Outcome, Outputs: r.Outputs, Undecidable: r.Undecidable, Reason: r.Reason}))
}

type sampleFileInput struct {
	Sample   string `query:"sample" required:"true"`
	Playbook string `query:"playbook"`
	Exhibit  string `query:"exhibit" required:"true" doc:"One of the sample's files."`
	By       string `query:"by" doc:"The auditor, on a server without tokens."`
}

func (a *API) sampleFile(ctx context.Context, in *sampleFileInput) (*huma.StreamResponse, error) {
	ref, err := a.actions.LocateSample(ctx, in.Playbook, in.Sample)
	if err != nil {
		return nil, err
	}
	return streamed(a.actions.SampleFile(ctx, ref, nameOf(ctx, in.By), in.Exhibit))
}
