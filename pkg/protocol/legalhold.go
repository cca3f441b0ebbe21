package protocol

import (
	"fmt"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

// Placing a legal hold and erasing a case both append to the log of the chain's holds, so only one of two at once succeeds.

// HeldError is the ErrWrongStatus of an act that a legal hold forbids.
type HeldError struct{ ledger.LegalHold }

func (e HeldError) Error() string {
	return fmt.Sprintf("%s placed a legal hold on %s on %s (%.200s)", e.By, e.ID, e.Since.Format(time.DateOnly), e.Reason)
}

func (HeldError) Unwrap() error { return ErrWrongStatus }

// ErrErased is the ErrWrongStatus of a legal hold that comes too late.
var ErrErased error = statusError{"the case has been erased"}

// PlaceLegalHold follows the head of a chain's holds with one on the case that has an id.
func PlaceLegalHold(head ledger.Record, id string, act ledger.Act, at time.Time) (ledger.Record, error) {
	if err := checkSigned("a legal hold", act); err != nil {
		return ledger.Record{}, err
	}
	if hold := head.Ledger.LegalHold; hold != nil {
		return ledger.Record{}, HeldError{*hold}
	}
	s := followSide(head, byHand(ledger.StepPlace, act), at)
	s.Status, s.LegalHold = ledger.Imposed, &ledger.LegalHold{ID: id, Act: act, Since: s.record.At}
	return *s.record, nil
}

// LiftLegalHold ends the hold that is in place.
func LiftLegalHold(head ledger.Record, act ledger.Act, at time.Time) (ledger.Record, error) {
	if err := checkSigned("lifting a legal hold", act); err != nil {
		return ledger.Record{}, err
	}
	if head.Ledger.LegalHold == nil {
		return ledger.Record{}, statusError{"the case is under no legal hold"}
	}
	s := followSide(head, byHand(ledger.StepLift, act), at)
	s.Status, s.LegalHold = ledger.Clear, nil
	return *s.record, nil
}

// Condemn returns the tombstone of a chain's holds, unless one is in place. Its kin
// are the cases to erase, so once it is stored the outbox sees to them, whatever else stops.
func Condemn(head ledger.Record, keys []string, act ledger.Act, at time.Time) (ledger.Record, error) {
	if hold := head.Ledger.LegalHold; hold != nil {
		return ledger.Record{}, HeldError{*hold}
	}
	s := followSide(head, byHand(ledger.StepErase, act), at)
	s.record.ID, s.record.Case = "", nil
	*s.Ledger = ledger.Ledger{Status: ledger.Erased, Kin: keys}
	return *s.record, nil
}

// EraseKin returns the tombstone of a case that goes with another's. That of a live case says who erased it and why, and tells subscribers.
func EraseKin(head, cause ledger.Record, at time.Time) ledger.Record {
	tombstone := Erase(head, at)
	if head.Namespace == ledger.Live {
		tombstone.Turn, tombstone.Events = cause.Turn, []ledger.EventType{ledger.EventErased}
		tombstone.Ledger.Erasure = &ledger.Erasure{Key: head.Key(), LastHash: head.Hash}
		if act := cause.Turn.Act; act != nil {
			tombstone.Ledger.Erasure.Act = *act
		}
	}
	return tombstone
}

// maxErasureBytes is small, since a tombstone is kept for ever.
const maxErasureBytes = 1000

// CheckErasure refuses an act that a tombstone cannot keep. Its name and its reason may be empty.
func CheckErasure(act ledger.Act) error {
	if len(act.Reason) > maxErasureBytes {
		return ledger.Invalid("reason", "the reason is over the limit of %d bytes", maxErasureBytes)
	}
	if act.By == "" {
		return nil
	}
	return ledger.CheckPerson(act.By)
}
