package model

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
)

const anthropicVersion = "2023-06-01"

// target is a valid Config with its address and key.
type target struct {
	Config
	address url.URL
	key     string
}

func newTarget(cfg Config) (target, error) {
	if err := cfg.Validate(); err != nil {
		return target{}, err
	}
	address, err := cfg.base()
	// Keys are pasted with line ends, quotation marks and the header's own prefix.
	key := strings.TrimPrefix(strings.Trim(os.Getenv(cfg.APIKeyEnv), " \t\r\n\"'"), "Bearer ")
	return target{Config: cfg, address: address, key: key}, err
}

// keyFault reports a key that is not worth sending.
func (t target) keyFault() *fault {
	switch {
	case t.APIKeyEnv != "" && t.key == "":
		return standstill(fmt.Sprintf("the variable %s is not set: export the API key in it", t.APIKeyEnv))
	case strings.ContainsFunc(t.key, func(r rune) bool { return r < ' ' || r > '~' }):
		return standstill(fmt.Sprintf("the key in %s holds a line break or a character that is not ASCII: copy it again", t.APIKeyEnv))
	}
	return nil
}

func (t target) at(path string) url.URL {
	address := t.address
	address.Path += path
	return address
}

// atRoot addresses an API that sits beside /v1.
func (t target) atRoot(path string) url.URL {
	address := t.address
	address.Path = strings.TrimSuffix(address.Path, "/v1") + path
	return address
}

func (t target) authorization(provider string) http.Header {
	header := http.Header{}
	if provider == "anthropic" {
		header.Set("Anthropic-Version", anthropicVersion)
	}
	switch {
	case t.key == "":
	case provider == "anthropic":
		header.Set("X-Api-Key", t.key)
	case provider == "azure":
		header.Set("Api-Key", t.key)
	default:
		header.Set("Authorization", "Bearer "+t.key)
	}
	return header
}

// do sends a request. reached says whether the endpoint saw it, even if no response came.
func (t target) do(ctx context.Context, client *http.Client, method string, address url.URL, body []byte, header http.Header) (response *http.Response, reached bool, err error) {
	var written atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { written.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, false, err
	}
	request.Header = header
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "gavel")
	response, err = client.Do(request)
	return response, err == nil || written.Load(), err
}

// quote makes outside text fit for an error. It scrubs first, since clipping could halve a secret.
func (t target) quote(text string, limit int) string {
	password, _ := t.address.User.Password()
	secrets := []string{t.key, url.QueryEscape(t.key), password}
	for name, values := range t.address.Query() {
		if name != "api-version" {
			secrets = append(secrets, values...)
		}
	}
	for _, secret := range secrets {
		// Local servers are given stand-ins such as "x", which occur in any sentence.
		if len(secret) >= 4 {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}
	return clip(text, limit)
}
