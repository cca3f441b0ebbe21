// Package console serves the pages in which people review, amend and submit cases.
// Every page works without scripts; the scripts add live updates, drafts and shortcuts.
package console

import (
	"bytes"
	"embed"
	"errors"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"time"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/pkg/ledger"
)

//go:embed pages static
var files embed.FS

// policy allows nothing inline, so that text which slipped past escaping would still do nothing.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// maxFormBytes allows for a whole case, percent-encoded.
const maxFormBytes = 4 * ledger.MaxCaseBytes

// Console is an http.Handler.
type Console struct {
	actions *actions.Service
	door    *auth.Door
	pages   map[string]*template.Template
	mux     *http.ServeMux
	// patterns are those of the pages behind the sign-in.
	patterns []string
}

// New returns the console. Unless the door is open, it lets in viewers, reviewers and admins.
func New(c *actions.Service, door *auth.Door) *Console {
	s := &Console{actions: c, door: door, pages: map[string]*template.Template{}, mux: http.NewServeMux()}
	shared := template.Must(template.New("").Funcs(helpers).Funcs(auditHelpers).ParseFS(files, "pages/parts/*.html"))
	names, _ := fs.Glob(files, "pages/*.html") // The pattern is well formed.
	for _, name := range names {
		s.pages[path.Base(name)] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	for pattern, handle := range map[string]func(*visit) error{
		"GET /{$}": s.overview, "GET /review": s.queue, "POST /review": s.claimNext, "GET /cases": s.cases,
		"GET /case": s.showCase, "POST /case": s.actOnCase, "GET /case/file": s.serveFile,
		"GET /appeal": s.challengeForm, "POST /appeal": s.challenge, "GET /correct": s.challengeForm, "POST /correct": s.challenge,
		"GET /audit": s.errorRates, "POST /audit": s.actOnAudit, "GET /sample": s.showSample, "POST /sample": s.answerSample,
		"GET /labels": s.downloadLabels, "GET /retention": s.retention, "POST /retention": s.actOnRetention,
		"GET /cases/export": s.exportCases, "GET /batch": s.showBatch, "GET /batch/export": s.exportBatch, "GET /playbook": s.showPlaybook, "POST /playbook": s.showPlaybook,
		"GET /submit": s.submitForm, "POST /submit": s.submit, "POST /upload": s.upload,
	} {
		s.handle(pattern, s.signedIn(rightFor(pattern), handle))
		s.patterns = append(s.patterns, pattern)
	}
	s.handle("GET /sign-in", s.signInForm)
	s.handle("POST /sign-in", s.signIn)
	if door.HasProvider() {
		s.handle("GET /sign-in/provider", s.leaveForProvider)
		s.handle("GET "+callbackPath, s.returnFromProvider)
	}
	s.handle("POST /sign-out", s.signOut)
	s.handle("/", func(*visit) error {
		return &actions.Refusal{Status: http.StatusNotFound, Message: "there is no such page"}
	})
	s.mux.Handle("GET /static/{file}", http.FileServerFS(files))
	return s
}

func (s *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Referrer-Policy", "same-origin")
	s.mux.ServeHTTP(w, r)
}

// visit is one request for a page.
type visit struct {
	*http.Request
	w     http.ResponseWriter
	query url.Values
	door  *auth.Door
	// Name is the visitor's. Without tokens it is empty until they give one.
	Name    string
	Allowed bool
	caller  auth.Caller
	// Open means that the server has no tokens.
	Open bool
	// Refusal is what was wrong with the form that the page shows again.
	Refusal *actions.Refusal
	upload  *actions.Form
}

func (s *Console) handle(pattern string, handle func(*visit) error) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		v := &visit{Request: r, w: w, query: r.URL.Query(), door: s.door, Open: s.door.Open()}
		if v.URL.Path == "/sign-out" && v.Method == http.MethodPost {
			v.setCookie(sessionCookie, "", -time.Second) // Even if the store does not answer.
		}
		err := errors.Join(s.identify(v), v.readForm())
		if v.upload != nil {
			defer v.upload.End()
		}
		if err == nil {
			err = handle(v)
		}
		if err != nil {
			v.Refusal = s.actions.Explain(err)
			if err := s.show(v, "refusal.html", nil); err != nil {
				http.Error(w, v.Refusal.Message, v.Refusal.Status)
			}
		}
	})
}

func (v *visit) readForm() error {
	if v.URL.Path == "/upload" {
		return nil
	}
	if actions.IsForm(v.Request) {
		return v.readFiles()
	}
	v.Body = http.MaxBytesReader(v.w, v.Body, maxFormBytes)
	if v.ParseForm() != nil {
		return &actions.Refusal{Status: http.StatusBadRequest, Message: "the form is unreadable, or holds more than the 512 KiB that a case may have"}
	}
	return nil
}

// show renders a whole page before sending any of it, so that a fault gives no half page.
func (s *Console) show(v *visit, page string, content any) error {
	var out bytes.Buffer
	if err := s.pages[page].ExecuteTemplate(&out, "layout", struct {
		*visit
		Page any
	}{v, content}); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if v.Refusal != nil {
		v.w.WriteHeader(v.Refusal.Status)
	}
	_, _ = out.WriteTo(v.w) // The visitor has gone.
	return nil
}

func (v *visit) goTo(address string) error {
	http.Redirect(v.w, v.Request, address, http.StatusSeeOther)
	return nil
}

// Query returns a parameter of the page's address.
func (v *visit) Query(name string) string { return v.query.Get(name) }

// With returns the page's address with one parameter changed. Any other change starts the listing again.
func (v *visit) With(name, value string) string {
	query := v.URL.Query()
	query.Del("cursor")
	if query.Set(name, value); value == "" {
		query.Del(name)
	}
	return v.URL.Path + "?" + query.Encode()
}

func caseAddress(ref ledger.Ref) string {
	query := url.Values{"playbook": {ref.Playbook}, "id": {ref.ID}}
	if ref.Namespace != ledger.Live {
		query.Set("namespace", ref.Namespace)
	}
	return "/case?" + query.Encode()
}
