package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// minSecretBytes puts guessing out of reach, so that failed attempts need no limit of their own.
const minSecretBytes = 24

type token struct {
	Caller
	digest [sha256.Size]byte
}

// Tokens is the set of callers. The zero value has none, and leaves the server open.
type Tokens struct{ all []token }

// Parse reads NAME:RIGHT:SECRET entries, separated by commas or lines. A line that starts with # is a comment.
// An error never quotes an entry, since any part of a malformed one may be the secret.
func Parse(text string) (Tokens, error) {
	var tokens Tokens
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for entry := range strings.SplitSeq(line, ",") {
			if entry = strings.TrimSpace(entry); entry == "" {
				continue
			}
			if err := tokens.add(entry); err != nil {
				return Tokens{}, fmt.Errorf("token %d: %w", len(tokens.all)+1, err)
			}
		}
	}
	if tokens.Open() {
		return Tokens{}, errors.New("there is no token in it: write NAME:RIGHT:SECRET")
	}
	return tokens, nil
}

func (t *Tokens) add(entry string) error {
	parts := strings.SplitN(entry, ":", 3)
	if len(parts) != 3 {
		return errors.New("write it as NAME:RIGHT:SECRET")
	}
	name, secret := strings.TrimSpace(parts[0]), strings.TrimSpace(parts[2])
	grants, err := parseGrants(parts[1])
	digest := sha256.Sum256([]byte(secret))
	switch {
	case err != nil:
		return err
	case len(secret) < minSecretBytes || strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' }):
		return fmt.Errorf("its secret needs %d or more ASCII characters and no space: try `openssl rand -hex 24`", minSecretBytes)
	case slices.ContainsFunc(t.all, func(other token) bool { return other.digest == digest }):
		return errors.New("an earlier token has the same secret")
	}
	t.all = append(t.all, token{Caller{name, grants}, digest})
	return CheckName(name)
}

// Limited reports whether any token lacks sight of some case.
func (t Tokens) Limited() bool {
	return slices.ContainsFunc(t.all, func(one token) bool { return !one.Unlimited(Reader) })
}

// Open reports whether there are no tokens, so that whoever reaches the server is an admin.
func (t Tokens) Open() bool { return len(t.all) == 0 }

// Identify returns the owner of a secret.
func (t Tokens) Identify(secret string) (Caller, bool) {
	found, ok := t.bySecret(secret)
	return found.Caller, ok
}

func (t Tokens) bySecret(secret string) (token, bool) {
	digest := sha256.Sum256([]byte(secret))
	return t.find(func(candidate token) bool { return subtle.ConstantTimeCompare(candidate.digest[:], digest[:]) == 1 })
}

// find tries every token, so that its time does not tell which one matched.
func (t Tokens) find(matches func(token) bool) (found token, ok bool) {
	for _, candidate := range t.all {
		if matches(candidate) {
			found, ok = candidate, true
		}
	}
	return found, ok
}
