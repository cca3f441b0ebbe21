package api

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/pkg/ledger"
)

const multipartType = "multipart/form-data"

// takeFiles lets an operation's JSON come as the one part of a form that is not a file.
func takeFiles(op *huma.Operation, part string) {
	content := op.RequestBody.Content
	op.Metadata = map[string]any{multipartType: part}
	op.RequestBody.Content = map[string]*huma.MediaType{"application/json": content["application/json"], multipartType: {Schema: &huma.Schema{
		Type: huma.TypeObject, Required: []string{part}, Description: "Each other part is an exhibit's file, and is named file.ID.",
		Properties:           map[string]*huma.Schema{part: content["application/json"].Schema},
		AdditionalProperties: &huma.Schema{Type: huma.TypeString, Format: "binary"},
	}}}
}

type formKey struct{}

// serveForm hands a form's JSON on as the body, with the form for withUploads to find.
func (a *API) serveForm(w http.ResponseWriter, r *http.Request, part string, next func(*actions.Form)) {
	form, err := actions.ReadForm(w, r, ledger.MaxCaseBytes+len(part), func(name string) bool { return strings.HasPrefix(name, actions.FilePrefix) })
	defer form.End()
	if len(form.Values) == 0 && part == amendmentPart {
		form.Values.Set(part, "{}")
	}
	if err == nil && (len(form.Values) != 1 || len(form.Values[part]) != 1) {
		err = actions.Invalid("", fmt.Sprintf("a form has one part named %s, with the JSON, and a part named file.ID for each file", part))
	}
	if err != nil {
		refusal := a.actions.Explain(err)
		writeProblem(w, refusal.Status, refusal.Message)
		return
	}
	r.Body = io.NopCloser(strings.NewReader(strings.TrimPrefix(form.Values.Get(part), "\ufeff")))
	r.Header.Set("Content-Type", "application/json")
	next(form)
}

const amendmentPart = "amendment"

// withUploads calls use with the exhibits and the request's files. An upload takes the place of the exhibit that names a file under its id.
func withUploads[T any](ctx context.Context, items []ledger.Evidence, use func([]ledger.Evidence) (T, error)) (none T, _ error) {
	form, _ := ctx.Value(formKey{}).(*actions.Form)
	if form == nil {
		return use(items)
	}
	defer form.End() // The request may go on to wait for minutes.
	items = slices.Clone(items)
	for _, file := range form.Files {
		file.ID = strings.TrimPrefix(file.ID, actions.FilePrefix)
		switch i := slices.IndexFunc(items, func(e ledger.Evidence) bool { return e.ID == file.ID }); {
		case i < 0:
			file.File = cmp.Or(file.File, file.ID)
			items = append(items, file)
		case items[i].Attached() || items[i].Text != "":
			return none, actions.Invalid("evidence", fmt.Sprintf("the exhibit %.200q is given twice: give each text and each file its own id", file.ID))
		default:
			file.File = cmp.Or(file.File, ledger.Attach("", items[i].File, nil).File, file.ID)
			items[i] = file
		}
	}
	return use(items)
}

type fileInput struct {
	Naming
	Exhibit string `query:"exhibit" required:"true" doc:"The exhibit's id, or a citation's source."`
}

func (a *API) routeFiles() {
	op := route(a, "GET /v1/case/file", auth.Viewer, huma.Operation{
		OperationID: "getFile", Summary: "Download the original of an exhibit", Errors: []int{http.StatusNotFound, http.StatusConflict},
	}, func(ctx context.Context, in *fileInput) (*huma.StreamResponse, error) {
		ref, err := a.locate(ctx, in.Naming)
		if err != nil {
			return nil, err
		}
		return streamed(a.actions.File(ctx, ref, in.Exhibit))
	})
	op.Responses["200"].Content = binaryContent()
}

func streamed(file actions.Download, err error) (*huma.StreamResponse, error) {
	return &huma.StreamResponse{Body: func(response huma.Context) {
		for name := range file.Header {
			response.SetHeader(name, file.Header.Get(name))
		}
		_, _ = response.BodyWriter().Write(file.Data) // The caller has gone.
	}}, err
}

func binaryContent() map[string]*huma.MediaType {
	return map[string]*huma.MediaType{"application/octet-stream": {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}}
}
