package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"
)

func (b *Box) get(ctx context.Context, h HTTP, c call) (string, error) {
	address, err := h.address(c)
	if err != nil {
		return "", err
	}
	client, err := b.webClient(h.HeadersEnv, c.env)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", errors.New("the URL is not valid")
	}
	request.Header.Set("Accept", "application/json, text/*;q=0.9")
	response, err := client.Do(request)
	if err != nil {
		return "", unreachable(err)
	}
	defer func() { _ = response.Body.Close() }()

	switch code := response.StatusCode; {
	case code == http.StatusNotFound:
		return h.readAbsence(response)
	case code/100 == 3:
		return "", fmt.Errorf("the server answered %d, and redirects are not followed", code)
	case code/100 != 2:
		return "", fmt.Errorf("the server answered %d %s", code, http.StatusText(code))
	}
	return readText(response)
}

func (h HTTP) address(c call) (string, error) {
	t, err := parseTemplate(h.URL, h.URLEnv != "")
	if err != nil {
		return "", err
	}
	path, query, err := t.fill(c.args)
	if err != nil {
		return "", err
	}
	base := t.origin
	if h.URLEnv != "" {
		if u, err := url.Parse(c.env[h.URLEnv]); err != nil || !isWebURL(u) || strings.Contains(c.env[h.URLEnv], "#") {
			return "", fmt.Errorf("the variable %s does not hold an http or https URL", h.URLEnv)
		}
		var baseQuery string
		base, baseQuery, _ = strings.Cut(c.env[h.URLEnv], "?")
		query = strings.Trim(baseQuery+"&"+query, "&")
	}
	if path != "" {
		base = strings.TrimRight(base, "/")
	}
	return strings.TrimSuffix(base+path+"?"+query, "?"), nil
}

// readAbsence tells a missing record, which is evidence, from a wrong path, which says nothing.
func (h HTTP) readAbsence(response *http.Response) (string, error) {
	if body, err := readText(response); err == nil && strings.TrimSpace(h.NotFound) != "" && strings.Contains(body, h.NotFound) {
		return "not found", nil
	}
	return "", errors.New("the server answered 404, which a wrong path gives too: set not_found to the words that mean a missing record")
}

func readText(response *http.Response) (string, error) {
	body, err := io.ReadAll(response.Body)
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return "", errTooLarge
	case err != nil:
		return "", errors.New("the answer was cut off")
	case len(body) == 0 || strings.HasPrefix(kind, "text/"):
		return string(body), nil
	case kind != "application/json" && !strings.HasSuffix(kind, "+json"):
		return "", errors.New("the answer is neither text nor JSON")
	}
	text, ok := compactJSON(body)
	if !ok {
		return "", errors.New("the answer is not valid JSON")
	}
	return text, nil
}

// webClient sends the headers with every request, bounds every body and follows no redirect.
func (b *Box) webClient(headersEnv map[string]string, env environment) (*http.Client, error) {
	headers := http.Header{}
	for header, variable := range headersEnv {
		if !httpguts.ValidHeaderFieldValue(env[variable]) {
			return nil, fmt.Errorf("the variable %s does not hold a header's value", variable)
		}
		headers.Set(header, env[variable])
	}
	return &http.Client{
		Transport:     webTransport{b.web, headers},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

type webTransport struct {
	next    http.RoundTripper
	headers http.Header
}

func (t webTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, t.headers)
	response, err := t.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxWireBytes)
	}
	return response, err
}
