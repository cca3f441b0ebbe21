package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gavel/gavel/pkg/ledger"
)

const (
	batchPrefix = "batch."
	// latestPrefix and a playbook's name hold the list of its latest batches.
	latestPrefix = batchPrefix + "of-"
	batchFormat  = 1
	// latestBatches is how many a playbook lists. An earlier one is still found by its id.
	latestBatches = 10
)

var isBatchID = regexp.MustCompile(`^[0-9a-f]{32}$`).MatchString

// Batch is the cases of one upload. It holds only their keys, which outlast an erasure in any case.
type Batch struct {
	Format int       `json:"format"`
	ID     string    `json:"id"`
	At     time.Time `json:"at"`
	By     string    `json:"by,omitempty"`
	// Playbooks are those of its cases.
	Playbooks []string `json:"playbooks"`
	// Rejected counts the rows that are not among its cases.
	Rejected int `json:"rejected,omitempty"`
	// Keys are in the order of the rows. LatestBatches leaves them out.
	Keys []string `json:"keys,omitempty"`
}

// BatchID is the same for the same cases, so that a repeated or corrected upload is one batch.
func BatchID(keys []string) string {
	return ledger.Hash([]byte("batch " + strings.Join(slices.Sorted(slices.Values(keys)), "")))[:32]
}

// PutBatch stores a batch under the BatchID of its keys, and lists it first among its playbooks' latest.
func (b *Bus) PutBatch(ctx context.Context, batch Batch) (id string, err error) {
	ctx = undated{ctx}
	batch.Format, batch.ID = batchFormat, BatchID(batch.Keys)
	encoded, _ := json.Marshal(batch) // Strings, numbers and a time.
	if err := b.putKey(ctx, stateBucket, batchPrefix+batch.ID, encoded); err != nil {
		return "", err
	}
	batch.Keys = nil
	for _, playbook := range batch.Playbooks {
		if err := b.listBatch(ctx, playbook, batch); err != nil {
			return "", err
		}
	}
	return batch.ID, nil
}

func (b *Bus) listBatch(ctx context.Context, playbook string, batch Batch) error {
	for {
		latest, revision, err := b.latestBatches(ctx, playbook)
		if err != nil {
			return err
		}
		latest = append([]Batch{batch}, slices.DeleteFunc(latest, func(other Batch) bool { return other.ID == batch.ID })...)
		encoded, _ := json.Marshal(latest[:min(len(latest), latestBatches)]) // As in PutBatch.
		if err = b.updateKey(ctx, stateBucket, latestPrefix+playbook, encoded, revision); !errors.Is(err, ErrConflict) {
			return err
		}
	}
}

func (b *Bus) latestBatches(ctx context.Context, playbook string) (latest []Batch, revision uint64, err error) {
	value, revision, err := b.readFromLeader(ctx, stateBucket, latestPrefix+playbook)
	if errors.Is(err, ErrNotFound) {
		return nil, 0, nil
	} else if err != nil {
		return nil, 0, err
	}
	err = json.Unmarshal(value, &latest)
	return latest, revision, err
}

// LatestBatches lists a stored playbook's last few batches, the newest first.
func (b *Bus) LatestBatches(ctx context.Context, playbook string) ([]Batch, error) {
	latest, _, err := b.latestBatches(undated{ctx}, playbook)
	return latest, err
}

// Batch returns a batch, or ErrNotFound.
func (b *Bus) Batch(ctx context.Context, id string) (Batch, error) {
	if !isBatchID(id) {
		return Batch{}, ErrNotFound
	}
	value, _, err := b.readFromLeader(undated{ctx}, stateBucket, batchPrefix+id)
	if err != nil {
		return Batch{}, err
	}
	return decodeBatch(value)
}

func decodeBatch(value []byte) (batch Batch, err error) {
	if err = json.Unmarshal(value, &batch); err == nil && batch.Format > batchFormat {
		err = fmt.Errorf("the batch has format %d and this Gavel reads up to %d: upgrade Gavel", batch.Format, batchFormat)
	}
	return batch, err
}
