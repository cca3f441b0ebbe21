package console

import (
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	sessionCookie = "gavel_session"
	nameCookie    = "gavel_name"
	sessionLife   = 12 * time.Hour
	nameLife      = 365 * 24 * time.Hour
)

// ownPage keeps a sign-in link from leading to another site.
var ownPage = regexp.MustCompile(`^/([a-z][a-z/-]*)?(\?[[:graph:]]*)?$`)

func (s *Console) identify(v *visit) error {
	if v.Open {
		v.Allowed, v.caller = true, auth.Anyone()
		if name := v.cookie(nameCookie); ledger.CheckPerson(name) == nil {
			v.Name = name
		}
		return nil
	}
	session := v.cookie(sessionCookie)
	if session == "" {
		return nil
	}
	caller, err := s.actions.ResumeSession(v.Context(), s.door, session)
	if _, denied := errors.AsType[auth.Denied](err); denied || errors.Is(err, auth.ErrUnknown) {
		return nil
	}
	if caller.Has(auth.Viewer) {
		v.Name, v.Allowed, v.caller = caller.Name, true, caller
	}
	return err
}

func (v *visit) cookie(name string) string {
	cookie, err := v.Cookie(name)
	if err != nil {
		return ""
	}
	value, _ := url.QueryUnescape(cookie.Value) // A damaged one is as good as none.
	return value
}

func (v *visit) setCookie(name, value string, life time.Duration) {
	overTLS := v.Header.Get("X-Forwarded-Proto") == "https" || strings.HasPrefix(v.Header.Get("Origin"), "https://")
	http.SetCookie(v.w, &http.Cookie{ //nolint:gosec // Secure wherever there is TLS
		Name: name, Value: url.QueryEscape(value), Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true,
		SameSite: http.SameSiteLaxMode, Secure: overTLS,
	})
}

// rightFor is the right that a page needs. It goes by the method, so that a new form is never open to viewers.
func rightFor(pattern string) auth.Right {
	switch method, path, _ := strings.Cut(pattern, " "); {
	case path == "/submit" || path == "/upload":
		return auth.Submitter
	case path == "/playbook":
		return auth.Viewer // Its form stores nothing.
	case method == http.MethodGet && path != "/appeal" && path != "/correct":
		return auth.Viewer
	}
	return auth.Reviewer
}

// Patterns lists the pages behind the sign-in, each as "METHOD /path".
func (s *Console) Patterns() []string { return s.patterns }

// MayReview reports whether the visitor can act on any case.
func (v *visit) MayReview() bool { return v.caller.Has(auth.Reviewer) }

// MaySubmit reports whether the visitor can submit to any playbook.
func (v *visit) MaySubmit() bool { return v.caller.HasWhole(auth.Submitter) }

func (s *Console) signedIn(needed auth.Right, handle func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		// A form names the person that it was shown to.
		switch author := v.PostForm.Get("as"); {
		case author != "" && v.Name == "":
			v.Refusal = &actions.Refusal{Status: http.StatusForbidden, Message: "your session has ended, so nothing was stored"}
			return s.signInForm(v)
		case author != "" && author != v.Name:
			clear(v.PostForm) // Its text is not this person's to see.
			return &actions.Refusal{Status: http.StatusForbidden, Message: "this form was opened under another name, so nothing was stored"}
		case !v.Allowed:
			return v.askWho()
		}
		ctx, err := actions.Admit(v.Context(), v.caller, needed)
		if err == nil {
			ctx, err = actions.Signed(ctx, v.Name)
		}
		if err != nil {
			return err
		}
		v.Request = v.WithContext(ctx)
		return handle(v)
	}
}

// SignIn is the address of the sign-in form that leads back to this page.
func (v *visit) SignIn() string {
	if v.URL.Path == "/sign-in" {
		return v.URL.RequestURI()
	}
	return "/sign-in?" + url.Values{"next": {v.next()}}.Encode()
}

// next is the page to go to once signed in: this one, or the one that a page of the sign-in was given.
func (v *visit) next() string {
	next := v.URL.RequestURI()
	if strings.HasPrefix(v.URL.Path, "/sign-in") {
		next = v.Query("next")
	}
	if !ownPage.MatchString(next) || strings.HasPrefix(next, "/upload") || strings.HasPrefix(next, "/sign-") {
		return "/"
	}
	return next
}

// HasTokens reports whether there is any token to sign in with.
func (v *visit) HasTokens() bool { return v.door.HasTokens() }

func (v *visit) askWho() error { return v.goTo(v.SignIn()) }

// askWhoClaims asks for a name, and has the claim sent again once it is given.
func (v *visit) askWhoClaims() error {
	return v.goTo(v.SignIn() + "&do=claim")
}

// takeName remembers the name that a form gives, on a server without tokens.
func (v *visit) takeName() error {
	name := strings.TrimSpace(v.PostForm.Get("by"))
	if err := ledger.CheckPerson(name); err != nil {
		return actions.Invalid("by", err.Error())
	}
	v.Name = name
	v.setCookie(nameCookie, name, nameLife)
	return nil
}

func (s *Console) signInForm(v *visit) error { return s.show(v, "sign-in.html", nil) }

func (s *Console) signIn(v *visit) error {
	if err := s.admit(v); err != nil {
		return s.refuseSignIn(v, err)
	}
	if v.Open && v.PostForm.Get("do") == "claim" && v.next() != "/" {
		// 307 has the browser post the same form there.
		http.Redirect(v.w, v.Request, v.next(), http.StatusTemporaryRedirect)
		return nil
	}
	return v.goTo(v.next())
}

func (s *Console) admit(v *visit) error {
	if v.Open {
		return v.takeName()
	}
	caller, err := s.door.Token(strings.TrimSpace(v.PostForm.Get("token")))
	if err != nil {
		return err
	}
	return s.startSession(v, caller)
}

// startSession also ends the one that the browser had, which nobody could sign out of afterwards.
func (s *Console) startSession(v *visit, caller auth.Caller) error {
	if !caller.Has(auth.Viewer) {
		return &actions.Refusal{Status: http.StatusForbidden, Message: "you can only submit: the console needs the viewer right, or a higher one"}
	}
	if err := s.endSession(v); err != nil {
		return err
	}
	session, err := s.actions.StartSession(v.Context(), caller, sessionLife)
	if err == nil {
		v.setCookie(sessionCookie, session, sessionLife)
	}
	return err
}

// endSession includes one whose rights are gone for now, and might come back.
func (s *Console) endSession(v *visit) error {
	if session := v.cookie(sessionCookie); session != "" {
		return s.actions.EndSession(v.Context(), session)
	}
	return nil
}

func (s *Console) signOut(v *visit) error {
	if err := s.endSession(v); err != nil {
		return err
	}
	if s.door.HasProvider() {
		return v.goTo("/sign-in?out")
	}
	return v.goTo("/sign-in")
}
