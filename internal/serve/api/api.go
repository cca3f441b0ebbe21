package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/auth"
)

// API serves /v1 and its OpenAPI document.
type API struct {
	actions *actions.Service
	door    *auth.Door
	rates   rates
	mux     *http.ServeMux
	huma    huma.API
}

// New returns the API. Each caller may make perSecond requests a second, or any number if that is 0.
func New(c *actions.Service, door *auth.Door, perSecond int) *API {
	a := &API{actions: c, door: door, rates: rates{perSecond: perSecond}, mux: http.NewServeMux()}
	a.huma = humago.New(a.mux, huma.Config{
		OpenAPI: newDocument(), DefaultFormat: "application/json",
		Formats: map[string]huma.Format{"application/json": exactJSON, "json": exactJSON},
		// A misspelt filter would otherwise match everything.
		RejectUnknownQueryParameters: true,
	})
	a.huma.OpenAPI().Components.Schemas.RegisterTypeAlias(reflect.TypeFor[json.Number](), reflect.TypeFor[float64]())
	a.routeSubmitting()
	a.routeReading()
	a.routeActs()
	a.routeFiles()
	a.routeSuccessors()
	a.routeSamples()
	a.routeRetention()
	a.routeEvents()
	a.routePlaybooks()
	describeSchemas(a.huma.OpenAPI().Components.Schemas)
	a.mux.HandleFunc("GET "+documentPath, a.serveDocument)
	a.mux.HandleFunc("/", a.serveUnknown)
	return a
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.mux.ServeHTTP(w, r) }

// exactJSON keeps every digit of a number.
var exactJSON = huma.Format{
	Marshal: huma.DefaultJSONFormat.Marshal,
	Unmarshal: func(data []byte, value any) error {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if err := decoder.Decode(value); err != nil {
			return err
		}
		if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
			return errors.New("there is more text after the closing brace")
		}
		if amend, ok := value.(*amendRequest); ok {
			return amend.NoteOrder(data)
		}
		_, err := ledger.Written{}.With("", string(data)) // For a key that is given twice.
		return err
	},
}

func (a *API) serveUnknown(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		if _, pattern := a.mux.Handler(&http.Request{Method: method, Host: r.Host, URL: r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		writeProblem(w, http.StatusNotFound, "there is no such route: see "+documentPath+". A case is named in the query, as in /v1/case?id=r-1001")
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	writeProblem(w, http.StatusMethodNotAllowed, "this route takes "+strings.Join(allowed, " or "))
}

// reply is a response with a JSON body.
type reply[T any] struct{ Body T }

func replyWith[T any](body T, err error) (*reply[T], error) { return &reply[T]{body}, err }

// route adds an operation, given as "METHOD /path", and returns its entry in the document.
func route[In, Out any](a *API, pattern string, needed auth.Right, op huma.Operation, handle func(context.Context, *In) (*Out, error)) *huma.Operation {
	op.Method, op.Path, _ = strings.Cut(pattern, " ")
	op.Description = strings.TrimSpace(fmt.Sprintf("%s Needs the %s right.", op.Description, needed))
	op.Errors = append(op.Errors, http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests, http.StatusServiceUnavailable)
	op.Middlewares = huma.Middlewares{a.admit(needed)}
	var documented *huma.Operation
	huma.Register(a.huma, op, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, a.problem(documented, err)
		}
		return out, nil
	})
	path := a.huma.OpenAPI().Paths[op.Path]
	documented = map[string]*huma.Operation{http.MethodGet: path.Get, http.MethodPost: path.Post, http.MethodDelete: path.Delete}[op.Method]
	delete(documented.Responses, "500")
	return documented
}
