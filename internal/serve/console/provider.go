package console

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/internal/serve/api"
	"github.com/gavel/gavel/internal/text/words"
)

const (
	callbackPath = "/sign-in/callback"
	// attemptCookie is followed by an attempt's state, so that several tabs can sign in at once.
	attemptCookie = "gavel_attempt_"
	attemptLife   = 10 * time.Minute
	// longestNext keeps the cookie within what a browser takes.
	longestNext = 1000
)

// ProviderSignIn is the address that leads to the provider, or "" if there is none.
// It is a link, since the page's policy lets no form lead to another site.
func (v *visit) ProviderSignIn() string {
	if !v.door.HasProvider() {
		return ""
	}
	query := url.Values{"next": {v.next()}}
	// Someone who has signed out or been refused may want to be another person at the provider.
	if v.query.Has("out") || v.Refusal != nil && v.URL.Path == callbackPath {
		query.Set("afresh", "1")
	}
	return "/sign-in/provider?" + query.Encode()
}

// callback goes by the request's host. The provider accepts only the addresses that are registered with it.
func (v *visit) callback() string { return api.Origin(v.Request) + callbackPath }

func (s *Console) leaveForProvider(v *visit) error {
	attempt := auth.NewAttempt()
	address, err := s.door.Begin(v.Context(), attempt, v.callback(), v.query.Has("afresh"))
	if err != nil {
		return s.refuseSignIn(v, err)
	}
	next := v.next()
	if len(next) > longestNext {
		next = "/"
	}
	v.setCookie(attemptCookie+attempt.State(), string(attempt)+" "+next, attemptLife)
	return v.goTo(address)
}

func (s *Console) returnFromProvider(v *visit) error {
	state := v.Query("state")
	secret, next, _ := strings.Cut(v.cookie(attemptCookie+state), " ")
	attempt := auth.Attempt(secret)
	if v.query.Set("next", next); secret == "" || attempt.State() != state {
		return s.refuseSignIn(v, &actions.Refusal{Status: http.StatusForbidden, Message: "this sign-in took too long, or was not begun in this browser: start again"})
	}
	v.setCookie(attemptCookie+state, "", -time.Second)
	if fault := v.Query("error"); fault != "" {
		said := words.Clip(strings.TrimSpace(fault+" "+v.Query("error_description")), 200)
		return s.refuseSignIn(v, &actions.Refusal{Status: http.StatusForbidden, Message: "the provider did not sign you in (" + said + ")"})
	}
	caller, err := s.door.Finish(v.Context(), attempt, v.callback(), v.Query("code"))
	if err == nil {
		err = s.startSession(v, caller)
	}
	if err != nil {
		return s.refuseSignIn(v, err)
	}
	return v.goTo(v.next())
}

func (s *Console) refuseSignIn(v *visit, err error) error {
	switch denied, isDenied := errors.AsType[auth.Denied](err); {
	case isDenied:
		err = &actions.Refusal{Status: http.StatusForbidden, Message: "you are not signed in, since " + denied.Error()}
	case errors.Is(err, auth.ErrUnknown):
		err = &actions.Refusal{Status: http.StatusForbidden, Message: "this is not the secret of any token"}
	case errors.Is(err, auth.ErrProviderDown):
		err = &actions.Refusal{Status: http.StatusServiceUnavailable, Message: err.Error()}
	}
	v.Refusal = s.actions.Explain(err)
	return s.signInForm(v)
}
