// Package sim is a scripted OpenAI-compatible endpoint, for tests and load.
// Its answers are valid and mean nothing.
package sim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gavel/gavel/internal/text/words"
)

const maxRequestBytes = 16 << 20

// Message is one of a request's messages.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
	// Picture is the address of the image that the message shows, if it does.
	Picture string `json:"-"`
}

// UnmarshalJSON takes the content as text, or as a list of parts.
func (m *Message) UnmarshalJSON(data []byte) error {
	var wire struct {
		Role    string
		Content json.RawMessage
	}
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	if m.Role = wire.Role; !bytes.HasPrefix(wire.Content, []byte("[")) {
		return json.Unmarshal(wire.Content, &m.Content)
	}
	var parts []struct {
		Text  string
		Image struct{ URL string } `json:"image_url"`
	}
	err := json.Unmarshal(wire.Content, &parts)
	for _, part := range parts {
		m.Content, m.Picture = m.Content+part.Text, cmp.Or(m.Picture, part.Image.URL)
	}
	return err
}

// Call is one completion request.
type Call struct {
	// Role and Step are the X-Gavel headers, except that a check of a verdict has a Role of its own.
	Role, Step string
	Model      string
	// Prompt is every message, joined.
	Prompt   string
	Messages []Message
	Schema   *jsonschema.Schema
	// Answer is the default reply. A script may change it.
	Answer map[string]any
	// Text, if a script sets it, is sent in place of Answer.
	Text *string
	// Status, if a script sets it, is sent with Text as the whole body.
	Status int
	// PromptTokens is what the reply's usage reports.
	PromptTokens int
	// Gone is closed when the caller hangs up. A script that waits should watch it.
	Gone <-chan struct{}
}

// Asks reports whether the reply's schema has a field, which tells one step of a role from another.
func (c *Call) Asks(field string) bool { return c.Schema.Properties[field] != nil }

// Item returns a valid entry for one of the reply's lists of objects, for a script to build on.
func (c *Call) Item(list string) map[string]any {
	item, _ := fill(c, "", c.Schema.Properties[list].Items).(map[string]any)
	return item
}

// Server answers under /v1.
type Server struct {
	Delay time.Duration
	// Script, if set, sees every call as it arrives, from many goroutines.
	Script func(*Call)
}

type completionRequest struct {
	Model          string    `json:"model"`
	Messages       []Message `json:"messages"`
	ResponseFormat struct {
		JSONSchema struct {
			Schema *jsonschema.Schema `json:"schema"`
		} `json:"json_schema"`
	} `json:"response_format"`
}

func (s Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.Method + " " + r.URL.Path {
	case "GET /v1/models":
		reply(w, http.StatusOK, map[string]any{"object": "list", "data": []any{
			map[string]any{"id": "sim", "object": "model", "owned_by": "gavel-sim"},
		}})
	case "POST /v1/chat/completions":
		s.complete(w, r)
	default:
		refuse(w, http.StatusNotFound, "the simulator serves /v1/chat/completions and /v1/models")
	}
}

func (s Server) complete(w http.ResponseWriter, r *http.Request) {
	var request completionRequest
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes)).Decode(&request); err != nil {
		refuse(w, http.StatusBadRequest, "unreadable request: "+err.Error())
		return
	}
	var prompt strings.Builder
	for _, message := range request.Messages {
		prompt.WriteString(message.Content + "\n")
	}
	call := &Call{
		Role: r.Header.Get("X-Gavel-Role"), Step: r.Header.Get("X-Gavel-Step"), Model: request.Model,
		Messages: request.Messages, Prompt: prompt.String(), PromptTokens: words.Tokens(prompt.String()),
		Schema: cmp.Or(request.ResponseFormat.JSONSchema.Schema, object("note")),
		Gone:   r.Context().Done(),
	}
	call.Answer = answer(call)
	earlier := answersIn(r.Host, call)
	if check := checkOf(call); check != "" {
		call.Role = check
		earlier.agree(call)
	}
	if s.Script != nil {
		s.Script(call)
	}
	earlier.remember(call)
	select {
	case <-time.After(s.Delay):
	case <-r.Context().Done():
		return
	}

	if call.Text == nil {
		encoded, _ := json.Marshal(call.Answer) // Scripts put only JSON values in it.
		call.Text = new(string(encoded))
	}
	if call.Status != 0 {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(call.Status)
		_, _ = io.WriteString(w, *call.Text) // The caller has gone.
		return
	}
	output := words.Tokens(*call.Text)
	reply(w, http.StatusOK, map[string]any{
		"id": "sim", "object": "chat.completion", "model": request.Model,
		"choices": []any{map[string]any{
			"index": 0, "finish_reason": "stop", "message": map[string]any{"role": "assistant", "content": *call.Text},
		}},
		"usage": map[string]int{"prompt_tokens": call.PromptTokens, "completion_tokens": output, "total_tokens": call.PromptTokens + output},
	})
}

func object(field string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{field: {Type: "string"}}}
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, map[string]any{"error": map[string]string{"message": message, "type": "invalid_request_error"}})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The caller has gone.
}
