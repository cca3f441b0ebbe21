package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

// A finished case's log never grows, so the pointer to its successor is kept in the state
// bucket. Compare-and-set on that pointer lets one of two rivals in.

const (
	successionFormat = 1
	successionPrefix = "superseded."
	// successionsKey is written once every successor in the log has its pointer.
	successionsKey = "successions"
	// openingLease is how long a pointer to a case that is not stored yet keeps rivals waiting.
	openingLease = 2 * requestTimeout
)

var (
	// ErrSuperseded means that a case has a successor already.
	ErrSuperseded = errors.New("the case has a successor")

	errRivalOpening = errors.New("another successor is being stored")
)

type succession struct {
	Format int       `json:"format"`
	Key    string    `json:"key"`
	At     time.Time `json:"at"`
}

func (b *Bus) succession(ctx context.Context, key string) (s succession, revision uint64, err error) {
	data, revision, err := b.readFromLeader(undated{ctx}, stateBucket, successionPrefix+key)
	switch {
	case errors.Is(err, ErrNotFound):
		return s, 0, nil
	case err != nil:
		return s, 0, err
	case json.Unmarshal(data, &s) != nil || s.Format != successionFormat:
		return s, 0, mismatch{fmt.Errorf("this Gavel cannot read the successor of case %s: upgrade Gavel", key)}
	}
	return s, revision, nil
}

func (b *Bus) point(ctx context.Context, key, successor string, revision uint64) error {
	data, _ := json.Marshal(succession{successionFormat, successor, b.Now().UTC()}) // Text, a number and a time.
	return b.updateKey(ctx, stateBucket, successionPrefix+key, data, revision)
}

// supersededKey is the key of the case that a record's case supersedes, erased or not. It is "" for a cancelled one.
func supersededKey(record ledger.Record) string {
	if record.Ledger.Supersedes == "" || record.Ledger.Status == ledger.Cancelled {
		return record.Ledger.Retired
	}
	return record.Superseded().Key()
}

// SuccessorOf returns the head of the case that supersedes the one at a key and was not cancelled, or ErrNotFound.
func (b *Bus) SuccessorOf(ctx context.Context, superseded string) (Entry, error) {
	s, _, err := b.succession(ctx, superseded)
	if err != nil {
		return Entry{}, err
	}
	if s.Key == "" {
		return Entry{}, ErrNotFound
	}
	if s.Key == closed {
		return Entry{Key: closed, Record: ledger.Record{Ledger: ledger.Ledger{Status: ledger.Erased}}}, nil
	}
	head, err := b.Head(ctx, s.Key)
	if err == nil && supersededKey(head.Record) != superseded {
		return Entry{}, ErrNotFound
	}
	return head, err
}

// OpenSuccessor is Open for a case that supersedes another. It returns ErrSuperseded if that has a successor.
func (b *Bus) OpenSuccessor(ctx context.Context, first ledger.Record) error {
	if err := b.claimSuccession(ctx, supersededKey(first), Entry{Record: first, Key: first.Key()}); err != nil {
		return err
	}
	// After a crash here the pointer names no case, and its lease runs out.
	return b.Open(ctx, first.Key(), first)
}

func (b *Bus) claimSuccession(ctx context.Context, superseded string, successor Entry) error {
	s, revision, err := b.succession(ctx, superseded)
	if err != nil {
		return err
	}
	if s.Key == closed && successor.Key != closed {
		return ErrSuperseded
	}
	if s.Key != "" && s.Key != successor.Key {
		switch rival, err := b.Head(ctx, s.Key); {
		case errors.Is(err, ErrNotFound) && b.Now().Sub(s.At) < openingLease:
			return errRivalOpening
		case errors.Is(err, ErrNotFound):
			// The rival may be stalled and not dead. Its write must fail when it comes, or the verdict would have two successors.
			if _, err := b.Append(ctx, s.Key, 0, b.fence(successor.Record)); err != nil {
				return err
			}
		case err != nil:
			return err
		case supersededKey(rival.Record) == superseded:
			return ErrSuperseded
		}
	}
	return b.point(ctx, superseded, successor.Key, revision)
}

// fence is a tombstone for a case of the same playbook as like, which was never stored.
func (b *Bus) fence(like ledger.Record) ledger.Record {
	return ledger.Record{
		Format: like.Format, Revision: like.Revision, Engine: like.Engine, At: b.Now().UTC(), PlaybookVersion: like.PlaybookVersion,
		Ref:  ledger.Ref{Namespace: like.Namespace, Playbook: like.Playbook},
		Turn: ledger.Turn{Task: ledger.Task{Step: ledger.StepErase}}, Ledger: ledger.Ledger{Status: ledger.Erased},
	}
}

// findSuccessions reads the pointers from the log of a store that was restored, or written before there were any.
func (b *Bus) findSuccessions(ctx context.Context) error {
	if _, _, err := b.readFromLeader(ctx, stateBucket, successionsKey); !errors.Is(err, ErrNotFound) {
		return err
	}
	err := b.Changes(ctx, nil, func(change Change) error {
		superseded := supersededKey(change.Record)
		if superseded == "" {
			return nil
		}
		if err := b.claimSuccession(ctx, superseded, change.Entry); !errors.Is(err, ErrSuperseded) {
			return err
		}
		return nil
	})
	if err == nil {
		_, err = b.state.PutString(ctx, successionsKey, fmt.Sprint(successionFormat))
	}
	return err
}
