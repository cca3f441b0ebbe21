package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// oversized matches by text, since the SDK neither exports nor wraps these errors.
var oversized = regexp.MustCompile(`frame exceeded|SSE event exceeded|` + new(http.MaxBytesError).Error())

// brokenError is a failure of the session, not of one tool.
type brokenError struct{ error }

func (e brokenError) Unwrap() error { return e.error }

func (b *Box) callMCP(ctx context.Context, m MCP, c call) (string, error) {
	key := fmt.Sprintf("%q %q %q %q", m.URL, m.HeadersEnv, m.Command, c.env)
	server, err := kept(b, b.servers, key, func() (*mcpServer, error) { return b.newServer(m, c.env) })
	if err != nil {
		return "", err
	}
	if err := server.calls.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer server.calls.Release(1)

	// A kept session may have died unnoticed, and a tool that only reads is safe to repeat.
	for retried := false; ; retried = true {
		session, fresh, err := server.open(ctx)
		if err != nil {
			return "", err
		}
		text, err := callTool(ctx, session, m, c.args)
		if !errors.As(err, &brokenError{}) {
			return text, err
		}
		// Whoever is first to give the session up closes it.
		if server.session.CompareAndSwap(session, nil) {
			b.busy.Go(func() { _ = session.Close() })
		}
		if fresh || retried || ctx.Err() != nil || errors.Is(err, errTooLarge) {
			return "", err
		}
	}
}

func callTool(ctx context.Context, session *mcp.ClientSession, m MCP, args map[string]any) (string, error) {
	if err := checkReadOnly(ctx, session, m); err != nil {
		return "", err
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: m.Tool, Arguments: args})
	if err != nil {
		return "", mcpError(err)
	}
	text, err := resultText(result)
	switch {
	case result.IsError:
		return "", fmt.Errorf("the tool failed: %s", text)
	case result.NeedsInput():
		return "", errors.New("the tool asks for more input")
	}
	return text, err
}

// checkReadOnly runs for every call, since a server may change its tools.
func checkReadOnly(ctx context.Context, session *mcp.ClientSession, m MCP) error {
	for tool, err := range session.Tools(ctx, nil) {
		switch {
		case err != nil:
			return mcpError(err)
		case tool.Name != m.Tool:
		case m.AssumeReadOnly || tool.Annotations != nil && tool.Annotations.ReadOnlyHint:
			return nil
		default:
			return fmt.Errorf("%s does not declare readOnlyHint: if it only reads, set assume_read_only", m.Tool)
		}
	}
	return fmt.Errorf("the MCP server has no tool %s", m.Tool)
}

func resultText(result *mcp.CallToolResult) (string, error) {
	var parts, links []string
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			parts = append(parts, text.Text)
		} else if file, ok := content.(*mcp.EmbeddedResource); ok && file.Resource != nil && len(file.Resource.Blob) == 0 {
			parts = append(parts, file.Resource.Text)
		} else if link, ok := content.(*mcp.ResourceLink); ok {
			// Its address is left out, since it may be signed.
			links = append(links, "linked, not read: "+cell(strings.TrimSuffix(link.Name+": "+link.Description, ": ")))
		} else {
			return "", errors.New("the result holds something other than text")
		}
	}
	if len(parts) == 0 && result.StructuredContent != nil {
		encoded, err := json.Marshal(result.StructuredContent)
		if err != nil {
			return "", err
		}
		parts = append(parts, string(encoded))
	}
	for i, part := range parts {
		if compact, ok := compactJSON([]byte(part)); ok {
			parts[i] = compact
		}
	}
	return strings.Join(append(parts, links...), "\n"), nil
}

func mcpError(err error) error {
	var (
		network *url.Error
		answer  *jsonrpc.Error
		// The SDK reports its own failures under other codes, and a handler's plain error under 0.
		answerCodes = []int64{0, jsonrpc.CodeInvalidParams, jsonrpc.CodeInternalError}
	)
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case oversized.MatchString(err.Error()):
		return brokenError{errTooLarge}
	case errors.As(err, &network):
		return brokenError{unreachable(network)}
	case errors.As(err, &answer) && slices.Contains(answerCodes, answer.Code):
		return fmt.Errorf("the tool failed: %s", answer.Message)
	}
	return brokenError{fmt.Errorf("the MCP session failed: %w", err)}
}
