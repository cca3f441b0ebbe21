package auth_test

import (
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/gavel/gavel/internal/cases/auth"
)

const secret, other = "0123456789abcdef01234567", "fedcba9876543210:fedcba9"

func TestParseRefusesBadEntriesWithoutQuotingThem(t *testing.T) {
	for text, want := range map[string]string{ //nolint:gosec // made-up secrets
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

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestLimitsApplyToTheirOwnRight(t *testing.T) {
	door := auth.NewDoor(must(auth.Parse("ana: reviewer  playbook=a playbook=b team=New%20York + viewer playbook=c :"+secret)), nil)
	ana := must(door.Token(secret))
	for question, want := range map[struct {
		right          auth.Right
		playbook, team string
	}]bool{
		{auth.Reviewer, "b", "New York"}: true, {auth.Submitter, "a", "New York"}: true, {auth.Viewer, "c", ""}: true,
		{auth.Admin, "a", "New York"}: false, {auth.Reader, "a", ""}: false, {auth.Reader, "d", "New York"}: false, {auth.Submitter, "c", "New York"}: false,
	} {
		if got := ana.May(question.right, question.playbook, question.team); got != want {
			t.Errorf("%v: got %t", question, got)
		}
	}
}

func TestSessionsEndWithTheirTimeOrTheirToken(t *testing.T) {
	door := auth.NewDoor(must(auth.Parse("\uFEFF# people\r\n审核员:reviewer:"+secret+"\r\n shop : submitter : "+other)), nil)
	if caller := must(door.Token(other)); caller.Name != "shop" || caller.Rights() != "submitter" {
		t.Errorf("got %+v", caller)
	}
	now := time.Now()
	id, record := must(door.Token(secret)).NewSession(now.Add(time.Hour))
	if caller := must(door.Resume(id, record, now)); caller.Name != "审核员" || caller.Rights() != "reviewer" {
		t.Errorf("got %+v", caller)
	}
	_, late := door.Resume(id, record, now.Add(2*time.Hour))
	_, moved := door.Resume("another", record, now)
	_, ended := door.Resume(id, []byte("{}"), now)
	must(0, door.SetTokens("审核员:reviewer:"+other))
	_, rotated := door.Resume(id, record, now)
	if late == nil || moved == nil || ended == nil || rotated == nil {
		t.Errorf("late: %v, under another id: %v, ended: %v, rotated: %v", late, moved, ended, rotated)
	}
}

func TestAStoredSessionOfFormat1Resumes(t *testing.T) {
	const record = `{"format":1,"until":"2026-03-04T12:00:00Z","issuer":"https://login.example","identity":"42","groups":["desk"]}`
	for issuer, resumes := range map[string]bool{"https://login.example": true, "https://other.example": false} {
		door := auth.NewDoor(auth.Tokens{}, must(auth.NewProvider(auth.Client{Issuer: issuer, ID: "gavel", IdentityClaim: "sub", GroupsClaim: "groups"}, zerolog.Nop())))
		must(0, door.SetGroups("group desk: viewer\nperson 42: ana"))
		if caller, _ := door.Resume("id", []byte(record), time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC)); (caller.Name == "ana") != resumes {
			t.Errorf("at %s the session is of %q", issuer, caller.Name)
		}
	}
}

func TestAGroupsFileIsRefusedWithItsLine(t *testing.T) {
	for line, want := range map[string]string{
		"desk: reviewer":                  `write "group GROUP: RIGHT"`,
		"group desk reviewer":             `write "group GROUP: RIGHT"`,
		"group desk: reviewer team":       "team=NAME",
		"group desk: reviewer team=a,b":   "one name in each",
		`group "desk": reviewer`:          "without quotes",
		"withdrawn 42 # left in March":    "a line of its own",
		"person 7: ":                      "a name is needed",
		"person Ana@Example.com: another": "an earlier line",
	} {
		err := auth.NewDoor(auth.Tokens{}, nil).SetGroups("\uFEFFperson ana@example.com: ana\r\n\r" + line)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "line 3: ") {
			t.Errorf("%s gave %v, want %s", line, err, want)
		}
	}
}
