package tools

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"unicode"
)

const (
	maxErrorRunes = 200
	// Blanking shorter values would damage ordinary words and numbers.
	shortestSecretInResult = 8
	shortestSecretInError  = 4
)

var (
	anyURL         = regexp.MustCompile(`\w+://\S+|\?\S+=\S*`)
	credentialName = regexp.MustCompile(`(?i)key|token|secret|pass|auth`)
)

// environment holds the variables of one tool. Any of them may be a secret.
type environment map[string]string

func readEnv(spec Spec) (environment, error) {
	env := environment{}
	for _, name := range spec.Env() {
		if env[name] = strings.TrimSpace(os.Getenv(name)); env[name] == "" {
			return nil, fmt.Errorf("the variable %s is not set", name)
		}
	}
	return env, nil
}

// blank removes the values that a server has echoed. One shorter than shortest goes only if it is
// a credential, and then only where it stands as a word.
func (env environment) blank(text string, shortest int) string {
	var secrets, credentials []string
	for name, value := range env {
		// The last word is the token of "Bearer TOKEN".
		token := value[strings.LastIndexByte(value, ' ')+1:]
		secrets = append(secrets, value, token, url.QueryEscape(token))
		if strings.HasPrefix(value, "Bearer ") || credentialName.MatchString(name) {
			credentials = append(credentials, token)
		}
		if u, err := url.Parse(value); err == nil && u.Host != "" {
			password, _ := u.User.Password()
			secrets, credentials = append(secrets, password, u.RawQuery), append(credentials, password)
			for key, values := range u.Query() {
				if secrets = append(secrets, values...); credentialName.MatchString(key) {
					credentials = append(credentials, values...)
				}
			}
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if len(secret) >= shortest {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}
	for _, credential := range credentials {
		if credential != "" && len(credential) < shortest && isText(credential) {
			word := regexp.MustCompile(`\w*` + regexp.QuoteMeta(credential) + `\w*`)
			text = word.ReplaceAllStringFunc(text, func(found string) string {
				if found == credential {
					return "[secret]"
				}
				return found
			})
		}
	}
	return text
}

// presentable makes an error fit for a record and a prompt. It wraps nothing,
// since the original may hold what was removed.
func presentable(err error, env environment) error {
	text := env.blank(anyURL.ReplaceAllString(err.Error(), "[URL]"), shortestSecretInError)
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " "))
	if len(runes) > maxErrorRunes {
		runes = append(runes[:maxErrorRunes], '…')
	}
	return errors.New(string(runes))
}

// unreachable names the kind of a network failure, whose own text holds addresses and user names.
func unreachable(err error) error {
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return errors.New("the server refused the connection")
	case errors.As(err, new(*net.DNSError)):
		return errors.New("the server's name did not resolve")
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return errors.New("the server's certificate is not trusted")
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("the connection timed out")
	}
	return errors.New("the connection to the server failed")
}
