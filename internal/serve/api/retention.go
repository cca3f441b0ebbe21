package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/internal/cases/erasure"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

type legalHolds struct {
	Holds []erasure.Held `json:"legal_holds"`
}

func (a *API) routeRetention() {
	route(a, "GET /v1/case/retention", auth.Viewer, huma.Operation{
		OperationID: "getRetention", Summary: "Get how long a case is kept, and its legal hold", Errors: []int{http.StatusNotFound, http.StatusConflict},
	}, func(ctx context.Context, in *Naming) (*reply[client.Keeping], error) {
		ref, err := a.locate(ctx, *in)
		if err != nil {
			return nil, err
		}
		return replyWith(a.actions.Keeping(ctx, ref))
	})
	route(a, "GET /v1/legal-holds", auth.Viewer, huma.Operation{
		OperationID: "listLegalHolds", Summary: "List the legal holds that are in place",
	}, func(ctx context.Context, in *Narrowing) (*reply[legalHolds], error) {
		holds, err := a.actions.LegalHolds(ctx, in.Playbook)
		return replyWith(legalHolds{holds}, err)
	})
	routeAct(a, "place-legal-hold", auth.Reviewer, "Keep a case and its chain of successors from being erased", func(ctx context.Context, ref ledger.Ref, in actRequest) (client.Keeping, error) {
		return a.actions.PlaceLegalHold(ctx, ref, in.act(ctx))
	})
	routeAct(a, "lift-legal-hold", auth.Admin, "End a legal hold", func(ctx context.Context, ref ledger.Ref, in actRequest) (client.Keeping, error) {
		return a.actions.LiftLegalHold(ctx, ref, in.act(ctx))
	})
}
