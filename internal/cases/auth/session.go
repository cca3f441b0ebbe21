package auth

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
	"time"
)

// Session returns what a browser keeps in place of a secret. It is signed with the token itself, so every
// process that has the token accepts it, and removing the token ends it.
func (t Tokens) Session(secret string, until time.Time) (string, bool) {
	found, ok := t.bySecret(secret)
	if !ok {
		return "", false
	}
	expiry := strconv.FormatInt(until.Unix(), 10)
	return expiry + "." + found.sign(expiry), true
}

// Resume returns the owner of a session that has not expired.
func (t Tokens) Resume(session string, now time.Time) (Caller, bool) {
	expiry, signature, _ := strings.Cut(session, ".")
	until, err := strconv.ParseInt(expiry, 10, 64)
	if err != nil || now.Unix() >= until {
		return Caller{}, false
	}
	found, ok := t.find(func(candidate token) bool { return hmac.Equal([]byte(candidate.sign(expiry)), []byte(signature)) })
	return found.Caller, ok
}

func (t token) sign(expiry string) string {
	mac := hmac.New(sha256.New, t.digest[:])
	mac.Write([]byte("gavel session 1 " + expiry))
	return hex.EncodeToString(mac.Sum(nil))
}
