package api

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"
)

func problemOf(status int, detail string) *huma.ErrorModel {
	return &huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: detail}
}

// headersOf tells a client what to do next.
func headersOf(status int) http.Header {
	switch status {
	case http.StatusUnauthorized:
		return http.Header{"Www-Authenticate": {"Bearer"}}
	case http.StatusTooManyRequests:
		return http.Header{"Retry-After": {"1"}}
	case http.StatusServiceUnavailable:
		return http.Header{"Retry-After": {"5"}}
	}
	return nil
}

func writeProblem(w http.ResponseWriter, status int, detail string) {
	for name, values := range headersOf(status) {
		w.Header()[name] = values
	}
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(problemOf(status, detail)) // The caller has gone.
}

// problem words an error as RFC 9457 asks. A field at fault is in the body, unless the operation has a parameter of its name.
func (a *API) problem(op *huma.Operation, err error) error {
	refusal := a.actions.Explain(err)
	problem := problemOf(refusal.Status, refusal.Message)
	for _, fault := range refusal.Faults {
		place := "body."
		if i := slices.IndexFunc(op.Parameters, func(p *huma.Param) bool { return p.Name == fault.Field }); i >= 0 {
			place = op.Parameters[i].In + "."
		}
		problem.Errors = append(problem.Errors, &huma.ErrorDetail{Location: place + fault.Field, Message: fault.Message})
	}
	return huma.ErrorWithHeaders(problem, headersOf(refusal.Status))
}
