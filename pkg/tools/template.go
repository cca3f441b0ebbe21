package tools

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

var (
	placeholder = regexp.MustCompile(`\{[A-Za-z_]\w*\}`)
	urlParts    = regexp.MustCompile(`(?s)^([^/?]*//[^/?]*)?([^?]*)\??(.*)$`)
)

// template is a URL whose path and query values hold placeholders.
type template struct{ origin, path, query string }

// parseTemplate reads a whole URL or, when it has a base, one that starts at the path.
func parseTemplate(text string, hasBase bool) (template, error) {
	parts := urlParts.FindStringSubmatch(text)
	t := template{origin: parts[1], path: parts[2], query: parts[3]}
	sample := placeholder.ReplaceAllString(text, "x")
	parsed, err := url.Parse(sample)
	_, badEscape := url.PathUnescape(sample)
	switch {
	case strings.ContainsAny(t.origin, "{}"):
		return t, errors.New("a placeholder may stand only in the path or the query, never in the scheme or host")
	case strings.ContainsAny(sample, "{}"):
		return t, errors.New("a brace must belong to a placeholder such as {order_id}; write a literal one as %7B or %7D")
	case err != nil || badEscape != nil || strings.Contains(text, "#") || strings.ContainsFunc(text, unicode.IsSpace):
		return t, errors.New("it must be a valid URL, with no space and no #")
	case hasBase && (t.origin != "" || t.path != "" && t.path[0] != '/'):
		return t, errors.New("with url_env it must start at the path, as in /orders/{order_id}")
	case !hasBase && !isWebURL(parsed):
		return t, errors.New("it must start with http:// or https:// and a host")
	case parsed.User != nil:
		return t, errors.New("a playbook never holds a password: use headers_env")
	}
	for pair := range strings.SplitSeq(t.query, "&") {
		if key, _, _ := strings.Cut(pair, "="); placeholder.MatchString(key) {
			return t, errors.New("in the query a placeholder must follow a name, as in ?id={order_id}")
		}
	}
	return t, nil
}

func isWebURL(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

func (t template) names() []string {
	names := placeholder.FindAllString(t.path+"?"+t.query, -1)
	for i, name := range names {
		names[i] = strings.Trim(name, "{}")
	}
	return names
}

// fill returns the escaped path and query.
func (t template) fill(values map[string]any) (path, query string, err error) {
	valueOf := func(match string) string { return fmt.Sprint(values[strings.Trim(match, "{}")]) }
	for _, match := range placeholder.FindAllString(t.path, -1) {
		// Escaping a slash is not enough: many servers and proxies decode %2F before they route.
		if value := valueOf(match); strings.Trim(value, ".") == "" || strings.ContainsAny(value, `/\`) {
			return "", "", fmt.Errorf("%s is part of a path, so it cannot be empty, be only dots or hold a slash", match)
		}
	}
	escape := func(match string) string { return strings.ReplaceAll(url.QueryEscape(valueOf(match)), "+", "%20") }
	return placeholder.ReplaceAllStringFunc(t.path, escape), placeholder.ReplaceAllStringFunc(t.query, escape), nil
}
