package console

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/gavel/gavel/internal/auth"
	"github.com/gavel/gavel/internal/clerk"
)

const (
	sessionCookie = "gavel_session"
	nameCookie    = "gavel_name"
	sessionLife   = 12 * time.Hour
	nameLife      = 365 * 24 * time.Hour
)

// ownPage keeps a sign-in link from leading to another site.
var ownPage = regexp.MustCompile(`^/[a-z]*(\?[[:graph:]]*)?$`)

func (s *Console) identify(v *visit) {
	if !v.Open {
		caller, known := s.tokens.Resume(v.cookie(sessionCookie), time.Now())
		v.Name, v.Allowed = caller.Name, known && caller.Right >= auth.Reviewer
		return
	}
	v.Allowed = true
	if name := v.cookie(nameCookie); auth.CheckName(name) == nil {
		v.Name = name
	}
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
	http.SetCookie(v.w, &http.Cookie{ //nolint:gosec // Secure wherever there is TLS
		Name: name, Value: url.QueryEscape(value), Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true,
		SameSite: http.SameSiteLaxMode, Secure: v.Header.Get("X-Forwarded-Proto") == "https",
	})
}

func (s *Console) signedIn(handle func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		if !v.Allowed {
			return v.askWho()
		}
		return handle(v)
	}
}

func (v *visit) askWho() error {
	return v.goTo("/sign-in?" + url.Values{"next": {v.URL.RequestURI()}}.Encode())
}

// askWhoClaims asks for a name, and has the claim sent again once it is given.
func (v *visit) askWhoClaims() error {
	return v.goTo("/sign-in?" + url.Values{"next": {v.URL.RequestURI()}, "do": {"claim"}}.Encode())
}

// takeName remembers the name that a form gives, on a server without tokens.
func (v *visit) takeName() error {
	name := strings.TrimSpace(v.PostForm.Get("by"))
	if err := auth.CheckName(name); err != nil {
		return clerk.Invalid("by", err.Error())
	}
	v.Name = name
	v.setCookie(nameCookie, name, nameLife)
	return nil
}

func (s *Console) signInForm(v *visit) error { return s.show(v, "sign-in.html", nil) }

func (s *Console) signIn(v *visit) error {
	if err := s.admit(v); err != nil {
		v.Refusal = s.clerk.Explain(err)
		return s.signInForm(v)
	}
	switch next := v.Query("next"); {
	case !ownPage.MatchString(next) || next == "/upload":
		return v.goTo("/")
	case v.Open && v.PostForm.Get("do") == "claim":
		// 307 has the browser post the same form there.
		http.Redirect(v.w, v.Request, next, http.StatusTemporaryRedirect)
		return nil
	default:
		return v.goTo(next)
	}
}

func (s *Console) admit(v *visit) error {
	if v.Open {
		return v.takeName()
	}
	secret := strings.TrimSpace(v.PostForm.Get("token"))
	switch caller, known := s.tokens.Identify(secret); {
	case !known:
		return &clerk.Refusal{Status: http.StatusForbidden, Message: "this is not the secret of any token"}
	case caller.Right < auth.Reviewer:
		return &clerk.Refusal{Status: http.StatusForbidden, Message: "this token can only submit: the console needs a reviewer's or an admin's"}
	}
	session, _ := s.tokens.Session(secret, time.Now().Add(sessionLife))
	v.setCookie(sessionCookie, session, sessionLife)
	return nil
}

func (s *Console) signOut(v *visit) error {
	v.setCookie(sessionCookie, "", -time.Second)
	return v.goTo("/sign-in")
}
