// Package auth says who is behind an HTTP request, and what they may do.
package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// minSecretBytes puts guessing out of reach, so that failed attempts need no limit of their own.
	minSecretBytes = 24
	maxNameBytes   = 100
)

// Right is what a token allows. Each includes those before it.
type Right int

// The rights.
const (
	Submitter Right = iota
	Reviewer
	Admin
)

var rightNames = []string{"submitter", "reviewer", "admin"}

func (r Right) String() string { return rightNames[r] }

// Caller is who makes a request.
type Caller struct {
	// Name is the token's. Where there are no tokens it is whatever the caller says.
	Name  string
	Right Right
}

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
	name, right, secret := strings.TrimSpace(parts[0]), slices.Index(rightNames, strings.TrimSpace(parts[1])), strings.TrimSpace(parts[2])
	digest := sha256.Sum256([]byte(secret))
	switch {
	case right < 0:
		return errors.New("its right must be submitter, reviewer or admin")
	case len(secret) < minSecretBytes || strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' }):
		return fmt.Errorf("its secret needs %d or more ASCII characters and no space: try `openssl rand -hex 24`", minSecretBytes)
	case slices.ContainsFunc(t.all, func(other token) bool { return other.digest == digest }):
		return errors.New("an earlier token has the same secret")
	}
	t.all = append(t.all, token{Caller{name, Right(right)}, digest})
	return CheckName(name)
}

// CheckName refuses what cannot go on record as a person's name.
func CheckName(name string) error {
	if strings.TrimSpace(name) == "" || len(name) > maxNameBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("a name is needed: printable text of up to %d bytes", maxNameBytes)
	}
	return nil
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
