package model

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
)

// funcHost can never be dialled: the name is reserved.
const funcHost = "func.invalid"

// Prompt is one question to a [Func].
type Prompt struct {
	// Role is the asker, such as blue or judge.
	Role         string
	System, User string
	// Schema is the JSON Schema that the reply must fit.
	Schema    json.RawMessage
	MaxTokens int
}

// Func is a model written in Go. It is called from many goroutines, and returns its reply as JSON text.
// The reply is checked, and asked for again, as any model's is. An error is taken for an outage.
type Func func(context.Context, Prompt) (string, error)

// FuncConfig returns config with its requests going to the client's [Options.Func].
func FuncConfig(config Config) Config {
	config.URL, config.Provider, config.Output, config.APIKeyEnv = "http://"+funcHost, "generic", outputSchema, ""
	return config
}

// funcTransport serves a Func as an endpoint, so that it gets every endpoint's retries, checks and metering.
type funcTransport struct {
	answer Func
	others http.RoundTripper
}

func (t funcTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Host != funcHost {
		return t.others.RoundTrip(request)
	}
	defer func() { _ = request.Body.Close() }() // It is in memory.
	var asked struct {
		Messages  []struct{ Role, Content string }
		MaxTokens int `json:"max_tokens"`
		Format    struct {
			Named struct{ Schema json.RawMessage } `json:"json_schema"`
		} `json:"response_format"`
	}
	if err := json.NewDecoder(request.Body).Decode(&asked); err != nil {
		return respond(http.StatusBadRequest, fields{"error": fields{"message": "a Go function reads only text"}})
	}
	prompt := Prompt{Role: request.Header.Get("X-Gavel-Role"), Schema: asked.Format.Named.Schema, MaxTokens: asked.MaxTokens}
	for _, message := range asked.Messages {
		if message.Role == "system" {
			prompt.System = message.Content
		} else {
			prompt.User = message.Content
		}
	}
	reply, err := t.answer(request.Context(), prompt)
	switch {
	case request.Context().Err() != nil:
		return nil, request.Context().Err()
	case err != nil:
		return respond(http.StatusServiceUnavailable, fields{"error": fields{"message": err.Error()}})
	}
	return respond(http.StatusOK, fields{"choices": []fields{{"message": fields{"content": reply}, "finish_reason": "stop"}}})
}

func respond(status int, body fields) (*http.Response, error) {
	data, err := json.Marshal(body)
	return &http.Response{
		StatusCode: status, Status: http.StatusText(status), Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(data)),
	}, err
}
