package tools

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// runCommand is the test binary acting as an MCP command.
func runCommand(mode string) {
	switch mode {
	case "mcp-serve":
		_ = shopServer().Run(context.Background(), &mcp.StdioTransport{})
	case "mcp-hang":
		time.Sleep(10 * patience)
	}
}

func shopServer() *mcp.Server {
	type input struct {
		Size int `json:"size,omitempty"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1"}, &mcp.ServerOptions{PageSize: 5})
	add := func(name string, readOnly bool, answer func(context.Context, input) (string, error)) {
		tool := &mcp.Tool{Name: name}
		if readOnly {
			tool.Annotations = &mcp.ToolAnnotations{ReadOnlyHint: true}
		}
		mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
			text, err := answer(ctx, in)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, err
		})
	}
	raw := func(name string, answer func(json.RawMessage) (*mcp.CallToolResult, error)) {
		tool := &mcp.Tool{Name: name, InputSchema: values{"type": "object"}, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
		server.AddTool(tool, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return answer(r.Params.Arguments)
		})
	}
	var refunds atomic.Int32
	instance := rand.Text()
	add("refund", false, func(context.Context, input) (string, error) { return fmt.Sprint(refunds.Add(1)), nil })
	add("instance", true, func(context.Context, input) (string, error) { return instance, nil })
	add("pid", true, func(context.Context, input) (string, error) { return strconv.Itoa(os.Getpid()), nil })
	add("fill", true, func(_ context.Context, in input) (string, error) { return strings.Repeat("a", in.Size), nil })
	add("fail", true, func(context.Context, input) (string, error) {
		return "", errors.New("key " + token + " refused\nat https://a.test/?k=v " + strings.Repeat("a", 500))
	})
	add("slow", true, func(ctx context.Context, _ input) (string, error) {
		select {
		case <-ctx.Done():
		case <-time.After(10 * brief):
		}
		return "late", nil
	})
	add("env", true, func(context.Context, input) (string, error) {
		return strings.Join(slices.Sorted(slices.Values(os.Environ())), "\n"), nil
	})
	raw("echo", func(args json.RawMessage) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{StructuredContent: args}, nil
	})
	raw("picture", func(json.RawMessage) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.ImageContent{MIMEType: "image/png", Data: []byte{1}}}}, nil
	})
	raw("linked", func(json.RawMessage) (*mcp.CallToolResult, error) {
		link := &mcp.ResourceLink{URI: "https://files.example/a?signature=1", Name: "invoice.pdf", Description: "The invoice"}
		return &mcp.CallToolResult{Content: []mcp.Content{link, &mcp.TextContent{Text: "paid"}}}, nil
	})
	raw("long", func(json.RawMessage) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{StructuredContent: json.RawMessage(`{"ids":[9007199254740993]}`)}, nil
	})
	raw("reject", func(json.RawMessage) (*mcp.CallToolResult, error) { return nil, errors.New("no such order") })
	return server
}

func toolOf(server MCP, name string, args ...string) Spec {
	server.Tool = name
	return Spec{Args: declare(args...), MCP: &server, Timeout: patience}
}

func commandServer(t *testing.T, mode string) MCP {
	self, err := os.Executable()
	must(t, err)
	return MCP{Command: []string{self, mode}, Env: []string{variable(t, token)}}
}

// webServer also returns a function that restarts it, losing its sessions.
func webServer(t *testing.T, options mcp.StreamableHTTPOptions) (MCP, func()) {
	var current atomic.Pointer[mcp.StreamableHTTPHandler]
	restart := func() {
		server := shopServer()
		current.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &options))
	}
	restart()
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		current.Load().ServeHTTP(w, r)
	})
	return MCP{URL: url, HeadersEnv: map[string]string{"Authorization": variable(t, "Bearer "+token)}}, restart
}

func ask(t *testing.T, box *Box, server MCP, name string) string {
	t.Helper()
	text, err := box.Call(t.Context(), toolOf(server, name), nil)
	must(t, err)
	return text
}

func processOf(t *testing.T, box *Box, server MCP) *os.Process {
	pid, err := strconv.Atoi(ask(t, box, server, "pid"))
	must(t, err)
	process, err := os.FindProcess(pid)
	must(t, err)
	return process
}

// testMCP is what every transport must do.
func testMCP(t *testing.T, box *Box, server MCP, restart func()) {
	t.Run("concurrent calls get their own answers", func(t *testing.T) {
		var calls sync.WaitGroup
		for size := range 2 * maxConns {
			calls.Go(func() {
				wantText(t, box, toolOf(server, "fill", "size:number"), values{"size": size + 1}, strings.Repeat("a", size+1))
			})
		}
		calls.Wait()
	})
	instance := ask(t, box, server, "instance")
	t.Run("arguments keep their types and stay values", func(t *testing.T) {
		wantText(t, box, toolOf(server, "echo", "id", "price:money", "rush:bool"),
			values{"id": "\"},\n\"name\":\"refund\" $(x)", "price": "$1,299.50", "rush": "yes"},
			`{"id":"\"},\n\"name\":\"refund\" $(x)","price":1299.5,"rush":true}`)
	})
	t.Run("a tool that may write runs only on the playbook's word", func(t *testing.T) {
		refund := toolOf(server, "refund")
		wantError(t, box, refund, nil, "does not declare readOnlyHint")
		refund.MCP.AssumeReadOnly = true
		wantText(t, box, refund, nil, "1")
	})
	t.Run("a tool's failure is an error and keeps the session", func(t *testing.T) {
		wantError(t, box, toolOf(server, "fail"), nil, "the tool failed: key [secret] refused at [URL] aaa")
		wantError(t, box, toolOf(server, "reject"), nil, "the tool failed: no such order")
		wantError(t, box, toolOf(server, "absent"), nil, "has no tool absent")
		wantText(t, box, toolOf(server, "linked"), nil, "paid\nlinked, not read: invoice.pdf: The invoice")
		wantText(t, box, toolOf(server, "long"), nil, `{"ids":[9007199254740993]}`)
		wantError(t, box, toolOf(server, "picture"), nil, "other than text")
		wantError(t, box, toolOf(server, "fill", "size"), values{"size": "big"}, "the tool failed")
		wantText(t, box, toolOf(server, "instance"), nil, instance)
	})
	t.Run("a dead session is made again", func(t *testing.T) {
		restart()
		if ask(t, box, server, "instance") == instance {
			t.Error("the server did not restart")
		}
	})
	t.Run("slow and huge answers spoil only their own call", func(t *testing.T) {
		wantError(t, box, hurried(toolOf(server, "slow")), nil, "no answer within 300ms")
		fill := toolOf(server, "fill", "size:number")
		wantError(t, box, fill, values{"size": 8193}, "over the limit of 8192 bytes")
		wantError(t, box, fill, values{"size": maxWireBytes}, "over the limit of 8192 bytes")
		wantText(t, box, fill, values{"size": 2}, "aa")
	})
}

func TestMCPOverHTTP(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]mcp.StreamableHTTPOptions{"sessions and events": {}, "stateless JSON": {Stateless: true, JSONResponse: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, restart := webServer(t, options)
			box := newBox(t)
			testMCP(t, box, server, restart)
			server.HeadersEnv = nil
			wantError(t, box, toolOf(server, "instance"), nil, "Unauthorized")
		})
	}
}

func TestMCPOverStdio(t *testing.T) {
	t.Parallel()
	server, box := commandServer(t, "mcp-serve"), newBox(t)
	testMCP(t, box, server, func() { must(t, processOf(t, box, server).Kill()) })

	process := processOf(t, box, server)
	box.Close()
	if process.Signal(syscall.Signal(0)) == nil {
		t.Error("the command outlived the Box")
	}
}

func TestACommandGetsOnlyItsOwnVariables(t *testing.T) {
	t.Parallel()
	variable(t, "not listed")
	server := commandServer(t, "mcp-serve")
	wantText(t, newBox(t), toolOf(server, "env"), nil, server.Env[0]+"=[secret]\nHOME="+os.Getenv("HOME")+"\nPATH="+os.Getenv("PATH"))
}

func TestAnMCPServerThatIsDownIsAnError(t *testing.T) {
	t.Parallel()
	box := newBox(t)
	wantError(t, box, toolOf(MCP{URL: "http://" + refusingAddress(t) + "/?key=" + token}, "t"), nil, "refused the connection")
	wantError(t, box, hurried(toolOf(MCP{URL: "http://" + silentAddress(t)}, "t")), nil, "no answer within")
	wantError(t, box, toolOf(MCP{Command: []string{t.TempDir() + "/absent"}}, "t"), nil, "command was not found")
	wantError(t, box, toolOf(commandServer(t, "mcp-exit"), "t"), nil, "the MCP session failed")
	wantError(t, box, hurried(toolOf(commandServer(t, "mcp-hang"), "t")), nil, "no answer within")
}
