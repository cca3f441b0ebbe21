package auth

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"time"
)

const sessionFormat = 1

// session is what the store keeps of a sign-in. It has no rights, which are looked up at each request.
type session struct {
	Format int       `json:"format"`
	Until  time.Time `json:"until"`
	// Seal ties the session to a token, and tells nothing of its secret.
	Seal     []byte   `json:"seal,omitempty"`
	Issuer   string   `json:"issuer,omitempty"`
	Identity string   `json:"identity,omitempty"`
	Groups   []string `json:"groups,omitempty"`
}

// NewSession returns an id for the caller's browser to keep, and the record to store under it.
func (c Caller) NewSession(until time.Time) (id string, record []byte) {
	id = rand.Text()
	s := session{Format: sessionFormat, Until: until.UTC()}
	if c.proof.digest != nil {
		s.Seal = c.proof.digest.seal(id)
	} else {
		s.Issuer, s.Identity, s.Groups = c.door.provider.Issuer, c.proof.identity, c.proof.groups
	}
	record, _ = json.Marshal(s) // It has only plain fields.
	return id, record
}

// Resume returns the caller of a stored session, with the rights that they have now.
func (d *Door) Resume(id string, record []byte, at time.Time) (Caller, error) {
	var s session
	if json.Unmarshal(record, &s) != nil || s.Format != sessionFormat || !at.Before(s.Until) {
		return Caller{}, ErrUnknown
	}
	if d.provider != nil && s.Issuer == d.provider.Issuer {
		return d.admit(proof{identity: s.Identity, groups: s.Groups, until: s.Until})
	}
	now, _ := d.current()
	found, known := now.tokens.find(func(t token) bool { return hmac.Equal(t.digest.seal(id), s.Seal) })
	if !known {
		return Caller{}, ErrUnknown
	}
	return d.admit(proof{digest: &found.digest})
}

func (d digest) seal(id string) []byte {
	mac := hmac.New(sha256.New, d[:])
	mac.Write([]byte("gavel session " + id))
	return mac.Sum(nil)
}
