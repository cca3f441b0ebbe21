package webhook

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

// MaxFileBytes bounds the file of receivers.
const MaxFileBytes = 256 << 10

const (
	maxReceivers     = 100
	usualTimeout     = 15 * time.Second
	maxTimeout       = time.Minute
	usualConcurrency = 8
	maxConcurrency   = 256
	// The specification's bounds on a secret.
	minSecretBytes, maxSecretBytes = 24, 64
	secretPrefix                   = "whsec_"
)

// entry is a receiver as the operator writes it.
type entry struct {
	Name        string             `yaml:"name"`
	URL         string             `yaml:"url"`
	URLEnv      string             `yaml:"url_env"`
	SecretEnv   string             `yaml:"secret_env"`
	Events      []ledger.EventType `yaml:"events"`
	Playbook    string             `yaml:"playbook"`
	From        uint64             `yaml:"from"`
	Timeout     time.Duration      `yaml:"timeout"`
	Concurrency int                `yaml:"concurrency"`
}

// Receiver is one endpoint, checked and with its secrets. Only Parse makes one.
type Receiver struct {
	name        string
	url         *url.URL
	signers     []*standardwebhooks.Webhook
	wants       bus.Subscription
	timeout     time.Duration
	concurrency int
}

// Parse reads a file of receivers, and the variables that it names. No error repeats a URL or a secret.
func Parse(fileName, text string, getenv func(string) string) ([]Receiver, error) {
	var file struct {
		Webhooks []entry `yaml:"webhooks"`
	}
	if err := yaml.UnmarshalWithOptions([]byte(text), &file, yaml.DisallowUnknownField()); err != nil {
		if fault, ok := errors.AsType[yaml.Error](err); ok && fault.GetToken() != nil {
			return nil, fmt.Errorf("%s:%d: %s (docs/guides/webhooks.md lists the keys)", fileName, fault.GetToken().Position.Line, fault.GetMessage())
		}
		return nil, fmt.Errorf("%s: %w", fileName, err)
	}
	if len(file.Webhooks) == 0 || len(file.Webhooks) > maxReceivers {
		return nil, fmt.Errorf("%s must list from 1 to %d receivers under `webhooks:`", fileName, maxReceivers)
	}
	var receivers []Receiver
	var faults error
	for i, e := range file.Webhooks {
		receiver, err := e.receiver(getenv)
		if err == nil && slices.ContainsFunc(file.Webhooks[:i], func(other entry) bool { return other.Name == e.Name }) {
			err = errors.New("an earlier receiver has the same name")
		}
		if err != nil {
			faults = errors.Join(faults, fmt.Errorf("%s: receiver %d (%.64s): %w", fileName, i+1, cmp.Or(e.Name, "unnamed"), err))
		}
		receivers = append(receivers, receiver)
	}
	if faults != nil {
		return nil, faults
	}
	return receivers, nil
}

func (e entry) receiver(getenv func(string) string) (r Receiver, err error) {
	r = Receiver{
		name: e.Name, timeout: cmp.Or(e.Timeout, usualTimeout), concurrency: cmp.Or(e.Concurrency, usualConcurrency),
		wants: bus.Subscription{Durable: e.Name, Types: e.Events, Playbook: e.Playbook, From: e.From},
	}
	switch {
	case !words.IsName(e.Name):
		return r, errors.New("name must be 1 to 64 of a-z, 0-9, _ and -")
	case e.Playbook != "" && !words.IsSubjectToken(e.Playbook):
		return r, errors.New("playbook must be a playbook's name, not its file")
	case r.timeout < time.Second || r.timeout > maxTimeout:
		return r, errors.New("timeout must be from 1s to 60s")
	case r.concurrency < 1 || r.concurrency > maxConcurrency:
		return r, fmt.Errorf("concurrency must be from 1 to %d", maxConcurrency)
	}
	for _, event := range e.Events {
		if !slices.Contains(ledger.EventTypes(), event) {
			return r, fmt.Errorf("there is no event type %.50q: the types are %v", event, ledger.EventTypes())
		}
	}
	if r.url, err = e.address(getenv); err != nil {
		return r, err
	}
	r.signers, err = e.signers(getenv)
	return r, err
}

func (e entry) address(getenv func(string) string) (_ *url.URL, err error) {
	if (e.URL == "") == (e.URLEnv == "") {
		return nil, errors.New("give either url or url_env")
	}
	if e.URLEnv != "" {
		if e.URL, err = variable("url_env", e.URLEnv, getenv); err != nil {
			return nil, err
		}
	}
	address, err := url.Parse(e.URL)
	if err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http" {
		return nil, errors.New("the URL must be like https://HOST/PATH")
	}
	return address, nil
}

// signers has one for each secret in the variable. There are two while a secret is being replaced.
func (e entry) signers(getenv func(string) string) (signers []*standardwebhooks.Webhook, err error) {
	secrets, err := variable("secret_env", e.SecretEnv, getenv)
	if err != nil {
		return nil, err
	}
	for secret := range strings.FieldsSeq(secrets) {
		key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, secretPrefix))
		if err != nil || len(key) < minSecretBytes || len(key) > maxSecretBytes {
			return nil, fmt.Errorf("%s must hold %s and the base64 of %d to %d random bytes: make one with `echo %[2]s$(openssl rand -base64 32)`",
				e.SecretEnv, secretPrefix, minSecretBytes, maxSecretBytes)
		}
		signer, err := standardwebhooks.NewWebhookRaw(key)
		if err != nil {
			return nil, err
		}
		signers = append(signers, signer)
	}
	return signers, nil
}

func variable(key, name string, getenv func(string) string) (string, error) {
	if !words.IsIdentifier(name) || strings.HasPrefix(name, secretPrefix) {
		return "", fmt.Errorf("%s must be the name of an environment variable, not its value", key)
	}
	value := strings.TrimSpace(getenv(name))
	if value == "" {
		return "", fmt.Errorf("the variable %s, which %s names, is not set", name, key)
	}
	return value, nil
}

// inTheClear reports whether cases would cross a network unencrypted.
func (r Receiver) inTheClear() bool {
	address, err := netip.ParseAddr(r.url.Hostname())
	return r.url.Scheme == "http" && r.url.Hostname() != "localhost" && (err != nil || !address.IsLoopback())
}
