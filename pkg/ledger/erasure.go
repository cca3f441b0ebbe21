package ledger

import (
	"strconv"
	"time"
)

// LegalHold keeps a case, and every other in its chain of successors, from being erased.
type LegalHold struct {
	// ID is that of the case on which it was placed.
	ID string `json:"id"`
	Act
	Since time.Time `json:"since"`
}

// LegalHoldRef names a log of legal holds, by the key of the first case in their chain. Each erasure in the chain ends one log, and the next begins.
func LegalHoldRef(playbook, first string, erasures int) Ref {
	return Ref{Namespace: LegalHolds, Playbook: playbook, ID: first + "." + strconv.Itoa(erasures)}
}

// Erasure is what a tombstone says of its case. An id can be personal data, so it has none.
type Erasure struct {
	Key      string `json:"key" jsonschema:"The case's key, as in the ce-id of its earlier events."`
	LastHash string `json:"last_record_hash" jsonschema:"The record_hash of the case's last result."`
	Act
}
