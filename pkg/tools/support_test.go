package tools

import (
	"crypto/rand"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gavel/gavel/pkg/gate"
)

const (
	// patience is the time limit of a call that should succeed, on a loaded machine too.
	patience = time.Minute
	brief    = 300 * time.Millisecond
	token    = "s3cret-t0ken"
)

type values = map[string]any

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && strings.HasPrefix(os.Args[1], "mcp-") {
		runCommand(os.Args[1])
		return
	}
	m.Run()
}

func newBox(t *testing.T) *Box {
	box := NewBox()
	t.Cleanup(box.Close)
	return box
}

// declare reads "id" as a string argument, and "price:money" as one of another type.
func declare(names ...string) map[string]Arg {
	args := map[string]Arg{}
	for _, name := range names {
		name, kind, typed := strings.Cut(name, ":")
		if !typed {
			kind = "string"
		}
		args[name] = Arg{Field: gate.Field{Type: kind}}
	}
	return args
}

// variable sets one with a name of its own, which t.Setenv cannot do in a parallel test.
func variable(t *testing.T, value string) string {
	name := "GAVEL_TEST_" + rand.Text()
	must(t, os.Setenv(name, value))
	t.Cleanup(func() { must(t, os.Unsetenv(name)) })
	return name
}

// refusingAddress is a port that this test holds and nothing listens on.
func refusingAddress(t *testing.T) string {
	conn, err := net.Dial("tcp", silentAddress(t))
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn.LocalAddr().String()
}

// silentAddress takes connections and never answers.
func silentAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func hurried(spec Spec) Spec {
	spec.Timeout = brief
	return spec
}

func wantText(t *testing.T, box *Box, spec Spec, args values, want string) {
	t.Helper()
	if got, err := box.Call(t.Context(), spec, args); err != nil || got != want {
		t.Errorf("with %.80q got %q, %v; want %q", args, got, err, want)
	}
}

// wantError also holds every error to what a record may store.
func wantError(t *testing.T, box *Box, spec Spec, args values, want string) {
	t.Helper()
	got, err := box.Call(t.Context(), spec, args)
	if err == nil || got != "" || !strings.Contains(err.Error(), want) {
		t.Errorf("with %.80q got %.200q, %v; want an error with %q", args, got, err, want)
		return
	}
	for _, banned := range []string{token, "127.0.0.1", "://", "\n", os.TempDir()} {
		if strings.Contains(err.Error(), banned) {
			t.Errorf("the error %q holds %q", err, banned)
		}
	}
	if length := len([]rune(err.Error())); length > maxErrorRunes+1 {
		t.Errorf("the error has %d characters", length)
	}
}
