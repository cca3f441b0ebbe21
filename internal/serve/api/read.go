package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/internal/cases/render"
	"github.com/gavel/gavel/internal/store/index"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/rules"
)

// Naming is the parameters that name a case. A path could not hold an id such as "..".
type Naming struct {
	ID        string `query:"id" required:"true" doc:"The case's id."`
	Playbook  string `query:"playbook" doc:"Needed only if several playbooks have a case with this id."`
	Namespace string `query:"namespace" default:"live" doc:"Another than live for a child case or a shadow."`
}

func (a *API) locate(ctx context.Context, name Naming) (ledger.Ref, error) {
	return a.actions.Locate(ctx, ledger.Ref{Namespace: name.Namespace, Playbook: name.Playbook, ID: name.ID})
}

func (a *API) routeReading() {
	route(a, "GET /v1/case", auth.Reader, huma.Operation{
		OperationID: "getCase", Summary: "Get a case's result", Errors: []int{http.StatusNotFound, http.StatusConflict},
	}, a.get)
	route(a, "GET /v1/case/transcript", auth.Viewer, huma.Operation{
		OperationID: "getTranscript", Summary: "Get a case's whole hearing", Errors: []int{http.StatusNotFound, http.StatusConflict},
	}, a.transcript)
	route(a, "GET /v1/cases", auth.Reader, huma.Operation{
		OperationID: "listCases", Summary: "List cases", Description: "All the filters must match. Times are those of each case's last change of status.",
	}, a.list)
	documentCSV(route(a, "GET /v1/cases/export", auth.Reader, huma.Operation{
		OperationID: "exportCases", Summary: "Download the results of all matching cases as CSV",
	}, a.export))
}

type getInput struct {
	Naming
	Waiting
}

func (a *API) get(ctx context.Context, in *getInput) (*reply[ledger.Result], error) {
	ref, err := a.locate(ctx, in.Naming)
	if err != nil {
		return nil, err
	}
	wait, err := a.wait(in.Wait)
	if err != nil {
		return nil, err
	}
	defer wait.End()
	return replyWith(wait.Result(ctx, ref))
}

type transcript struct {
	Result      ledger.Result      `json:"result"`
	Text        string             `json:"text" doc:"The hearing as gavel show prints it."`
	Explanation *rules.Explanation `json:"explanation,omitempty" doc:"Under rules: why the rule holds, the working of each output, and what would change the outcome."`
	Records     records            `json:"records"`
}

type records []ledger.Record

// Schema points at the record's own schema, which is larger than the rest of the document.
func (records) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeObject, Description: "See record.schema.json."}}
}

func (a *API) transcript(ctx context.Context, in *Naming) (*reply[transcript], error) {
	ref, err := a.locate(ctx, *in)
	if err != nil {
		return nil, err
	}
	log, result, err := a.actions.Records(ctx, ref)
	if err != nil {
		return nil, err
	}
	explanation, err := a.actions.Explanation(ctx, log)
	return replyWith(transcript{result, render.Transcript(log, result) + render.Explanation(explanation), explanation, log}, err)
}

// Searching is the parameters that pick cases.
type Searching struct {
	Playbook   string    `query:"playbook"`
	Team       string    `query:"team"`
	ID         string    `query:"id"`
	IDContains string    `query:"id_contains" doc:"Part of an id, with A to Z in either case."`
	Fact       []string  `query:"fact,explode" maxItems:"20" doc:"NAME=VALUE, as it was written or as the gate read it. May be repeated. Needs the viewer right."`
	Batch      string    `query:"batch" doc:"A batch's id."`
	Status     []string  `query:"status" enum:"running,decided,needs_info,needs_review,failed,cancelled" maxItems:"6" doc:"Any of these, separated by commas."`
	Outcome    string    `query:"outcome"`
	Metadata   []string  `query:"metadata,explode" maxItems:"20" doc:"KEY=VALUE, with a dotted key for a nested one. May be repeated."`
	Cites      string    `query:"cites" doc:"A source that the verdict rests on, such as policy:3.2."`
	Matching   string    `query:"matching" doc:"Text in one of the reasons."`
	Since      time.Time `query:"since"`
	Before     time.Time `query:"before"`
	Retryable  bool      `query:"retryable"`
	Current    bool      `query:"current" doc:"Leave out the cases that have a successor, decided or not."`
	InForce    bool      `query:"in_force" doc:"Only verdicts that no later one has replaced."`
	Overdue    bool      `query:"overdue" doc:"Only unfinished cases that are past their deadline."`
	Namespace  string    `query:"namespace" default:"live"`
	Children   bool      `query:"children" doc:"Add child cases."`
}

type listInput struct {
	Searching
	Count  bool   `query:"count" doc:"Add the total of all pages."`
	Order  string `query:"order" enum:"newest,oldest,risk,urgent" default:"newest" doc:"risk is high, unrated and then low, and the oldest first within each. urgent is by priority, then by due time, and then as risk."`
	Limit  int    `query:"limit" minimum:"1" maximum:"500" default:"50"`
	Cursor string `query:"cursor" doc:"The next of the page before."`
}

func (a *API) filter(ctx context.Context, in *Searching) (filter index.Filter, err error) {
	filter = index.Filter{
		Namespace: in.Namespace, Children: in.Children, Playbook: in.Playbook, Team: in.Team, ID: in.ID, Outcome: in.Outcome, Cites: in.Cites, Reason: in.Matching,
		Since: in.Since, Before: in.Before, Retryable: in.Retryable, Overdue: in.Overdue, Current: in.Current, InForce: in.InForce, IDContains: in.IDContains,
	}
	for _, status := range in.Status {
		filter.Statuses = append(filter.Statuses, ledger.Status(status))
	}
	if filter.Metadata, err = actions.Pairs("metadata", in.Metadata); err != nil {
		return filter, err
	}
	if filter.Facts, err = actions.Pairs("fact", in.Fact); err != nil {
		return filter, err
	}
	return a.actions.InBatch(ctx, filter, in.Batch)
}

func (a *API) list(ctx context.Context, in *listInput) (*reply[actions.Page], error) {
	filter, err := a.filter(ctx, &in.Searching)
	if err != nil {
		return nil, err
	}
	filter.Limit = in.Limit
	page, err := a.actions.Page(ctx, filter, index.Order(in.Order), in.Cursor)
	if err == nil && in.Count {
		page.Total = new(int)
		*page.Total, err = a.actions.Count(ctx, filter)
	}
	return replyWith(page, err)
}

func (a *API) export(ctx context.Context, in *Searching) (*huma.StreamResponse, error) {
	filter, err := a.filter(ctx, in)
	if err != nil {
		return nil, err
	}
	return sending(a.actions.Export(ctx, filter))
}
