//go:build unix

// Package postgres starts a PostgreSQL server of one's own, on loopback, from the programs that scripts/need-postgres.sh finds.
package postgres

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"syscall"
	"testing"
)

// ErrMissing means that PostgreSQL's programs are not installed.
var ErrMissing = errors.New("PostgreSQL is missing: put the directory that scripts/need-postgres.sh prints on PATH")

// Server has one user, gavel, who may do anything.
type Server struct {
	// Address is its HOST:PORT, and Dir holds its files.
	Address, Dir string

	bin, password, settings string
	owner                   *syscall.Credential
}

// Programs returns the directory of the server's programs.
func Programs() (string, error) {
	onPath, _ := exec.LookPath("postgres")
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	for _, program := range append([]string{onPath}, debian...) {
		if program != "" {
			return filepath.Dir(program), nil
		}
	}
	return "", ErrMissing
}

// New makes a server and starts it. settings are further arguments of the postgres program.
func New(password, settings string) (_ *Server, err error) {
	s := &Server{password: password, settings: settings}
	if s.bin, err = Programs(); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s.Address = listener.Addr().String()
	if s.Dir, err = os.MkdirTemp("", "gavel-postgres"); errors.Join(err, listener.Close()) != nil {
		return nil, err
	}
	s.owner, err = Disown(s.Dir)
	err = errors.Join(err, os.WriteFile(filepath.Join(s.Dir, "password"), []byte(password), 0o644)) //nolint:gosec // The server's user reads it.
	if err == nil {
		err = s.run("initdb", "-U", "gavel", "-A", "password", "--pwfile=password", "-E", "UTF8", "--no-locale", "--no-sync")
	}
	if err == nil {
		err = s.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.Dir))
	}
	return s, nil
}

// ForTest returns a server that ends with the test. With no PostgreSQL it skips the test, unless GAVEL_TEST_POSTGRES is "required".
func ForTest(t testing.TB, password, settings string) *Server {
	t.Helper()
	s, err := New(password, "-F -c shared_buffers=16MB "+settings)
	if errors.Is(err, ErrMissing) && os.Getenv("GAVEL_TEST_POSTGRES") != "required" {
		fmt.Fprintln(os.Stderr, "NOT TESTED:", err)
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Remove)
	return s
}

// Disown gives a directory to a user who can run the server, which refuses to run as root. It returns nil unless this is root.
func Disown(dir string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	var id uint32
	if err == nil {
		_, err = fmt.Sscan(nobody.Uid, &id)
	}
	if err != nil {
		return nil, err
	}
	return &syscall.Credential{Uid: id, Gid: id}, os.Chown(dir, int(id), int(id))
}

func (s *Server) run(program string, args ...string) error {
	cmd := exec.Command(filepath.Join(s.bin, program), append([]string{"-D", "data"}, args...)...) //nolint:gosec // Our own server.
	cmd.Dir, cmd.SysProcAttr = s.Dir, &syscall.SysProcAttr{Credential: s.owner}
	if output, err := cmd.CombinedOutput(); err != nil {
		log, _ := os.ReadFile(filepath.Join(s.Dir, "log"))
		return fmt.Errorf("%s: %w\n%s%s", program, err, output, log)
	}
	return nil
}

// Start starts the server again after Crash.
func (s *Server) Start() error {
	_, port, _ := net.SplitHostPort(s.Address)
	return s.run("pg_ctl", "start", "-w", "-l", "log", "-o", "-h 127.0.0.1 -p "+port+" -k '' "+s.settings)
}

// Crash stops the server with no checkpoint.
func (s *Server) Crash() error { return s.run("pg_ctl", "stop", "-w", "-m", "immediate") }

// Remove stops the server, if it runs, and deletes its files.
func (s *Server) Remove() {
	_ = s.Crash()
	_ = os.RemoveAll(s.Dir)
}

// URL names one of its databases. It starts with postgres and template1.
func (s *Server) URL(database string) string {
	return "postgres://gavel:" + s.password + "@" + s.Address + "/" + database + "?sslmode=disable"
}
