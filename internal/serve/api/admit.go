package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"golang.org/x/time/rate"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/auth"
)

// admit lets a request through if its token has the right, and is within its rate.
func (a *API) admit(needed auth.Right) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		r, w := humago.Unwrap(ctx)
		caller, err := identify(a.door, r)
		admitted, lacking := actions.Admit(ctx.Context(), caller, needed)
		formPart, takesFiles := ctx.Operation().Metadata[multipartType].(string)
		switch limit := ctx.Operation().MaxBodyBytes; {
		case errors.Is(err, auth.ErrUnknown):
			writeProblem(w, http.StatusUnauthorized, "send a valid token, as Authorization: Bearer SECRET")
		case errors.Is(err, auth.ErrProviderDown):
			writeProblem(w, http.StatusServiceUnavailable, err.Error())
		case err != nil:
			writeProblem(w, http.StatusForbidden, err.Error())
		case lacking != nil:
			writeProblem(w, http.StatusForbidden, lacking.Error())
		case !a.rates.allow(caller.Name):
			writeProblem(w, http.StatusTooManyRequests, fmt.Sprintf("the limit is %d requests a second for each caller: send many cases as one batch", a.rates.perSecond))
		case takesFiles && actions.IsForm(r):
			a.serveForm(w, r, formPart, func(form *actions.Form) { next(huma.WithContext(ctx, context.WithValue(admitted, formKey{}, form))) })
		case limit > 0 && r.ContentLength > limit:
			writeProblem(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is %d bytes; the limit is %d", r.ContentLength, limit))
		default:
			// curl -d calls JSON a form. Site keeps real forms of other sites out.
			r.Header.Set("Content-Type", "application/json")
			next(huma.WithContext(ctx, admitted))
		}
	}
}

func identify(door *auth.Door, r *http.Request) (auth.Caller, error) {
	if door.Open() {
		return auth.Anyone(), nil
	}
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return auth.Caller{}, auth.ErrUnknown
	}
	return door.Bearer(r.Context(), strings.TrimSpace(secret))
}

// nameOf returns the name to record: the token's, or without tokens the one given.
func nameOf(ctx context.Context, given string) string {
	if caller := actions.CallerOf(ctx); caller.Name != "" {
		return caller.Name
	}
	return given
}

// rates has a limiter for each caller that was let in, so it cannot grow past their number.
type rates struct {
	perSecond int
	byName    sync.Map
}

func (r *rates) allow(name string) bool {
	if r.perSecond == 0 {
		return true
	}
	stored, _ := r.byName.LoadOrStore(name, rate.NewLimiter(rate.Limit(r.perSecond), r.perSecond))
	limiter, _ := stored.(*rate.Limiter)
	return limiter.Allow()
}
