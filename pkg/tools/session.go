package tools

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"
)

// exitGrace is how long a command has after its input closes, and again after SIGTERM.
const exitGrace = time.Second

// mcpServer keeps the one session that all of a server's tools share.
type mcpServer struct {
	transport  func() mcp.Transport
	calls      *semaphore.Weighted
	connecting *semaphore.Weighted
	session    atomic.Pointer[mcp.ClientSession]
}

func (b *Box) newServer(m MCP, env environment) (*mcpServer, error) {
	client, err := b.webClient(m.HeadersEnv, env)
	if err != nil {
		return nil, err
	}
	transport := func() mcp.Transport {
		if m.URL == "" {
			return &mcp.CommandTransport{Command: command(m.Command, env), TerminateDuration: exitGrace, MaxLineLength: maxWireBytes}
		}
		return &mcp.StreamableClientTransport{
			Endpoint: m.URL, HTTPClient: client, MaxRetries: -1, DisableStandaloneSSE: true,
			// This must trip before the body's own bound, which the SDK would take for a lost connection.
			MaxEventSize: maxWireBytes / 2,
		}
	}
	return &mcpServer{transport: transport, calls: semaphore.NewWeighted(maxConns), connecting: semaphore.NewWeighted(1)}, nil
}

// command discards the program's standard error, which may hold case text.
func command(argv []string, env environment) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...) //nolint:gosec // The playbook names it, and no argument of a call reaches it.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// open returns the session, and whether it was made for this call.
func (s *mcpServer) open(ctx context.Context) (session *mcp.ClientSession, fresh bool, err error) {
	if err := s.connecting.Acquire(ctx, 1); err != nil {
		return nil, false, err
	}
	defer s.connecting.Release(1)
	if session := s.session.Load(); session != nil {
		return session, false, nil
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "gavel", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	session, err = client.Connect(ctx, s.transport(), nil)
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return nil, false, errors.New("the MCP command was not found")
	case err != nil:
		return nil, false, mcpError(err)
	}
	s.session.Store(session)
	return session, true, nil
}

func (s *mcpServer) close() {
	if session := s.session.Swap(nil); session != nil {
		_ = session.Close()
	}
}
