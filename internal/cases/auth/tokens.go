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

type digest [sha256.Size]byte

func digestOf(secret string) digest { return sha256.Sum256([]byte(secret)) }

func (d digest) equals(other digest) bool { return subtle.ConstantTimeCompare(d[:], other[:]) == 1 }

type token struct {
	name   string
	grants []Grant
	digest digest
}

// Tokens is a set of named secrets. The zero value has none.
type Tokens struct{ all []token }

// Parse reads NAME:RIGHT:SECRET entries, separated by commas or lines. A line that starts with # is a comment.
// An error never quotes an entry, since any part of a malformed one may be the secret.
func Parse(text string) (Tokens, error) {
	var tokens Tokens
	for _, line := range lines(text) {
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
	return tokens, nil
}

func (t *Tokens) add(entry string) error {
	parts := strings.SplitN(entry, ":", 3)
	if len(parts) != 3 {
		return errors.New("write it as NAME:RIGHT:SECRET")
	}
	name, secret := strings.TrimSpace(parts[0]), strings.TrimSpace(parts[2])
	grants, err := parseGrants(parts[1])
	digest := digestOf(secret)
	switch {
	case err != nil:
		return err
	case len(secret) < minSecretBytes || strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' }):
		return fmt.Errorf("its secret needs %d or more ASCII characters and no space: try `openssl rand -hex 24`", minSecretBytes)
	case slices.ContainsFunc(t.all, func(other token) bool { return other.digest == digest }):
		return errors.New("an earlier token has the same secret")
	}
	t.all = append(t.all, token{name, grants, digest})
	return CheckName(name)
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
