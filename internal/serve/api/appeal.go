package api

import (
	"context"

	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/pkg/ledger"
)

// Superseding is what an appeal and a correction share.
type Superseding struct {
	Signing
	Reason  string `json:"reason" doc:"For reviewers. It reaches neither a model nor a letter."`
	Against string `json:"against,omitempty" doc:"The id of the verdict that you saw. The request is refused if another is in force."`
}

func (s Superseding) act(ctx context.Context) ledger.Act {
	return actRequest{s.Signing, s.Reason}.act(ctx)
}

type appealRequest struct {
	Superseding
	Evidence []ledger.Evidence `json:"evidence,omitempty" doc:"With nothing new, the appeal goes to a person."`
}

type correctRequest struct {
	Superseding
	Outcome   string            `json:"outcome,omitempty" doc:"One of the declared outcomes."`
	Outputs   map[string]any    `json:"outputs,omitempty" doc:"Every declared output."`
	Decision  string            `json:"decision,omitempty" doc:"The decision in words, which is published."`
	Citations []citationRequest `json:"citations,omitempty" doc:"Each is checked."`
}

func (a *API) routeSuccessors() {
	routeAct(a, "appeal", auth.Submitter, "Have the verdict in force heard again, as a new case", func(ctx context.Context, ref ledger.Ref, in appealRequest) (ledger.Result, error) {
		return withUploads(ctx, in.Evidence, func(items []ledger.Evidence) (ledger.Result, error) {
			return a.actions.Appeal(ctx, ref, ledger.Appeal{Act: in.act(ctx), Evidence: items, Against: in.Against})
		})
	})
	takeFiles(a.huma.OpenAPI().Paths["/v1/case/appeal"].Post, "appeal")
	routeAct(a, "correct", auth.Reviewer, "Replace the verdict in force with yours, as a new case", func(ctx context.Context, ref ledger.Ref, in correctRequest) (ledger.Result, error) {
		return a.actions.Correct(ctx, ref, ledger.Correction{
			Act: in.act(ctx), Outcome: in.Outcome, Outputs: in.Outputs, Decision: in.Decision, Citations: citationsOf(in.Citations), Against: in.Against,
		})
	})
}

func citationsOf(given []citationRequest) (citations []ledger.Citation) {
	for _, cited := range given {
		citations = append(citations, ledger.Citation{Source: cited.Source, Quote: cited.Quote})
	}
	return citations
}
