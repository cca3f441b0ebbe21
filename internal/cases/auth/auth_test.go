package auth_test

import (
	"strings"
	"testing"
	"time"

	"github.com/gavel/gavel/internal/cases/auth"
)

const secret, other = "0123456789abcdef01234567", "fedcba9876543210:fedcba9"

func TestParseRefusesBadEntriesWithoutQuotingThem(t *testing.T) {
	for text, want := range map[string]string{ //nolint:gosec // made-up secrets
		"# only a comment\n":                       "no token",
		secret:                                     "NAME:RIGHT:SECRET",
		"ana:" + secret + ":admin":                 "its right must be",
		"ana:reader:" + secret:                     "its right must be",
		"ana:viewer +:" + secret:                   "its right must be",
		"ana:viewer teams=desk:" + secret:          "playbook=NAME or team=NAME",
		"ana:viewer team=:" + secret:               "playbook=NAME or team=NAME",
		"ana:viewer playbook=*:" + secret:          "playbook=NAME or team=NAME",
		"ana:viewer team=50%:" + secret:            "must start an escape",
		"ana:admin:short":                          "24 or more",
		":admin:" + secret:                         "a name is needed",
		"a:admin:" + secret + ",b:admin:" + secret: "token 2: an earlier token has the same secret",
	} {
		if _, err := auth.Parse(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestSessionsEndWithTheirTimeOrTheirToken(t *testing.T) {
	tokens, err := auth.Parse("\uFEFF# people\r\n审核员:reviewer:" + secret + "\r\n shop : submitter : " + other)
	if err != nil {
		t.Fatal(err)
	}
	if caller, _ := tokens.Identify(other); caller.Name != "shop" || caller.Rights() != "submitter" {
		t.Errorf("got %+v", caller)
	}
	now := time.Now()
	if _, ok := tokens.Session(secret+"x", now); ok {
		t.Error("a wrong secret got a session")
	}
	session, _ := tokens.Session(secret, now.Add(time.Hour))
	if caller, _ := tokens.Resume(session, now); caller.Name != "审核员" || caller.Rights() != "reviewer" {
		t.Errorf("got %+v", caller)
	}
	rotated, _ := auth.Parse("审核员:reviewer:" + other)
	_, late := tokens.Resume(session, now.Add(2*time.Hour))
	_, extended := tokens.Resume("9"+session, now)
	_, revoked := rotated.Resume(session, now)
	if late || extended || revoked {
		t.Errorf("accepted: late %t, extended %t, revoked %t", late, extended, revoked)
	}
}
