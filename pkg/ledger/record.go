package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/gavel/gavel/internal/text/exactjson"
)

// Format is the version of the records of the cases that this release opens. A case keeps that of its record 0.
const Format = 2

// Revision is that of the code which makes one record follow from another: the gate, the rules and the
// protocols. Raise it when the same turn would give another record, since only this revision's can be replayed.
const Revision = 2

// Namespaces that Gavel itself uses.
const (
	// Live holds real cases, and is the only one that publishes events.
	Live = "live"
	// Shadow holds the debates that measure what the low-risk route misses.
	Shadow = "shadow"
)

// Ref names a case.
type Ref struct {
	Namespace string `json:"namespace"`
	Playbook  string `json:"playbook"`
	ID        string `json:"id,omitempty"`
}

// Key is the hash under which the case is stored. It keeps the id out of subjects.
func (r Ref) Key() string {
	return Hash([]byte(r.Namespace + "\x00" + r.Playbook + "\x00" + r.ID))[:32]
}

// Record is one entry in a case's log: a turn, and the ledger after it.
type Record struct {
	Format   int `json:"format"`
	Revision int `json:"revision,omitempty"`
	// N numbers a case's records from 0.
	N int `json:"n"`
	// Prev is the hash of the record before.
	Prev   string    `json:"prev,omitempty"`
	Engine string    `json:"engine"`
	At     time.Time `json:"at"`
	Ref
	PlaybookVersion string `json:"playbook_version,omitempty"`

	// Case is set in record 0 and in an amendment's.
	Case *Case `json:"case,omitempty"`
	// Resubmitted is set in an amendment that came as a submission. It is that submission's fingerprint.
	Resubmitted string `json:"resubmitted,omitempty"`
	Turn        Turn   `json:"turn"`
	Ledger      Ledger `json:"ledger"`
	// Diff and Dropped are what code made of the turn.
	Diff    []Edit `json:"diff,omitempty"`
	Dropped []Drop `json:"dropped,omitempty"`
	// Events are published once this record is stored.
	Events []EventType `json:"events,omitempty"`
	// Shadowed means that the case is also to be heard in the Shadow namespace.
	Shadowed bool     `json:"shadowed,omitempty"`
	Errands  []Errand `json:"errands,omitempty"`
	// Sampled is the id of the sample that this verdict was drawn for.
	Sampled string `json:"sampled,omitempty"`

	// Hash is the hash of the record's stored bytes.
	Hash string `json:"-"`
}

// Edit is a run of the plan that a revision kept (=), removed (-) or added (+).
type Edit struct {
	Op   string `json:"op"`
	Text string `json:"text"`
}

// Drop is an objection that was kept out of the ledger.
type Drop struct {
	Claim string `json:"claim"`
	// Reason is untargeted, repeat or quota.
	Reason string `json:"reason"`
	// Repeats names the issue that already says this.
	Repeats string `json:"repeats,omitempty"`
}

// Queued returns the tasks that this record queues.
func (r Record) Queued() []Task {
	var tasks []Task
	for _, task := range r.Ledger.Pending {
		if task.Queued == r.N {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

// Superseded names the case whose verdict this one replaces.
func (r Record) Superseded() Ref {
	return Ref{Namespace: r.Namespace, Playbook: r.Playbook, ID: r.Ledger.Supersedes}
}

// Worked is how much of its time budget the case had used at this record.
func (r Record) Worked() time.Duration {
	if r.Ledger.Spent.Since.IsZero() {
		return 0
	}
	return r.At.Sub(r.Ledger.Spent.Since)
}

// HasEffects reports whether the outbox has anything to do for this record.
func (r Record) HasEffects() bool {
	return r.Ledger.Status != Running || len(r.Events) > 0 || len(r.Queued()) > 1 || len(r.Errands) > 0 || r.Reports()
}

// Encode returns the bytes to store.
func (r Record) Encode() ([]byte, error) {
	if r.Case != nil {
		r.Case = r.Case.asStored()
	}
	return exactjson.Marshal(r)
}

// DecodeRecord reads stored bytes. It refuses a format from a later release.
func DecodeRecord(data []byte) (Record, error) {
	var r Record
	err := exactjson.Decode(data, &r)
	return r.checked(data, err)
}

// DecodeOwnRecord is DecodeRecord, in half the time, for bytes that Encode wrote. It is less strict about any others.
func DecodeOwnRecord(data []byte) (Record, error) {
	var r Record
	r.Ledger.Models = map[string]string{} // The library would make room for 64.
	_, err := fastjson.Parse(data, &r, fastjson.UseNumber|fastjson.DontMatchCaseInsensitiveStructFields)
	if len(r.Ledger.Models) == 0 {
		r.Ledger.Models = nil
	}
	return r.checked(data, err)
}

func (r Record) checked(data []byte, err error) (Record, error) {
	switch {
	case r.Format > Format:
		return Record{}, fmt.Errorf("the record has format %d and this Gavel reads up to %d: upgrade Gavel", r.Format, Format)
	case err != nil:
		return Record{}, fmt.Errorf("unreadable record: %w", err)
	case r.Format < 1:
		return Record{}, errors.New("unreadable record: it has no format version")
	}
	if r.N < 0 || r.Ledger.Body < 0 || r.Ledger.Body > r.N || slices.Contains(r.Events, EventStop) && r.Ledger.Stop == nil {
		return Record{}, errors.New("unreadable record: its parts contradict each other")
	}
	r.Hash = Hash(data)
	return r, nil
}

// Hash is the SHA-256 of data, in hexadecimal.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
