package model

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestAPictureIsSentAsEachAPITakesIt(t *testing.T) {
	t.Parallel()
	for provider, want := range map[string]string{
		"openai":    `"content":[{"image_url":{"url":"data:image/jpeg;base64,/9j/"},"type":"image_url"},{"type":"text","text":"The policy."}`,
		"llamacpp":  `"content":[{"image_url":{"url":"data:image/jpeg;base64,/9j/"},"type":"image_url"},{"type":"text","text":"The policy."}`,
		"anthropic": `"content":[{"source":{"data":"/9j/","media_type":"image/jpeg","type":"base64"},"type":"image"},{"type":"text","text":"The policy."`,
		"ollama":    `{"content":"The policy.\n\nThe case.\n\nRule now.","images":["/9j/"],"role":"user"}`,
	} {
		m := newMock(t, says(ruling))
		if provider == "ollama" {
			m.page("/api/ps", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"models":[]}`) })
			m.page("/v1/models", func(w http.ResponseWriter, _ *http.Request) {
				_, _ = io.WriteString(w, `{"data":[{"id":"m","owned_by":"library"}]}`)
			})
		}
		request := question(Config{Provider: provider, URL: m.URL, Model: "m", Vision: true})
		request.Picture = []byte{0xff, 0xd8, 0xff}
		mustAsk(t, quickClient(), request)
		if sent := m.seen()[0].body; !strings.Contains(sent, want) {
			t.Errorf("%s was sent %s", provider, sent)
		}
	}
}
