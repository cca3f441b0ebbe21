package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/internal/cases/erasure"
	"github.com/gavel/gavel/pkg/ledger"
)

// Signing is who acts.
type Signing struct {
	By string `json:"by,omitempty" doc:"Who does this, on a server without tokens. Otherwise the token's name is recorded."`
}

type actRequest struct {
	Signing
	Reason string `json:"reason,omitempty"`
}

type amendRequest struct {
	ledger.Amendment
	Signing
	Reason string `json:"reason,omitempty"`
}

type reviewRequest struct {
	Signing
	Action    string            `json:"action" enum:"find,uphold,override,ask"`
	Reason    string            `json:"reason,omitempty" doc:"Needed for every action but find. An override's is internal, and no part of its verdict."`
	Findings  map[string]any    `json:"findings,omitempty" doc:"For a find: answers by the finding's name, each a value or unproven."`
	Outcome   string            `json:"outcome,omitempty" doc:"For an override: one of the declared outcomes."`
	Outputs   map[string]any    `json:"outputs,omitempty" doc:"For an override: every declared output."`
	Decision  string            `json:"decision,omitempty" doc:"For an override: the decision in words, which is published."`
	Citations []citationRequest `json:"citations,omitempty" doc:"For an override. Each is checked."`
	Missing   []string          `json:"missing,omitempty" doc:"For an ask: facts, evidence.ID items, or a request in words."`
}

type citationRequest struct {
	Source string `json:"source"`
	Quote  string `json:"quote,omitempty"`
}

type claimRequest struct {
	Signing
	TakeOver bool `json:"take_over,omitempty" doc:"Replace another reviewer's claim."`
}

type eraseRequest struct {
	Signing
	Reason   string            `json:"reason,omitempty" doc:"It is published, and kept for ever."`
	ID       string            `json:"id,omitempty" minLength:"1"`
	Playbook string            `json:"playbook,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty" maxProperties:"20" doc:"Every case that has all of these, by dotted key."`
	DryRun   bool              `json:"dry_run,omitempty" doc:"List the cases and change nothing."`
}

// routeAct adds POST /v1/case/NAME. Its body may be left out if In is a pointer.
func routeAct[In, Out any](a *API, name string, needed auth.Right, summary string, act func(context.Context, ledger.Ref, In) (Out, error)) {
	route(a, "POST /v1/case/"+name, needed, huma.Operation{
		OperationID: name + "Case", Summary: summary, MaxBodyBytes: ledger.MaxCaseBytes,
		Errors: []int{http.StatusBadRequest, http.StatusNotFound, http.StatusConflict, http.StatusRequestEntityTooLarge},
	}, func(ctx context.Context, in *struct {
		Naming
		Body In
	},
	) (*reply[Out], error) {
		ref, err := a.locate(ctx, in.Naming)
		if err != nil {
			return nil, err
		}
		return replyWith(act(ctx, ref, in.Body))
	})
}

func orZero[T any](optional *T) (value T) {
	if optional != nil {
		value = *optional
	}
	return value
}

func (r actRequest) act(ctx context.Context) ledger.Act {
	return ledger.Act{By: nameOf(ctx, r.By), Reason: r.Reason}
}

func (a *API) routeActs() {
	routeAct(a, "amend", auth.Submitter, "Supply what a blocked case lacks", func(ctx context.Context, ref ledger.Ref, in amendRequest) (ledger.Result, error) {
		return withUploads(ctx, in.Evidence, func(items []ledger.Evidence) (ledger.Result, error) {
			in.Evidence = items
			return a.actions.Amend(ctx, ref, in.Amendment, actRequest{in.Signing, in.Reason}.act(ctx))
		})
	})
	takeFiles(a.huma.OpenAPI().Paths["/v1/case/amend"].Post, amendmentPart)
	routeAct(a, "review", auth.Reviewer, "Resolve a held case, or answer its question", a.review)
	routeAct(a, "cancel", auth.Reviewer, "End a case that has no verdict", func(ctx context.Context, ref ledger.Ref, in *actRequest) (ledger.Result, error) {
		return a.actions.Cancel(ctx, ref, orZero(in).act(ctx))
	})
	routeAct(a, "retry", auth.Reviewer, "Take a case on from the step that stopped it", func(ctx context.Context, ref ledger.Ref, in *actRequest) (ledger.Result, error) {
		return a.actions.Retry(ctx, ref, orZero(in).act(ctx))
	})
	routeAct(a, "claim", auth.Reviewer, "Claim a held case, or renew your claim", func(ctx context.Context, ref ledger.Ref, in *claimRequest) (actions.Claim, error) {
		return a.actions.Claim(ctx, ref, nameOf(ctx, orZero(in).By), orZero(in).TakeOver)
	})
	routeAct(a, "release", auth.Reviewer, "Give up your claim", func(ctx context.Context, ref ledger.Ref, in *actRequest) (released, error) {
		return released{true}, a.actions.Release(ctx, ref, nameOf(ctx, orZero(in).By))
	})
	route(a, "POST /v1/erase", auth.Admin, huma.Operation{
		OperationID: "eraseCases", Summary: "Remove cases for good", Description: "By id or by metadata, in every namespace. The ids stay taken. A legal hold refuses an erasure by id.",
		MaxBodyBytes: ledger.MaxCaseBytes, Errors: []int{http.StatusBadRequest, http.StatusNotFound, http.StatusConflict, http.StatusRequestEntityTooLarge},
	}, func(ctx context.Context, in *struct{ Body eraseRequest }) (*reply[actions.Erased], error) {
		r := in.Body
		return replyWith(a.actions.Erase(ctx, erasure.Request{ID: r.ID, Playbook: r.Playbook, Metadata: r.Metadata, DryRun: r.DryRun, Act: actRequest{r.Signing, r.Reason}.act(ctx)}))
	})
}

type released struct {
	Released bool `json:"released"`
}

func (a *API) review(ctx context.Context, ref ledger.Ref, in reviewRequest) (ledger.Result, error) {
	resolution := ledger.Resolution{
		Action: in.Action, By: nameOf(ctx, in.By), Reason: in.Reason, Outcome: in.Outcome, Outputs: in.Outputs, Decision: in.Decision, Missing: in.Missing,
		Findings: in.Findings, Citations: citationsOf(in.Citations),
	}
	return a.actions.Review(ctx, ref, resolution)
}
